// Light or dark: as the system has it, unless the person has chosen the other.

const STORED = "openclaw.theme.v1";

export function applyTheme() {
  document.documentElement.style.colorScheme = localStorage.getItem(STORED) ?? "";
}

export function switchTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  if ((localStorage.getItem(STORED) ?? system) !== system) localStorage.removeItem(STORED);
  else localStorage.setItem(STORED, system === "dark" ? "light" : "dark");
  applyTheme();
}
