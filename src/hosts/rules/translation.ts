import { type Decision, ruleText, type Scope } from "../../model/policy.js";
import { parseScope } from "../../policy/scope.js";

/**
 * Why a rule has no counterpart. `debris` never was a rule, `needless` is what Sallyport does anyway, `wider` could
 * only be said by allowing more, and `secret` holds a password.
 */
export type Omission = "debris" | "needless" | "wider" | "secret" | "not-understood";

/**
 * What another agent's rule comes to. An allow's scopes cover no more than it did; a deny's or an ask's, no less
 * unless `note` or `lost` says so.
 */
export type Translation =
  | {
      readonly kind: "scopes";
      readonly scopes: readonly Scope[];
      /** How the scopes differ from the rule. */
      readonly note?: string;
      /** Why a part of the rule has no scope. */
      readonly lost?: string;
    }
  | { readonly kind: "omitted"; readonly omission: Omission; readonly why: string };

/** Where a rule's paths start. */
export interface Anchors {
  readonly home: string;
  /** What a single leading `/` stands for, as a file pattern: `.` for a project, `~/.claude` for a user. */
  readonly slash: string;
  /** Where a relative path starts, as a file pattern, if that is below the workspace's root. */
  readonly base?: string;
}

const joined = (texts: readonly (string | undefined)[]): string | undefined =>
  [...new Set(texts.filter(Boolean))].join("; ") || undefined;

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

export const withNote = (translation: Translation, note: string): Translation =>
  translation.kind === "scopes" ? { ...translation, note: joined([translation.note, note]) } : translation;

export const restricts = (decision: Decision): boolean => decision !== "allow";

/** One rule of another agent's, and what it comes to. */
export interface ForeignRule {
  readonly decision: Decision;
  /** As it was written. It may hold a password. */
  readonly text: string;
  readonly translation: Translation;
  /** Its own explanation, where the format has one. */
  readonly reason?: string;
  /** The rules that took precedence over it. */
  readonly except?: readonly Scope[];
}

/** What a rule with several alternatives comes to. */
export function combined(parts: readonly Translation[]): Translation {
  const kept = parts.filter((part) => part.kind === "scopes");
  const missing = parts.filter((part) => part.kind === "omitted").filter(({ omission }) => omission !== "needless");
  if (kept.length === 0) return missing[0] ?? parts[0] ?? omitted("not-understood", "it names nothing");
  const scopes = kept.flatMap((part) => part.scopes);
  const whole = translated(scopes, joined(kept.map(({ note }) => note)));
  const lost = joined([...kept.map((part) => part.lost), ...missing.map(({ why }) => why)]);
  return whole.kind === "scopes" && lost !== undefined ? { ...whole, lost } : whole;
}
