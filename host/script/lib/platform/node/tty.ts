// `node:tty`. A plugin never has a terminal.

export function isatty(): boolean {
  return false;
}
