import { mkdirSync, rmSync } from "node:fs";
import { namesIn } from "../platform/files.js";
import { randomId } from "../platform/hash.js";

const LIFETIME_MS = 7 * 24 * 60 * 60_000;

/** Makes a directory for one command in `all`. Those that a killed process or a job has left there go after a week. */
export function makePrivateDirectory(all: string): string {
  for (const name of namesIn(all).filter((each) => Number.parseInt(each, 36) < Date.now()))
    rmSync(`${all}/${name}`, { recursive: true, force: true });
  const directory = `${all}/${(Date.now() + LIFETIME_MS).toString(36)}-${randomId()}`;
  mkdirSync(directory, { recursive: true, mode: 0o700 });
  return directory;
}
