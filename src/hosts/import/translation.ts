import { type Decision, ruleText, type Scope } from "../../model/policy.js";
import { parseScope } from "../../policy/scope.js";

/**
 * Why a rule has no counterpart. `debris` never was a rule, `needless` is what Sallyport does anyway, `wider` could
 * only be said by allowing more, and `secret` holds a password.
 */
export type Omission = "debris" | "needless" | "wider" | "secret" | "not-understood";

/** What another agent's rule comes to. An allow's scopes cover no more than it did; a deny's or an ask's, no less. */
export type Translation =
  | { readonly kind: "scopes"; readonly scopes: readonly Scope[]; readonly note?: string }
  | { readonly kind: "omitted"; readonly omission: Omission; readonly why: string };

/** Where a rule's paths start. */
export interface Anchors {
  readonly home: string;
  /** What a single leading `/` stands for, as a file pattern: `.` for a project, `~/.claude` for a user. */
  readonly slash: string;
}

export const omitted = (omission: Omission, why: string): Translation => ({ kind: "omitted", omission, why });

/** Each scope is read back as a policy would read it, so that none can break the file or change on the way. */
export function translated(scopes: readonly Scope[], note?: string): Translation {
  const distinct = new Map(scopes.map((scope) => [ruleText(scope), scope]));
  for (const [text, { pattern }] of distinct) {
    const read = parseScope(text);
    if ("problem" in read || read.pattern !== pattern) return omitted("not-understood", "its pattern is malformed");
  }
  return { kind: "scopes", scopes: [...distinct.values()], ...(note !== undefined && { note }) };
}

export const restricts = (decision: Decision): boolean => decision !== "allow";
