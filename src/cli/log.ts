import { stateDirOf } from "../analysis/site.js";
import { summarise } from "../gate/judged-call.js";
import type { Entry } from "../ledger/entry.js";
import { headOf } from "../ledger/ledger.js";
import { collectOutcomes } from "../ledger/outcomes.js";
import { entryOf, type LedgerFilter, type LedgerRow, lineOf, readPage, readPages } from "../ledger/query.js";
import { verifyLedger } from "../ledger/verify.js";
import { visible } from "../model/text.js";
import { outcomeOf } from "../model/verdict.js";
import { openStore } from "../store/open.js";
import type { LedgerOptions } from "./ledger-options.js";
import { label, paint, print, withProgress } from "./terminal.js";

function ending({ exitCode, durationMs, withheld = [] }: Entry): string {
  return [
    exitCode !== undefined && `exit ${exitCode}`,
    durationMs !== undefined && `${(durationMs / 1000).toFixed(1)} s`,
    withheld.length > 0 && `withheld ${withheld.map(({ what }) => what).join("; ")}`,
  ]
    .filter(Boolean)
    .join(", ");
}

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
  const decided = paint(
    "dim",
    `[${kind === "answer" ? "answered by " : ""}${visible(kind === "outcome" ? ending(entry) : by)}]`,
  );
  return `${paint("dim", `${String(seq).padStart(5)} ${time.slice(0, 19)}Z`)} ${outcome} ${who}${what} ${decided}`;
}

function textOf(row: LedgerRow): string {
  try {
    return readable(entryOf(row));
  } catch {
    return `${String(row.seq).padStart(5)} This entry is damaged. Run \`sallyport log verify\`.`;
  }
}

type LogOptions = LedgerOptions & LedgerFilter & { readonly last?: number };

export async function showLog({ json, last, database: url, ...filter }: LogOptions): Promise<void> {
  const database = await openStore(stateDirOf(process.env), url, { dry: true });
  if (url === undefined) await collectOutcomes(database, stateDirOf(process.env));
  const oldest = last === undefined ? undefined : (await readPage(database, filter, last, "newest")).at(-1);
  const total = (await headOf(database)).seq;
  await withProgress("Exporting", async (progress) => {
    for await (const rows of readPages(database, { ...filter, after: oldest && oldest.seq - 1, before: total + 1 })) {
      await print(rows.map((row) => (json ? lineOf(row) : textOf(row))).join("\n"));
      if (!process.stdout.isTTY) progress(rows.at(-1)?.seq ?? 0, total);
    }
  });
  await database.close();
  if (total === 0 && !json) await print("The ledger is empty.");
}

/** Returns the exit code. */
export async function verifyLog({ json, database: url }: LogOptions): Promise<number> {
  const database = await openStore(stateDirOf(process.env), url, { dry: true });
  const result = await withProgress("Verifying", (progress) => verifyLedger(database, progress));
  await database.close();
  if (json) await print(JSON.stringify(result));
  else if (result.ok) {
    await print(`The ledger verifies: ${result.entries} entries, ending in ${result.head}.`);
    if (result.pruned) await print(`A person pruned the entries up to ${result.pruned}.`);
    if (result.blanked) await print(`A person blanked ${result.blanked} of them.`);
  } else await print(`${paint("red", "The ledger is broken:")} ${visible(result.message)}.`);
  return result.ok ? 0 : 1;
}
