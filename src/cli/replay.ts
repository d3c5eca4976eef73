import { existsSync } from "node:fs";
import { join } from "node:path";
import { stateDirOf } from "../analysis/site.js";
import { Keeper } from "../gate/keeper.js";
import type { Caller } from "../gate/situation.js";
import { claudeCode } from "../hosts/claude-code/host.js";
import { codex } from "../hosts/codex/host.js";
import { readPage } from "../ledger/query.js";
import { usage } from "../model/errors.js";
import { counted } from "../model/text.js";
import { openStore } from "../store/open.js";
import { CHANGES, type Change, replayLedger } from "../tuning/replay.js";
import { summariseTranscripts } from "../tuning/summary.js";
import { transcriptFiles } from "../tuning/transcripts.js";
import { jsonLine } from "./json-line.js";
import type { LedgerOptions } from "./ledger-options.js";
import { callerOf, type GateOptions } from "./options.js";
import { outcomeLines, section, summaryData } from "./summary-text.js";
import { print, withProgress } from "./terminal.js";

interface Options extends GateOptions, LedgerOptions {
  readonly transcripts?: boolean;
  readonly top: number;
}

const HEADINGS: Readonly<Record<Change, string>> = {
  deniedNowRuns: "Would newly run, and was denied",
  askedNowRuns: "Would newly run without a question",
  nowUnconfined: "Would newly run outside the sandbox",
  deniedNowAsks: "Would ask, and was denied",
  nowAsks: "Would newly ask",
  nowDenied: "Would newly be denied",
  nowContained: "Would newly be contained",
};

async function ofLedger(
  keeper: Keeper,
  caller: Caller,
  { json, top, since, until, agent, workspace }: Options,
): Promise<string> {
  const filter = { since, until, agent, workspace };
  const { calls, skipped, questions, changes } = await withProgress("Replaying", (progress) =>
    replayLedger(keeper, caller, filter, progress),
  );
  const saved = changes.askedNowRuns.total;
  const newlyRun = saved + changes.deniedNowRuns.total;
  if (json) {
    const listed = CHANGES.map((change) => [change, { count: changes[change].total, calls: changes[change].top(top) }]);
    return jsonLine({ calls, skipped: skipped.total, questions, saved, newlyRun, changes: Object.fromEntries(listed) });
  }
  const sections = CHANGES.flatMap((change) =>
    section(`${HEADINGS[change]}: ${changes[change].total}`, changes[change], top),
  );
  return [
    `${counted(calls, "call")} replayed: ${newlyRun} would newly run, and ${counted(saved, "question")} would be saved (${questions.before} before, ${questions.after} after).`,
    ...(sections.length > 0 ? sections : [skipped.total > 0 ? "None of those would change." : "Nothing would change."]),
    ...section(`Could not be replayed: ${skipped.total}`, skipped, top),
  ].join("\n");
}

async function ofTranscripts(
  keeper: Keeper,
  caller: Caller,
  paths: readonly string[],
  { json, top }: Options,
): Promise<string> {
  const { env } = caller;
  const missing = paths.find((path) => !existsSync(path));
  if (missing !== undefined) throw usage(`There is no ${missing}.`);
  const usual = [join(claudeCode.configDir(env), "projects"), join(codex.configDir(env), "sessions")];
  const files = transcriptFiles(paths.length > 0 ? paths : usual);
  const { summary, unread } = await withProgress("Transcripts", (progress) =>
    summariseTranscripts(keeper, caller, files, progress),
  );
  if (json) return jsonLine({ transcripts: files.length, unread, ...summaryData(summary, top) });
  const found = `${counted(files.length, "transcript")}${unread > 0 ? `, of which ${counted(unread, "line")} could not be read` : ""}`;
  if (summary.calls === 0) return `There are no calls to replay: found ${found}.`;
  return [
    `From ${found}, judged against the disk as it is today:`,
    ...outcomeLines(summary),
    ...section("Would have been stopped", summary.denied, top),
    ...section("Would have asked", summary.asked, top),
  ].join("\n");
}

export async function replay(paths: readonly string[], options: Options): Promise<void> {
  const stateDir = stateDirOf(process.env);
  const keeper = new Keeper(await openStore(stateDir, options.database, { dry: true }), stateDir);
  const caller = callerOf(options, "replay");
  await keeper.situation(caller);
  const hasCalls = (await readPage(keeper.database, { kind: "call" }, 1, "oldest")).length > 0;
  const fromLedger = hasCalls && paths.length === 0 && !options.transcripts;
  await print(await (fromLedger ? ofLedger(keeper, caller, options) : ofTranscripts(keeper, caller, paths, options)));
  await keeper.close();
}
