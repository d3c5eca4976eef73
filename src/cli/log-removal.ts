import { stateDirOf } from "../analysis/site.js";
import { headOf } from "../ledger/ledger.js";
import { blankEntry, pruneEntries } from "../ledger/removal.js";
import type { Database } from "../store/database.js";
import type { Dialect } from "../store/migrations.js";
import { openStore } from "../store/open.js";
import { dropRemains } from "../store/rewriting.js";
import { readCredentials } from "../team/credentials.js";
import { undelivered } from "../team/forward.js";
import { blankPoints } from "../undo/store/points.js";
import { Store } from "../undo/store/store.js";
import { personName } from "./options.js";
import { print } from "./terminal.js";

/** `remove` returns what to tell the person. */
async function removing(
  url: string | undefined,
  remove: (database: Database, dialect: Dialect, isJoined: boolean) => Promise<string>,
): Promise<void> {
  const stateDir = stateDirOf(process.env);
  const database = await openStore(stateDir, url);
  const dialect = url ? "postgres" : "sqlite";
  try {
    await print(await remove(database, dialect, !url && readCredentials(stateDir) !== undefined));
    if (!(await dropRemains(database, dialect)))
      await print("Another process is reading the store, so its write-ahead log holds the old text a little longer.");
  } finally {
    await database.close();
  }
}

export const blankLog = (seq: number, url: string | undefined): Promise<void> =>
  removing(url, async (database, dialect, isJoined) => {
    const blanked = await blankEntry(database, dialect, seq, personName());
    const rows = await Promise.all(
      blanked.map((each) => database.all<{ hash: string }>("SELECT hash FROM ledger WHERE seq = ?", [each])),
    );
    blankPoints(
      Store.all(stateDirOf(process.env)),
      rows.flat().map(({ hash }) => hash),
    );
    const done =
      blanked.length === 1
        ? `Blanked entry ${seq}.`
        : `Blanked entries ${blanked.join(", ")}, which are all about that call.`;
    return isJoined ? `${done} The team's ledger may hold a copy, which its operator must blank.` : done;
  });

export const pruneLog = (before: string, url: string | undefined): Promise<void> =>
  removing(url, async (database, dialect, isJoined) => {
    const head = (await headOf(database)).seq;
    const waiting = isJoined ? await undelivered(database) : 0;
    const removed = await pruneEntries(database, dialect, before, head - waiting, personName());
    const done =
      removed === 0 ? "No entry was removed." : `Removed the oldest ${removed === 1 ? "entry" : `${removed} entries`}.`;
    return waiting > 0 ? `${done} Those that the team does not have yet are kept.` : done;
  });
