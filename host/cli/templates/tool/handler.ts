/** What schema.json describes. The host checks each call against that. */
export interface Params {
  name: string;
}

export async function handler({ name }: Params) {
  return `Hello, ${name}!`;
}
