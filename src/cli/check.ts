import { stateDirOf } from "../analysis/site.js";
import { judge } from "../gate/judge.js";
import { type JudgedCall, requestOf, summarise } from "../gate/judged-call.js";
import { Keeper } from "../gate/keeper.js";
import { DESTRUCTIVE, remedyMessage } from "../gate/messages.js";
import type { Caller, Situation } from "../gate/situation.js";
import { visible } from "../model/text.js";
import { outcomeOf } from "../model/verdict.js";
import { telling } from "../policy/decide.js";
import { questionOf } from "../policy/question.js";
import { scriptOf } from "./options.js";
import { label, paint, print } from "./terminal.js";
import { verdictJson } from "./verdict-json.js";

const EXIT_CODES = { allow: 0, ask: 3, deny: 4 } as const;

function readable(judged: JudgedCall, { layers }: Situation): string {
  const { verdict, call, facts } = judged;
  const said = new Set(verdict.findings.map(({ reason }) => reason));
  const rows = telling(verdict.findings).map(({ decision, withheld, effect, reason }) => {
    const contained =
      withheld || (effect.kind === "run" && verdict.confinement.kind !== "none" && facts.sandbox !== "none");
    return `  ${label(outcomeOf({ decision, contained }))} ${reason}`;
  });
  const notes = [
    ...verdict.reasons.filter((reason) => !said.has(reason)),
    ...(verdict.decision === "ask" && !facts.joined ? [remedyMessage(requestOf(judged))] : []),
    ...layers
      .filter(({ standing }) => standing === "untrusted")
      .map(({ name }) => `${visible(name)} is not trusted, so it can only tighten. "sallyport trust" changes that.`),
  ];
  const heading = `${paint("bold", label(outcomeOf(verdict)))}   ${summarise(call)} ${paint("dim", `(${verdict.risk} risk)`)}`;
  const { says, loses } = questionOf(facts.site, verdict);
  const question =
    verdict.decision === "ask" ? [says, ...loses.map((loss) => paint("red", `${DESTRUCTIVE}: ${loss}`))] : [];
  return [heading, ...question, ...new Set(rows), ...notes.map((note) => paint("dim", note))].join("\n");
}

/** Returns the exit code. */
export async function checkOne(caller: Caller, words: readonly string[], json: boolean): Promise<number> {
  const keeper = await Keeper.open(stateDirOf(caller.env), { dry: true });
  const situation = await keeper.situation(caller);
  const command = scriptOf(words);
  const judged = await judge(keeper.database, situation, { tool: "Bash", input: { command } });
  await print(json ? verdictJson(judged) : readable(judged, situation));
  return EXIT_CODES[judged.verdict.decision];
}
