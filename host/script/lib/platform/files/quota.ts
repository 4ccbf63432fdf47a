// Keeps the data folder within `limits.storageMb`. The host measures it only when the room that it last found is used up.

import { ask } from "../host.ts";
import { machine } from "../machine.ts";
import { ENOSPC, failure } from "./attempts.ts";

const openInData = new Set<number>();
let room = 0;

const isInData = (path: string) => path.startsWith(`${machine.home}/`);

function requireRoom(bytes: number): void {
  try {
    room = ask<number>("room", { bytes: Math.max(bytes, 0) }).value;
  } catch (refusal) {
    throw failure(ENOSPC, "write", undefined, `: ${(refusal as Error).message}`);
  }
}

export function noteOpened(fd: number, path: string): number {
  if (isInData(path)) openInData.add(fd);
  else openInData.delete(fd);
  return fd;
}

/** Throws if the file may not grow by this much. */
export function reserve(fd: number, bytes: number): void {
  if (!openInData.has(fd) || bytes <= 0) return;
  if (bytes > room) requireRoom(bytes);
  room -= bytes;
}

/** Throws if the file may not come to have this size. */
export function checkNewSize(path: string, size: number, oldSize: () => number): void {
  if (size > room && isInData(path)) requireRoom(size - oldSize());
}
