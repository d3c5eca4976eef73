import { usage } from "../model/errors.js";
import type { Database } from "./database.js";
import { openSqlite } from "./sqlite.js";

/** The PostgreSQL store at `url`, or with none the SQLite store in `stateDir`. */
export async function openStore(
  stateDir: string,
  url: string | undefined,
  options?: { readonly dry?: boolean },
): Promise<Database> {
  if (!url) return openSqlite(stateDir, options);
  if (!/^postgres(?:ql)?:\/\//.test(url)) {
    throw usage("--database takes a URL such as postgres://user@host/name.");
  }
  return (await import("./postgres.js")).openPostgres(url, stateDir);
}
