import { stateDirOf } from "../analysis/site.js";
import { Keeper } from "../gate/keeper.js";
import { Operator } from "../gate/operator.js";
import type { Situation } from "../gate/situation.js";
import { collectOutcomes } from "../ledger/outcomes.js";
import { ruleText } from "../model/policy.js";
import { savedText } from "../model/saved.js";
import { counted, visible } from "../model/text.js";
import { sha256 } from "../platform/hash.js";
import { addRules } from "../policy/load/edit.js";
import { workspacePolicyFile } from "../policy/load/files.js";
import { type Suggestion, suggestRules } from "../tuning/suggest.js";
import { jsonLine } from "./json-line.js";
import { callerOf, type GateOptions, personName } from "./options.js";
import { paint, print, withProgress } from "./terminal.js";

interface Options extends GateOptions {
  readonly apply?: boolean;
  readonly json?: boolean;
  readonly since?: string;
  readonly top: number;
  readonly min: number;
}

/** A file that was trusted, or is new, is trusted with the change. One that was not stays so. */
async function apply(
  keeper: Keeper,
  { site, layers, caller }: Situation,
  suggestions: readonly Suggestion[],
): Promise<string> {
  const own = workspacePolicyFile(site.root);
  const file = typeof caller.policy === "string" ? caller.policy : own;
  const { text, added } = await addRules(
    file,
    suggestions.map(({ scope }) => ({ decision: "allow", scope })),
  );
  const done = `Added ${counted(added.length, "rule")} to ${visible(file)}.`;
  if (layers.some(({ standing }) => standing === "untrusted"))
    return `${done} They count once you have read the file and run "sallyport trust".`;
  if (caller.policy === undefined && added.length > 0)
    await new Operator(keeper.database, personName()).trust(site.repository, own, sha256(text));
  return done;
}

export async function suggest(options: Options): Promise<void> {
  const keeper = await Keeper.open(stateDirOf(process.env), { dry: true });
  await collectOutcomes(keeper.database, keeper.stateDir);
  const situation = await keeper.situation(callerOf(options, "suggest"));
  const terms = { since: options.since, limit: options.top, minCount: options.min };
  const suggestions = await withProgress("Reading", (progress) =>
    suggestRules(keeper.database, situation, terms, progress),
  );
  const applied = options.apply && suggestions.length > 0 ? await apply(keeper, situation, suggestions) : undefined;
  if (options.json)
    return print(jsonLine(suggestions.map(({ scope, ...rest }) => ({ rule: ruleText(scope), ...rest }))));
  if (suggestions.length === 0)
    return print(`No safe, narrow rule would have saved ${counted(options.min, "question")} in this workspace.`);
  const lines = suggestions.flatMap(({ scope, count, failures, examples }) => [
    `${paint("bold", visible(ruleText(scope)))}  would have saved ${savedText({ count, failures })}`,
    ...examples.map((example) => paint("dim", `    ${example}`)),
  ]);
  return print([...lines, "", applied ?? '"sallyport suggest --apply" adds these to the policy.'].join("\n"));
}
