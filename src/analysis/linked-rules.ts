import { readdirSync } from "node:fs";
import { perObject } from "../model/memory.js";
import type { Rule, Scope } from "../model/policy.js";
import { joinRules } from "../model/policy.js";
import type { Site } from "../model/site.js";
import { basesOf, escapeGlob, splitPattern } from "../policy/match-path.js";
import { resolveExisting } from "./site.js";

/** With this many rules, one look at the root is cheaper than one look for each rule. */
const MANY = 32;

function resolved(site: Site, scope: Scope): Scope | undefined {
  const [base] = basesOf(site, scope);
  const real = base === undefined ? base : resolveExisting(base);
  if (real === undefined || real === base) return undefined;
  const { glob } = splitPattern(scope.pattern);
  return { action: scope.action, pattern: glob === "" ? escapeGlob(real) : `${escapeGlob(real)}/${glob}` };
}

function namesIn(site: Site): Set<string> | undefined {
  try {
    return new Set([".", "..", "~", "", ...readdirSync(site.root).map((name) => name.toLowerCase())]);
  } catch {
    return undefined;
  }
}

/** The rules about files, each with the first name in its pattern unless that has an escape. */
const fileRulesOf = perObject((rules: readonly Rule[]) =>
  rules
    .filter(({ action }) => action.endsWith("_file"))
    .map((rule) => ({ rule, first: /^[^/\\]*(?=\/|$)/.exec(rule.pattern)?.[0].toLowerCase() })),
);

/** Adds, for each deny or ask rule that names a path through a symlink, the same rule for where the link leads. */
export function followLinks(site: Site, rules: readonly Rule[]): readonly Rule[] {
  const present = rules.length > MANY ? namesIn(site) : undefined;
  const twins = fileRulesOf(rules)
    .filter(({ first }) => !present || first === undefined || present.has(first))
    .flatMap(({ rule }): Rule[] => {
      const twin = resolved(site, rule);
      return twin ? [{ ...rule, ...twin, except: rule.except?.map((hole) => resolved(site, hole) ?? hole) }] : [];
    });
  return joinRules([rules, twins]);
}
