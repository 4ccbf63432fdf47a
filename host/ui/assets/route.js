// Where the person is, kept in the address as `#/screen/id`.

/** @type {(screen: string, id?: string) => string} */
export const linkTo = (screen, id) => (id ? `#/${screen}/${encodeURIComponent(id)}` : `#/${screen}`);

/** @type {(screen: string, id?: string) => void} */
export const goTo = (screen, id) => location.assign(linkTo(screen, id));

export function currentRoute() {
  const [, screen = "", id = ""] = location.hash.split("/");
  try {
    return { screen, id: decodeURIComponent(id) };
  } catch {
    return { screen, id: "" };
  }
}
