// Mount points in a directory that lasts, and that contained code may be changing at this very moment.
import { closeSync, constants, mkdirSync, openSync, renameSync, rmdirSync, symlinkSync, unlinkSync } from "node:fs";
import { systemPath } from "../../../platform/bytes.js";
import { entryAt, linkAt } from "../../../platform/files.js";
import { randomId } from "../../../platform/hash.js";
import type { Release } from "../../tidy/holds.js";

/** A file has no permissions, so that a command with nothing mounted on it does not take it for an empty one. */
export type Point = "directory" | "file" | { readonly target: string };

const DIRECTORY = constants.O_RDONLY | constants.O_DIRECTORY | constants.O_NOFOLLOW;

/** Names `root/name` through its open directory, which was reached through no link. */
function through<Result>(root: string, name: string, use: (path: string) => Result): Result {
  const names = name.split("/");
  let fd = openSync(root, DIRECTORY);
  try {
    for (const each of names.slice(0, -1)) {
      const inner = openSync(systemPath(`/proc/self/fd/${fd}/${each}`), DIRECTORY);
      closeSync(fd);
      fd = inner;
    }
    return use(`/proc/self/fd/${fd}/${names.at(-1)}`);
  } finally {
    closeSync(fd);
  }
}

function fits(path: string, point: Point): boolean {
  if (typeof point === "object") return linkAt(path) === point.target;
  const stats = entryAt(path);
  return (point === "file" ? stats?.isFile() : stats?.isDirectory()) === true;
}

/** Its directory must be in place. What else stands there is renamed. Returns whether it had to be made. */
export function makePoint(root: string, name: string, point: Point): boolean {
  if (fits(`${root}/${name}`, point)) return false;
  through(root, name, (path) => {
    if (entryAt(path)) renameSync(systemPath(path), systemPath(`${path}.displaced-${randomId(4)}`));
    if (point === "directory") mkdirSync(systemPath(path));
    else if (point === "file") closeSync(openSync(systemPath(path), "wx", 0));
    else symlinkSync(systemPath(point.target), systemPath(path));
  });
  return true;
}

/** One that has come to hold something stays. */
function removePoint(root: string, name: string, point: Point): void {
  try {
    through(root, name, (path) => {
      if (point === "directory") rmdirSync(systemPath(path));
      else if (fits(path, point) && (point !== "file" || entryAt(path)?.size === 0)) unlinkSync(systemPath(path));
    });
  } catch {
    // It is in use, or has gone.
  }
}

/** By path, how many live commands use each point that was made for one. */
const users = new Map<string, number>();

/** Makes it if need be. One that was made goes when the last command lets go. */
export function holdPoint(root: string, name: string, point: Point): Release {
  const path = `${root}/${name}`;
  if (!makePoint(root, name, point) && !users.has(path)) return () => undefined;
  users.set(path, (users.get(path) ?? 0) + 1);
  return () => {
    users.set(path, (users.get(path) ?? 1) - 1);
    if (users.get(path) !== 0) return;
    users.delete(path);
    removePoint(root, name, point);
  };
}
