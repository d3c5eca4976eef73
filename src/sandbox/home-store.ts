// Where each repository's own home is kept, and how it is measured and removed.
import { execFile } from "node:child_process";
import { renameSync } from "node:fs";
import { promisify } from "node:util";
import type { Environment, Site } from "../model/site.js";
import { entryAt, nameFor, namesIn } from "../platform/files.js";
import { randomId } from "../platform/hash.js";
import { systemProgram } from "../platform/programs.js";

type Place = Pick<Site, "stateDir" | "repository">;

const UNUSED_MS = 30 * 24 * 60 * 60 * 1000;

export const homesIn = (stateDir: string): string => `${stateDir}/sandbox/homes`;

/** `files` in it stands for home, and `layers` holds what was written over each of the user's caches. */
export const homeOf = ({ stateDir, repository }: Place): string => `${homesIn(stateDir)}/${nameFor(repository)}`;

export const layerOver = (place: Place, cache: string): string => `${homeOf(place)}/layers/${nameFor(cache)}`;

/** What it printed, even if it could not deal with every file. */
const attempt = (name: string, args: readonly string[], env: Environment): Promise<{ stdout?: string }> =>
  promisify(execFile)(systemProgram(name, env), args, { env: {} }).catch((error) => error);

export async function bytesIn(directory: string, env: Environment): Promise<number> {
  const { stdout = "" } = await attempt("du", ["-sk", "--", directory], env);
  return (Number.parseInt(stdout, 10) || 0) * 1024;
}

/** Its name is free at once. Go leaves its cache read-only, and the system's `rm` follows no link that appears meanwhile. */
export async function discard(directory: string, stateDir: string, env: Environment): Promise<void> {
  if (!entryAt(directory)) return;
  const renamed = `${homesIn(stateDir)}/discarded-${randomId()}`;
  renameSync(directory, renamed);
  await attempt("chmod", ["-R", "u+rwX", "--", renamed], env);
  await attempt("rm", ["-rf", "--", renamed], env);
}

/** Brings a repository's home under `maxBytes`, caches first, and removes the homes that have long been unused. */
export async function trimHomes(
  place: Place,
  env: Environment,
  maxBytes: number,
  isIdle: () => boolean,
): Promise<void> {
  const [homes, home] = [homesIn(place.stateDir), homeOf(place)];
  if (!entryAt(homes)) return;
  for (const part of [`${home}/layers`, home]) {
    if ((await bytesIn(home, env)) <= maxBytes || !isIdle()) break;
    await discard(part, place.stateDir, env);
  }
  const isStale = (path: string): boolean => Date.now() - (entryAt(path)?.mtimeMs ?? Date.now()) > UNUSED_MS;
  const all = [...namesIn(homes).map((name) => `${homes}/${name}`), `${place.stateDir}/sandbox/caches`];
  for (const path of all.filter((each) => each !== home && isStale(each))) await discard(path, place.stateDir, env);
}
