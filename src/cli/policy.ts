import { locateSite, stateDirOf } from "../analysis/site.js";
import { Keeper } from "../gate/keeper.js";
import { redact } from "../model/redact.js";
import { counted, visible } from "../model/text.js";
import { readPolicyFile, workspacePolicyFile } from "../policy/load/files.js";
import { openBlank } from "../store/sqlite.js";
import { runExamples } from "../tuning/examples.js";
import { lintPolicy } from "../tuning/lint.js";
import { jsonLine } from "./json-line.js";
import { callerOf, type GateOptions } from "./options.js";
import { paint, print } from "./terminal.js";

type Options = GateOptions & { readonly json?: boolean };

/** Examples speak of the files alone, so the workspace's counts as trusted, and no grant or set tier counts. */
export async function testPolicy(options: Options): Promise<number> {
  const caller = callerOf(options, "policy");
  const stateDir = stateDirOf(caller.env);
  const own = workspacePolicyFile(locateSite(caller.startDir, caller.env, stateDir).root);
  const policy = caller.policy ?? ((await readPolicyFile(own, stateDir)) && own);
  const results = await runExamples(new Keeper(openBlank(), stateDir), { ...caller, policy });
  const failed = results.filter(({ holds }) => !holds);
  if (options.json) await print(jsonLine(results));
  else if (results.length === 0)
    await print("The policy has no examples. Add some, as in:\n  tests:\n    - { command: git push, expect: ask }");
  else {
    const lines = failed.map(
      ({ source, summary, expected, got, reason }) =>
        `${visible(source)}: ${summary}: ${paint("red", got)}, expected ${expected}\n    ${reason}`,
    );
    await print([...lines, `${results.length - failed.length} passed, ${failed.length} failed`].join("\n"));
  }
  return failed.length > 0 ? 1 : 0;
}

export async function lint(options: Options): Promise<number> {
  const keeper = await Keeper.open(stateDirOf(process.env), { dry: true });
  const situation = await keeper.situation(callerOf(options, "policy"));
  const problems = lintPolicy(situation);
  const lines = problems.map(
    ({ source, kind, rule, why }) =>
      `${visible(source)}: ${paint("yellow", kind)}: ${visible(redact(`${rule}: ${why}`))}.`,
  );
  const faults = problems.filter(({ kind }) => kind !== "note").length;
  const closing = `${counted(faults, "problem")} in ${counted(situation.layers.length, "policy file")}.`;
  await print(options.json ? jsonLine(problems) : [...lines, closing].join("\n"));
  return faults > 0 ? 1 : 0;
}
