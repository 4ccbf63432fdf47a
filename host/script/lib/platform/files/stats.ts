// What is known of a file.

import type { FileKind, Status } from "../native.ts";

const MODES = { file: 0o100600, folder: 0o40700, link: 0o120777, other: 0 };

class Entry {
  #kind: FileKind;

  constructor(kind: FileKind) {
    this.#kind = kind;
  }

  isFile(): boolean {
    return this.#kind === "file";
  }

  isDirectory(): boolean {
    return this.#kind === "folder";
  }

  isSymbolicLink(): boolean {
    return this.#kind === "link";
  }

  static {
    for (const kind of ["BlockDevice", "CharacterDevice", "FIFO", "Socket"])
      Reflect.set(this.prototype, `is${kind}`, () => false);
  }
}

export class Dirent extends Entry {
  constructor(kind: FileKind, name: string, parentPath: string) {
    super(kind);
    Object.assign(this, { name, parentPath, path: parentPath });
  }
}

export class Stats extends Entry {
  size: number;

  constructor([kind, size, mtimeMs, atimeMs, birthtimeMs]: Status) {
    super(kind);
    this.size = size;
    Object.assign(this, { mode: MODES[kind], nlink: 1, uid: 0, gid: 0, dev: 0, ino: 0 });
    for (const [name, ms] of Object.entries({
      atime: atimeMs,
      mtime: mtimeMs,
      ctime: mtimeMs,
      birthtime: birthtimeMs,
    })) {
      Object.assign(this, { [`${name}Ms`]: ms, [name]: new Date(Math.round(ms)) });
    }
  }
}
