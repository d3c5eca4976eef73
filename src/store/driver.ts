import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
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
  backup(source: Connection, target: string, options: { rate: number; progress(): void }): Promise<number>;
}

const PACKAGE = "@photostructure/sqlite";

function loadDriver(): Driver {
  // Node 22 has `node:sqlite` too, but warns of it on stderr, which hosts show to the user.
  if (Number.parseInt(process.versions.node, 10) >= 24) return process.getBuiltinModule("node:sqlite") as Driver;
  const require = createRequire(builtFile("cli.js"));
  // To resolve a package's name through its `exports`, Node first loads its ES module resolver. A path needs none.
  const folders = require.resolve.paths(PACKAGE)?.map((directory) => join(directory, PACKAGE));
  return require(folders?.find(existsSync) ?? PACKAGE);
}

let driver: Driver | undefined;

export function connect(file: string): Connection {
  driver ??= loadDriver();
  return new driver.DatabaseSync(file);
}

const LOCK_WAIT_MS = 3000;

/** Copies one state of a database over another, under SQLite's locks, while other programs may have either open. */
export async function copyDatabase(source: string, target: string): Promise<void> {
  const connection = connect(source);
  const deadline = performance.now() + LOCK_WAIT_MS;
  // All pages go in one step, so another step means that the target is locked.
  const progress = (): void => {
    if (performance.now() > deadline) throw new Error("another program holds the database locked");
  };
  try {
    connection.exec(`PRAGMA busy_timeout = ${LOCK_WAIT_MS}; BEGIN; SELECT count(*) FROM sqlite_schema`);
    await driver?.backup(connection, target, { rate: 2 ** 31 - 1, progress });
  } finally {
    connection.close();
  }
}
