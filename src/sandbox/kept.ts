// Keys that are made on first use and then kept, so that every sandbox of the user's gets the same.
import { linkSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { systemCode } from "../model/errors.js";
import { textAt } from "../platform/files.js";
import { randomId } from "../platform/hash.js";

/** The name ends as a secret's does, so an agent's own read of it asks. */
const pathOf = (stateDir: string, name: string): string => `${stateDir}/sandbox/keys/${name}.key`;

export const keptKey = (stateDir: string, name: string): string | undefined =>
  textAt(pathOf(stateDir, name)) || undefined;

/** Returns the key that is kept, which is another process's where that came first. */
export function keepKey(stateDir: string, name: string, key: string): string {
  const path = pathOf(stateDir, name);
  const draft = `${path}.${randomId()}.key`;
  mkdirSync(`${stateDir}/sandbox/keys`, { recursive: true, mode: 0o700 });
  try {
    writeFileSync(draft, key, { mode: 0o600, flush: true });
    linkSync(draft, path);
  } catch (error) {
    if (systemCode(error) !== "EEXIST") throw error;
  } finally {
    rmSync(draft, { force: true });
  }
  return readFileSync(path, "utf8");
}
