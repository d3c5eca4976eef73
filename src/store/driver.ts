import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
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

const ADDON = `node_modules/@photostructure/sqlite/prebuilds/${process.platform}-${process.arch}/@photostructure+sqlite.glibc.node`;

/** The package's own loader takes a tenth of a hook's time, so its usual binary is opened directly. */
function openAddon(): Driver | undefined {
  for (let directory = builtFile(""); directory !== "/"; directory = dirname(directory)) {
    if (!existsSync(join(directory, ADDON))) continue;
    const addon = { exports: {} };
    try {
      process.dlopen(addon, join(directory, ADDON));
      return addon.exports as Driver;
    } catch {
      // Not glibc.
      return undefined;
    }
  }
  return undefined;
}

function loadDriver(): Driver {
  // Node 22 has `node:sqlite` too, but warns of it on stderr, which hosts show to the user.
  if (Number.parseInt(process.versions.node, 10) >= 24) return process.getBuiltinModule("node:sqlite") as Driver;
  return (
    openAddon() ?? process.getBuiltinModule("node:module").createRequire(builtFile("cli.js"))("@photostructure/sqlite")
  );
}

let driver: Driver | undefined;

export function connect(file: string): Connection {
  driver ??= loadDriver();
  return new driver.DatabaseSync(file);
}
