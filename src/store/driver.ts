import { createRequire } from "node:module";
import { builtFile } from "../model/install.js";
import type { SqlValue } from "./database.js";

/** The part of `node:sqlite` that is used. `@photostructure/sqlite` has the same API. */
export interface Connection {
  exec(text: string): void;
  prepare(text: string): Statement;
  close(): void;
}

export interface Statement {
  all(...parameters: SqlValue[]): unknown[];
  run(...parameters: SqlValue[]): { changes: number | bigint };
}

interface Driver {
  readonly DatabaseSync: new (file: string) => Connection;
}

/** Node 22 has `node:sqlite` too, but warns of it on stderr, which hosts show to the user. */
const hasQuietBuiltIn = (): boolean => Number.parseInt(process.versions.node, 10) >= 24;

export function connect(file: string): Connection {
  const load = createRequire(builtFile("sallyport.cjs"));
  const driver: Driver = load(hasQuietBuiltIn() ? "node:sqlite" : "@photostructure/sqlite");
  return new driver.DatabaseSync(file);
}
