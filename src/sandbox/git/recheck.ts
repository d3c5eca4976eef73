// Code may have changed the disk since the line was judged, so what runs outside is judged again as it is about to run.
import { isContainable } from "../../analysis/git/code.js";
import { analyseShell } from "../../analysis/shell/line.js";
import { type Effect, isCode } from "../../model/effect.js";
import { SallyportError } from "../../model/errors.js";
import type { Environment } from "../../model/site.js";
import { abridge, shellQuote } from "../../model/text.js";
import { isUnreadCode } from "../../policy/confinement.js";
import { describeEffect } from "../../policy/describe.js";
import { gitDirAround, isGitCommand } from "../../policy/git-directory.js";
import { judge } from "../../policy/judge.js";
import type { Invocation } from "./invocation.js";
import type { Line, PartLine } from "./line.js";
import { withSteps } from "./steps.js";

export const MAX_QUOTED = 200;

export const notRun = (what: string, objection: string, advice: string): SallyportError =>
  new SallyportError("sandbox-failed", `${what} was not run. As things are now it would: ${objection}. ${advice}`);

/** What the command itself would do now, apart from the code that will be contained. */
export function effectsNow({ order }: Line, { words, globals, cwd, env }: Invocation): readonly Effect[] {
  const own = globals.filter(
    ([name, value = ""]) => name !== "-c" || !isContainable(value.replace(/=.*/s, "").toLowerCase()),
  );
  const command = ["git", ...own.flat(), ...withSteps(words)].map(shellQuote).join(" ");
  return analyseShell(command, { site: order.site, policy: order.policy, env, cwd }).effects;
}

/** The secret, protected and rule-named files that the command would change in the work tree. */
export const filesCheckedOut = (line: Line, invocation: Invocation): Effect[] =>
  effectsNow(line, invocation).filter((effect) => effect.kind === "write" && gitDirAround(effect.path) === undefined);

const aimOf = (effect: Effect): string =>
  JSON.stringify([
    effect.kind,
    "path" in effect && [effect.path, effect.tree],
    "host" in effect && effect.host,
    "destroys" in effect && effect.destroys !== undefined,
  ]);

/** In words, the first effect that neither the policy nor the line's verdict allows. */
export function objectionTo({ order, guarded }: Line, effects: readonly Effect[]): string | undefined {
  const { policy, site, findings } = order;
  const cleared = new Set(findings.flatMap(({ effect, withheld }) => (withheld ? [] : aimOf(effect))));
  function isAllowed(effect: Effect): boolean {
    if (isCode(effect)) return !isUnreadCode(effect);
    if (cleared.has(aimOf(effect))) return true;
    // The undo point holds the files as they were before the code ran. Contained code can call a command out of turn.
    if (effect.kind === "discard" && (!guarded || effect.why.endsWith("work that is in no commit"))) return true;
    if (effect.kind === "service-read") return !guarded;
    const { decision } = judge(policy, site, effect, "none");
    return decision === "allow" || (decision === "ask" && policy.mode === "allow");
  }
  const refused = effects.find((effect) => !isAllowed(effect));
  return refused && describeEffect(site, refused);
}

/** Throws if the part would now do more than was allowed. Where it has code that was let out, there is nothing to hold. */
export function recheckPart(line: PartLine, env: Environment): number {
  const { site, policy, findings } = line.order;
  if (findings.some(({ effect }) => isUnreadCode(effect))) return 0;
  const { effects } = analyseShell(line.text ?? "", { site, policy, env, cwd: process.cwd() });
  const objection = objectionTo(
    line,
    effects.filter(({ command }) => !isGitCommand(command)),
  );
  if (objection === undefined) return 0;
  throw notRun(abridge(line.text ?? "", MAX_QUOTED), objection, "Send it as a command of its own.");
}
