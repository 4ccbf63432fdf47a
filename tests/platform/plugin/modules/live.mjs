export let count = await Promise.resolve(1);
export const increment = () => count++;
