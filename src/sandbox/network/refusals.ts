import type { Scope } from "../../model/policy.js";
import type { KeptBack } from "../secrets/kept-back.js";
import { isBackgroundHost } from "../witness/causes.js";
import type { Witness } from "../witness/witness.js";
import type { Questions } from "./waiting.js";

interface Refused {
  readonly questions: Questions;
  readonly witness: Witness;
  readonly keptBack?: KeptBack;
}

/**
 * What becomes of a connection that the policy does not allow: true where a person lets it go on. `runs` share a
 * network, so any of them may have made it. They are in the order in which they began.
 */
export async function settleRefusal(runs: readonly Refused[], needed: Scope): Promise<boolean> {
  if (isBackgroundHost(needed)) return false;
  const newestFirst = runs.toReversed().map(({ questions }) => questions);
  let answer = newestFirst.map((questions) => questions.answerTo(needed)).find(Boolean);
  for (const questions of newestFirst) answer ??= questions.ask(needed);
  for (const { keptBack } of runs) keptBack?.noteRefused(needed);
  // The command may give up and end before anybody has answered.
  const retractions = runs.map(({ witness }) => witness.refused(needed));
  if (!(await answer)) return false;
  for (const retract of retractions) retract();
  return true;
}
