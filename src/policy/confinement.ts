import type { Analysis, Effect } from "../model/effect.js";
import { perObject } from "../model/memory.js";
import type { Policy } from "../model/policy.js";
import type { Site } from "../model/site.js";
import type { Confinement, Finding, SandboxKind } from "../model/verdict.js";
import { judge, withhold } from "./judge.js";
import { covers, overlaps } from "./match.js";

export interface Plan {
  readonly findings: readonly Finding[];
  readonly confinement: Confinement;
}

const isCode = ({ kind }: Effect): boolean => kind === "run" || kind === "unknown";

const usesCredentials = (effect: Effect): boolean =>
  effect.kind === "service-read" ||
  effect.kind === "service-change" ||
  (effect.kind === "secret" && effect.source === "service");

/** Whether the policy lets this code out of the sandbox. */
function isReleased(policy: Policy, site: Site, effect: Effect): boolean {
  if (effect.kind !== "run" || (policy.ceiling && policy.ceiling.tier !== "full-access")) return false;
  if (!policy.allow.some((rule) => rule.action === "unconfined" && covers(site, rule, effect))) return false;
  const request: Effect = { kind: "unconfined", command: effect.command };
  return ![...policy.deny, ...policy.ask].some((rule) => overlaps(site, rule, request) !== "no");
}

/** Git's hooks run inside the very push that needs credentials, so a rule for the push speaks for them too. */
function isInseparable({ command }: Effect, effects: readonly Effect[]): boolean {
  const text = command?.words.join("\0");
  return effects.some((other) => usesCredentials(other) && other.command?.words.join("\0") === text);
}

const networkedParts = perObject(
  (effects: readonly Effect[]) =>
    new Set(effects.filter(({ kind }) => kind === "fetch" || kind === "send").map(({ part }) => part)),
);

/** A variable or token that is about to be sent somewhere is wanted, so withholding it would only break the call. */
const isAboutToBeSent = (effect: Effect, effects: readonly Effect[]): boolean =>
  (effect.kind === "secret" || (effect.kind === "read" && effect.holds === "token" && !effect.passing)) &&
  networkedParts(effects).has(effect.part);

/** Settles what runs in the sandbox and what outside, and judges each effect where it would happen. */
export function plan(policy: Policy, site: Site, { effects, parts }: Analysis, sandbox: SandboxKind): Plan {
  if (sandbox !== "own") {
    const findings = effects.map((effect) => judge(policy, site, effect, sandbox));
    return { findings, confinement: { kind: sandbox === "host" && effects.some(isCode) ? "host" : "none" } };
  }

  const requested = effects.some(({ kind }) => kind === "unconfined");
  const leaving = effects.filter((effect) => usesCredentials(effect) || isReleased(policy, site, effect));
  const outside = new Set(leaving.map(({ part }) => part));
  const allOutside = requested || (leaving.length > 0 && (parts === undefined || outside.has(undefined)));
  let isNeeded = false;
  const findings = effects.map((effect) => {
    if (allOutside || outside.has(effect.part)) {
      const isExposed = effect.kind === "run" && !isInseparable(effect, leaving);
      return judge(policy, site, effect, isExposed ? "exposed" : "none");
    }
    const finding = judge(policy, site, effect, "own");
    const withheld = isAboutToBeSent(effect, effects) ? undefined : withhold(policy, site, finding);
    isNeeded ||= withheld !== undefined || isCode(effect);
    return withheld ?? finding;
  });
  if (!isNeeded) return { findings, confinement: { kind: "none" } };
  const listed = [...outside].filter((part) => part !== undefined);
  return { findings, confinement: listed.length === 0 ? { kind: "whole" } : { kind: "split", outside: listed } };
}
