/** The code or name of what `action` throws. */
export async function failure(action) {
  try {
    return `returned ${await action()}`;
  } catch (error) {
    return typeof error.code === "string" ? error.code : error.name;
  }
}

export const failures = (...actions) => Promise.all(actions.map(failure));
