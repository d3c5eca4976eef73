// What the sandbox kept from commands, as the ledger's outcomes have it.
import { breadthOf } from "../analysis/breadth.js";
import { summarise } from "../gate/judged-call.js";
import type { Entry } from "../ledger/entry.js";
import type { Policy, Scope } from "../model/policy.js";
import type { Site } from "../model/site.js";
import { judge } from "../policy/judge.js";
import { zoneOf } from "../policy/places.js";
import { parseScope } from "../policy/scope.js";
import { samplesOf } from "./samples.js";
import { Tally } from "./tally.js";

/** How commands ended. One that failed with something withheld is counted as broken by the sandbox. */
export class Endings {
  ended = 0;
  failed = 0;
  broken = 0;
  /** The causes of those failures. */
  readonly breaking = new Tally();
  /** The causes where the command went on. */
  readonly passing = new Tally();

  add({ exitCode, withheld = [], call }: Entry): void {
    this.ended += Number(exitCode !== undefined);
    this.failed += Number(Boolean(exitCode));
    this.broken += Number(Boolean(exitCode) && withheld.length > 0);
    for (const { what, rules } of withheld) {
      const cause = rules.length > 0 ? `${what}: ${rules.join(" ")}` : what;
      (exitCode ? this.breaking : this.passing).add(cause, call && summarise(call, 140));
    }
  }
}

/** Contained code chooses what it is refused, so nothing is offered that needs a person, but the project's own files. */
function isSafeToOffer(policy: Policy, site: Site, scope: Scope): boolean {
  if (scope.action === "unconfined" || breadthOf(site, scope) !== undefined) return false;
  return samplesOf(site, scope).every((effect) => {
    const { decision, required, rule } = judge(policy, site, effect, "own");
    const isOwnFile = effect.kind === "use" && zoneOf(site, effect.path) === "workspace";
    return decision === "ask" && rule === undefined && (required !== "person" || isOwnFile);
  });
}

/** For each cause of a failure, the rules that would have supplied it and are not yet in force. */
export function rulesWithheld({ exitCode, withheld = [] }: Entry, policy: Policy, site: Site): Scope[][] {
  return (exitCode === 0 ? [] : withheld).flatMap(({ rules }) => {
    const scopes = rules.map(parseScope).flatMap((scope) => ("problem" in scope ? [] : scope));
    const isOffered =
      scopes.length > 0 &&
      scopes.length === rules.length &&
      scopes.every((scope) => isSafeToOffer(policy, site, scope));
    return isOffered ? [scopes] : [];
  });
}
