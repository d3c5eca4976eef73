import { summarise } from "../gate/judged-call.js";
import type { Keeper } from "../gate/keeper.js";
import type { Caller } from "../gate/situation.js";
import { type Outcome, outcomeOf } from "../model/verdict.js";

export interface ExampleResult {
  readonly source: string;
  readonly summary: string;
  readonly expected: Outcome;
  readonly got: Outcome;
  readonly holds: boolean;
  readonly reason?: string;
}

/** Judges the examples under `tests` in every layer. None is run. */
export async function runExamples(keeper: Keeper, caller: Caller): Promise<ExampleResult[]> {
  const { layers } = await keeper.situation(caller);
  const results: ExampleResult[] = [];
  for (const { command, tool, input, role, sandbox, expect, source } of layers.flatMap(({ layer }) => layer.tests)) {
    const given = typeof command === "string" ? { tool: "Bash", input: { command } } : { tool: tool ?? "", input };
    const roles = role ? [role] : caller.roles;
    const { call, verdict } = await keeper.evaluate(
      { ...caller, roles, sandbox: sandbox === "off" ? "none" : "own" },
      given,
    );
    const got = outcomeOf(verdict);
    const holds = got === expect || (got === "contained" && expect === "allow");
    results.push({ source, summary: summarise(call, 120), expected: expect, got, holds, reason: verdict.reasons[0] });
  }
  return results;
}
