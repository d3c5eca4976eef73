import { existsSync } from "node:fs";
import { entryOf } from "../../src/ledger/query.js";
import { connect } from "../../src/store/driver.js";
import { databaseFile } from "../../src/store/sqlite.js";

/** Every entry of the ledger, without the cost of starting the command line. */
export function readLedger(stateDir) {
  if (!existsSync(databaseFile(stateDir))) return [];
  const connection = connect(databaseFile(stateDir));
  try {
    connection.exec("PRAGMA busy_timeout = 8000");
    return connection.prepare("SELECT seq, body, hash FROM ledger ORDER BY seq").all().map(entryOf);
  } finally {
    connection.close();
  }
}
