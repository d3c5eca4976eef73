import type { Effect, ReadEffect } from "../model/effect.js";
import { type Decision, type Policy, type Rule, ruleText } from "../model/policy.js";
import { redact } from "../model/redact.js";
import type { Site } from "../model/site.js";
import { visible } from "../model/text.js";
import { type Requirement, satisfies } from "../model/tier.js";
import type { Finding } from "../model/verdict.js";
import { nameOf } from "../platform/paths.js";
import { type Default, defaultOf, ofPlainRead, opensServices } from "./defaults.js";
import { describeEffect } from "./describe.js";
import { floorOf } from "./floor.js";
import { covers, overlaps } from "./match.js";
import { meetsPath, namesGuardedFile, namesOpening } from "./match-path.js";
import { zoneOf } from "./places.js";
import { relevantRules } from "./relevant.js";
import { isEnvFileName } from "./secrets.js";

/**
 * Where an effect would happen: in our sandbox, in a host's, or in none. `exposed` is none although there is a
 * sandbox, because the code cannot be split from a command that uses credentials.
 */
export type Placement = "own" | "host" | "none" | "exposed";

const cite = (rule: Rule): string =>
  visible(redact(`${ruleText(rule)} (${rule.source})${rule.reason ? `: ${rule.reason}` : ""}`));

function strongest(site: Site, rules: readonly Rule[], effect: Effect): { rule: Rule; certain: boolean } | undefined {
  if (rules.length === 0) return undefined;
  let possible: Rule | undefined;
  for (const rule of relevantRules(rules, effect)) {
    const overlap = overlaps(site, rule, effect);
    if (overlap === "yes") return { rule, certain: true };
    if (overlap === "maybe") possible ??= rule;
  }
  return possible && { rule: possible, certain: false };
}

function allowing(
  policy: Policy,
  site: Site,
  effect: Effect,
  { lifts }: Default,
  placement: Placement,
): Rule | undefined {
  if (lifts === "never") return undefined;
  return policy.allow.find(
    (rule) =>
      covers(site, rule, effect) &&
      (lifts !== "named" || ("connects" in effect ? namesOpening(site, rule) : namesGuardedFile(site, rule))) &&
      // A command allow lifts the question, not the sandbox.
      (placement !== "exposed" || effect.kind !== "run" || rule.action === "unconfined"),
  );
}

/** A finding before its effect is described. `text` says what settled it. */
type BareFinding = Pick<Finding, "decision" | "required" | "cause" | "rule"> & { readonly text: string };

/** Floor, deny rule, role, ask rule, allow rule or grant, tier. */
function ruleOn(policy: Policy, site: Site, effect: Effect, placement: Placement): BareFinding {
  const floor = floorOf(site, effect);
  if (floor) return { decision: "deny", required: "person", cause: "floor", text: `denied by the floor: ${floor}` };

  const usual = defaultIn(policy, site, effect, placement);
  const { required } = usual;
  const denied = strongest(site, policy.deny, effect);
  if (denied?.certain) return byRule("deny", required, "denied by", denied.rule);
  const { ceiling } = policy;
  if (ceiling && ceiling.tier !== "full-access" && !satisfies(ceiling.tier, required)) {
    const text = `needs ${needed(required)}, and the role ${visible(ceiling.role)} stops at ${ceiling.tier}`;
    return { decision: "deny", required, cause: "role", text };
  }
  if (denied) return byRule("ask", "person", "could meet the deny rule", denied.rule);
  const asked = strongest(site, policy.ask, effect);
  if (asked) return byRule("ask", "person", "asks by", asked.rule);

  const note = usual.note === undefined ? "" : `${usual.note}; `;
  if (satisfies(policy.tier, required))
    return { decision: "allow", required, cause: "tier", text: `${note}allowed from ${required} up (default)` };
  const rule = allowing(policy, site, effect, usual, placement);
  if (rule) return byRule("allow", required, "allowed by", rule);
  if (required === "person")
    return { decision: "ask", required, cause: "person", text: `${note}needs a person at every tier (default)` };
  return {
    decision: "ask",
    required,
    cause: "tier",
    text: `${note}needs ${required}, and the tier is ${policy.tier} (default)`,
  };
}

const byRule = (decision: Decision, required: Requirement, verb: string, rule: Rule): BareFinding => ({
  decision,
  required,
  cause: rule.grant && decision === "allow" ? "grant" : "rule",
  rule,
  text: `${verb} ${cite(rule)}`,
});

/** Judges one effect. */
export function judge(policy: Policy, site: Site, effect: Effect, placement: Placement): Finding {
  const { decision, required, cause, rule, text } = ruleOn(policy, site, effect, placement);
  const hint = decision !== "allow" && effect.kind === "read" ? hintFor(effect, cause) : "";
  const reason = `${describeEffect(site, effect)}: ${text}${hint}`;
  return rule ? { effect, decision, required, cause, rule, reason } : { effect, decision, required, cause, reason };
}

const NARROW = ". Narrow the search to a folder or a file pattern that leaves it out";

const FOR_CODE = ". If only code needs it, send_secret(NAME@host) or use_file shows the model nothing";

function hintFor({ passing, path }: ReadEffect, cause: Finding["cause"]): string {
  if (passing) return NARROW;
  return cause === "person" && isEnvFileName(nameOf(path)) ? FOR_CODE : "";
}

const needed = (required: Requirement): string => (required === "person" ? "a person" : required);

function defaultIn(policy: Policy, site: Site, effect: Effect, placement: Placement): Default {
  if (effect.kind !== "run") return defaultOf(site, effect);
  if (effect.destroys && (placement === "host" || (placement === "own" && opensServices(policy))))
    return { required: "full-access", note: "it could reach data that undo does not cover" };
  switch (placement) {
    case "own":
      return { required: "read-only", note: "contained in the sandbox" };
    case "host":
      return { required: "workspace-write", note: "contained in the host's own sandbox" };
    case "exposed":
      return { required: "full-access", note: "it would run unconfined, with your credentials" };
    case "none":
      return { required: "full-access", note: "it would run unconfined" };
  }
}

/**
 * What becomes of a finding that a sandbox can settle by keeping something from the command: a file that a search
 * passes over, secret variables, the protected files in a tree. Undefined where a sandbox changes nothing.
 */
export function withhold(policy: Policy, site: Site, finding: Finding): Finding | undefined {
  const { effect } = finding;
  if (finding.decision === "allow") return undefined;
  const required = requiredOnceWithheld(policy, site, effect);
  if (required === undefined || !satisfies(policy.tier, required)) return undefined;
  const what =
    effect.kind === "secret"
      ? "withholds secret variables"
      : effect.kind === "write" || effect.kind === "discard"
        ? `shields ${effect.kind === "write" ? "what is protected" : "it"}`
        : effect.kind === "use" || (effect.kind === "read" && effect.holds === "token")
          ? "keeps the secret values back"
          : "hides what may not be read";
  const reason = `${describeEffect(site, effect)}: contained, and the sandbox ${what}${finding.rule ? `, by ${cite(finding.rule)}` : " (default)"}`;
  return { effect, decision: "allow", required, cause: "sandbox", withheld: true, reason };
}

function requiredOnceWithheld(policy: Policy, site: Site, effect: Effect): Requirement | undefined {
  if (effect.kind === "secret") return effect.source === "environment" ? "read-only" : undefined;
  if (effect.kind === "discard") return effect.passing && "read-only";
  const restrictions = [...policy.deny, ...policy.ask];
  const isRuled = (): boolean =>
    floorOf(site, effect) !== undefined || restrictions.some((rule) => overlaps(site, rule, effect) !== "no");
  // Code that loads an env file gets stand-ins. `--with use_file`, which has no command, asks for the real one.
  if (effect.kind === "use")
    return effect.command && !isRuled() && zoneOf(site, effect.path) === "workspace" ? "read-only" : undefined;
  if (effect.kind !== "read" && effect.kind !== "write") return undefined;
  if (effect.kind === "write") {
    const plain = { ...effect, tree: undefined };
    const open = effect.tree === "unsurveyed" && effect.how === "write" && zoneOf(site, effect.path) === "workspace";
    return open && !isRuled() ? defaultOf(site, plain).required : undefined;
  }
  if (!effect.passing) return effect.holds === "token" && !isRuled() ? ofPlainRead(site, effect).required : undefined;
  if (effect.tree !== "unsurveyed") return "read-only";
  // The root of a search is never hidden from it.
  const root = { ...effect, tree: undefined };
  const barred = restrictions.some((rule) => rule.action === "read_file" && meetsPath(site, rule, effect.path));
  if (barred || floorOf(site, root) || defaultOf(site, root).required === "person") return undefined;
  return ofPlainRead(site, effect).required;
}

/** Whether a deny or ask rule, and not merely a default, keeps the file from being read or used. */
export function isRuledOut(policy: Policy, site: Site, kind: "read" | "use", path: string): boolean {
  const { decision, rule } = judge(policy, site, { kind, path }, "own");
  return decision !== "allow" && rule !== undefined;
}
