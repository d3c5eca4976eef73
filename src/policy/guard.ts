import type { Policy, Rule } from "../model/policy.js";
import type { Site } from "../model/site.js";
import { coversPath, meetsPath } from "./match-path.js";
import { liesIn } from "./places.js";
import { isProtected } from "./protected.js";
import { isSecret } from "./secrets.js";

/** Whether a deny or ask rule holds for this file, its exceptions considered. */
export const restricts = (site: Site, rule: Rule, path: string): boolean =>
  meetsPath(site, rule, path) && !rule.except?.some((hole) => coversPath(site, hole, path, false));

/** Tells a survey which files need an effect of their own: the secret, the protected, and those that a rule restricts. */
export function guardOf(policy: Policy, site: Site, access: "read" | "write"): (path: string) => boolean {
  const action = access === "read" ? "read_file" : "write_file";
  const rules = [...policy.deny, ...policy.ask].filter((rule) => rule.action === action);
  return (path) =>
    isSecret(site, path) ||
    liesIn(site, path, site.stateDir) ||
    (access === "write" && isProtected(site, path)) ||
    rules.some((rule) => restricts(site, rule, path));
}
