// A key that the agent generated in the sandbox holds nothing of the user's, so code may use it until it changes.
// The model's own read of it, and a change to it, still ask.
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import type { Effect, ReadEffect, WriteEffect } from "../../model/effect.js";
import type { Site } from "../../model/site.js";
import type { Finding } from "../../model/verdict.js";
import { entryAt, nameFor, textAt } from "../../platform/files.js";
import { nodeCrypto } from "../../platform/hash.js";
import { zoneOf } from "../../policy/places.js";

const GENERATOR = /^(?:openssl (?:genrsa|genpkey|gendsa|ecparam|req) |ssh-keygen (?:.* )?-t)/;
const KEY_NAME = /\/(?:id_\w[\w-]*|[^/]+\.(?:pem|key))$/;

/** File times come from a clock that ticks this seldom. */
const CLOCK_LAG_MS = 10;

const isKeyIn = (site: Site, path: string): boolean =>
  KEY_NAME.test(path) && !path.includes("/.ssh/") && /^(?:workspace|temp)$/.test(zoneOf(site, path));

const generates = ({ command }: Effect): boolean => GENERATOR.test(command?.words.join(" ") ?? "");

/** The file in the state that holds the digest of the key at this path. */
const markOf = ({ stateDir }: Site, path: string): string => `${stateDir}/sandbox/made-keys/${nameFor(path)}`;

/** Empty for a file that is empty or too large to read, which then never counts. */
function digestOf(path: string): string {
  const text = textAt(path);
  return text ? nodeCrypto().hash("sha256", text) : "";
}

export function isMadeKey(site: Site, path: string): boolean {
  const mark = entryAt(`${site.stateDir}/sandbox/made-keys`) && textAt(markOf(site, path));
  return Boolean(mark) && mark === digestOf(path);
}

/** For an effect of a command that runs as code: whether it makes a new key, or reads one that was made so. */
export const makesOrUsesKey = (site: Site, effect: ReadEffect | WriteEffect): boolean =>
  !effect.via &&
  isKeyIn(site, effect.path) &&
  (entryAt(effect.path) ? effect.kind === "read" && isMadeKey(site, effect.path) : generates(effect));

/**
 * Called as a contained command ends. A file from before it, moved or linked into the key's place, does not count.
 * Nor does any, where a person let the command see a secret.
 */
export function rememberMadeKeys(site: Site, findings: readonly Finding[], startedMs: number): void {
  if (findings.some(({ required }) => required === "person")) return;
  for (const { effect } of findings) {
    if ((effect.kind !== "read" && effect.kind !== "write") || effect.holds !== "nothing-secret") continue;
    const stats = generates(effect) && isKeyIn(site, effect.path) ? entryAt(effect.path) : undefined;
    if (!stats?.isFile() || stats.birthtimeMs < startedMs - CLOCK_LAG_MS) continue;
    const mark = markOf(site, effect.path);
    mkdirSync(dirname(mark), { recursive: true, mode: 0o700 });
    writeFileSync(mark, digestOf(effect.path));
  }
}
