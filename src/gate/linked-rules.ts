import { readdirSync } from "node:fs";
import { resolveExisting } from "../analysis/site.js";
import type { Rule, Scope } from "../model/policy.js";
import type { Site } from "../model/site.js";
import { basesOf, escapeGlob, splitPattern } from "../policy/match-path.js";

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

/** Adds, for each deny or ask rule that names a path through a symlink, the same rule for where the link leads. */
export function followLinks(site: Site, rules: readonly Rule[]): Rule[] {
  const present = rules.length > MANY ? namesIn(site) : undefined;
  const mayLeadElsewhere = ({ action, pattern }: Rule): boolean => {
    if (action !== "read_file" && action !== "write_file") return false;
    const cut = pattern.indexOf("/");
    const first = cut < 0 ? pattern : pattern.slice(0, cut);
    return !present || first.includes("\\") || present.has(first.toLowerCase());
  };
  const twins = rules.filter(mayLeadElsewhere).flatMap((rule): Rule[] => {
    const twin = resolved(site, rule);
    return twin ? [{ ...rule, ...twin, except: rule.except?.map((hole) => resolved(site, hole) ?? hole) }] : [];
  });
  return rules.concat(twins);
}
