import { createRequire } from "node:module";
import { builtFile } from "../platform/install.js";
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

function loadDriver(): Driver {
  // Node 22 has `node:sqlite` too, but warns of it on stderr, which hosts show to the user.
  if (Number.parseInt(process.versions.node, 10) >= 24) return process.getBuiltinModule("node:sqlite") as Driver;
  return createRequire(builtFile("cli.js"))("@photostructure/sqlite");
}

let driver: Driver | undefined;

export function connect(file: string): Connection {
  driver ??= loadDriver();
  return new driver.DatabaseSync(file);
}
