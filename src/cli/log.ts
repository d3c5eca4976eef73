import { locateSite, stateDirOf } from "../analysis/site.js";
import { summarise } from "../gate/assessment.js";
import type { Entry } from "../ledger/entry.js";
import { headOf } from "../ledger/ledger.js";
import { entryOf, type LedgerFilter, lineOf, readPage, readPages } from "../ledger/query.js";
import { verifyLedger } from "../ledger/verify.js";
import { visible } from "../model/text.js";
import { openStore } from "../store/open.js";
import { label, outcomeOf, paint, print, progress } from "./terminal.js";

function readable(entry: Entry): string {
  const { seq, time, kind, decision, agent, call, detail, by } = entry;
  const outcome = decision
    ? label(outcomeOf({ decision, contained: entry.verdict?.contained }))
    : kind.padEnd("contained".length);
  const what = call
    ? summarise(call, 120)
    : visible(
        Object.values(detail ?? {})
          .filter((value) => typeof value === "string")
          .join(" "),
      );
  const who = agent === undefined ? "" : `${visible(agent)}: `;
  const decided = paint("dim", `[${kind === "answer" ? "answered by " : ""}${visible(by)}]`);
  return `${paint("dim", `${String(seq).padStart(5)} ${time.slice(0, 19)}Z`)} ${outcome} ${who}${what} ${decided}`;
}

interface LogOptions extends LedgerFilter {
  readonly json?: boolean;
  readonly last?: number;
  readonly database?: string;
}

export async function showLog({ json, last, database: url, ...given }: LogOptions): Promise<void> {
  const stateDir = stateDirOf(process.env);
  const database = await openStore(stateDir, url, { dry: true });
  const filter = { ...given, workspace: given.workspace && locateSite(given.workspace, process.env, stateDir).root };
  const oldest = last === undefined ? undefined : (await readPage(database, filter, last, "newest")).at(-1);
  const total = (await headOf(database)).seq;
  const meter = process.stdout.isTTY ? undefined : progress("Exporting");
  for await (const rows of readPages(database, { ...filter, after: oldest && oldest.seq - 1, before: total + 1 })) {
    await print(rows.map((row) => (json ? lineOf(row) : readable(entryOf(row)))).join("\n"));
    meter?.update(rows.at(-1)?.seq ?? 0, total);
  }
  meter?.end();
  await database.close();
  if (total === 0 && !json) await print("The ledger is empty.");
}

/** Returns the exit code. */
export async function verifyLog({ json, database: url }: LogOptions): Promise<number> {
  const database = await openStore(stateDirOf(process.env), url, { dry: true });
  const meter = progress("Verifying");
  const result = await verifyLedger(database, meter.update);
  await database.close();
  meter.end();
  if (json) await print(JSON.stringify(result));
  else if (result.ok) await print(`The ledger verifies: ${result.entries} entries, ending in ${result.head}.`);
  else await print(`${paint("red", "The ledger is broken:")} ${visible(result.message)}.`);
  return result.ok ? 0 : 1;
}
