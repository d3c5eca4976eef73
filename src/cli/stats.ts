import { stateDirOf } from "../analysis/site.js";
import { collectOutcomes } from "../ledger/outcomes.js";
import { counted } from "../model/text.js";
import { openStore } from "../store/open.js";
import { type LedgerSummary, summariseLedger } from "../tuning/ledger-summary.js";
import { jsonLine } from "./json-line.js";
import type { LedgerOptions } from "./ledger-options.js";
import { bar, figure, outcomeLines, section, summaryData } from "./summary-text.js";
import { paint, print, withProgress } from "./terminal.js";

const TOP = 8;
const DAYS = 14;

function readable({ summary, agents, workspaces, answers, days, endings, unreadable }: LedgerSummary): string[] {
  const recent = [...days].slice(-DAYS);
  const most = Math.max(...recent.map(([, { calls }]) => calls));
  return [
    ...outcomeLines(summary),
    ...(answers.approved + answers.refused > 0
      ? [`People approved ${answers.approved} and refused ${answers.refused}.`]
      : []),
    ...(endings.ended > 0
      ? [
          `Of ${counted(endings.ended, "command")} that ended, ${endings.failed} failed: ${endings.broken} after the sandbox withheld something.`,
        ]
      : []),
    ...(unreadable > 0 ? [`Entries that cannot be read: ${unreadable}. Run "sallyport log verify".`] : []),
    "",
    paint("bold", "By day"),
    ...recent.map(
      ([day, { calls, questions }]) =>
        `  ${day}${figure(calls)} ${bar(calls, most)} ${paint("dim", counted(questions, "question"))}`,
    ),
    ...section("Commonest questions", summary.asked, TOP),
    ...section("Commonest denials", summary.denied, TOP),
    ...section("Withheld from commands that failed", endings.breaking, TOP),
    ...section("Withheld from other commands", endings.passing, TOP),
    ...section("Agents", agents, TOP),
    ...section("Workspaces", workspaces, TOP),
    ...(summary.asked.total + endings.broken > 1
      ? ["", '"sallyport suggest" proposes rules that would save questions and failures.']
      : []),
  ];
}

export async function showStats({ json, database: url, ...filter }: LedgerOptions): Promise<void> {
  const database = await openStore(stateDirOf(process.env), url, { dry: true });
  if (url === undefined) await collectOutcomes(database, stateDirOf(process.env));
  const result = await withProgress("Reading", (progress) => summariseLedger(database, filter, progress));
  await database.close();
  const { summary, agents, workspaces, answers, days, endings } = result;
  if (json)
    await print(
      jsonLine({
        ...summaryData(summary, TOP),
        questions: summary.asked.total,
        answers,
        outcomes: { ...endings, breaking: endings.breaking.top(TOP), passing: endings.passing.top(TOP) },
        agents: agents.top(TOP),
        workspaces: workspaces.top(TOP),
        days: Object.fromEntries(days),
      }),
    );
  else await print(summary.calls === 0 ? "The ledger holds no such calls." : readable(result).join("\n"));
}
