// Who may go without an undo point: a person's yes, or a rule that names the file.
import type { Policy, Scope } from "../model/policy.js";
import type { Site } from "../model/site.js";
import type { Finding } from "../model/verdict.js";
import { isWithin } from "../platform/paths.js";
import { basesOf, splitPattern } from "./match-path.js";

/** What a `write_file` rule spells out inside a workspace. One for the whole workspace, or a glob, names nothing. */
export function namedBy(site: Site, { action, pattern }: Scope): string[] {
  if (action !== "write_file" || !["", "**"].includes(splitPattern(pattern).glob)) return [];
  return basesOf(site, { action, pattern }).filter((base) => !site.workspaces.some((each) => isWithin(each, base)));
}

/** The paths that a call may change although undo cannot save them. */
export const givenUp = (policy: Policy, site: Site, findings: readonly Finding[]): string[] => [
  ...findings.flatMap(({ effect, withheld }) => (effect.kind === "discard" && !withheld && effect.unsaved) || []),
  ...policy.allow.flatMap((rule) => (rule.except?.length ? [] : namedBy(site, rule))),
];
