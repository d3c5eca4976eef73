import { existsSync, readFileSync, rmSync } from "node:fs";
import writeFileAtomic from "write-file-atomic";
import { credentialsFile } from "../store/membership.js";

/** How a joined machine reaches its team. It lies in the state directory, which no agent may read. */
export interface Credentials {
  readonly url: string;
  readonly token: string;
  /** A certificate authority to believe beside the usual ones, as PEM. */
  readonly ca?: string;
}

export function readCredentials(stateDir: string): Credentials | undefined {
  const file = credentialsFile(stateDir);
  return existsSync(file) ? JSON.parse(readFileSync(file, "utf8")) : undefined;
}

export const writeCredentials = (stateDir: string, credentials: Credentials): Promise<void> =>
  writeFileAtomic(credentialsFile(stateDir), `${JSON.stringify(credentials)}\n`, { mode: 0o600 });

export const removeCredentials = (stateDir: string): void => rmSync(credentialsFile(stateDir), { force: true });
