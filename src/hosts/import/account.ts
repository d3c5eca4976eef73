import { type Decision, ruleText } from "../../model/policy.js";
import { abridge } from "../../model/text.js";
import type { NewRule } from "../../policy/edit.js";
import { type Breadth, breadthOf } from "./breadth.js";
import { HIDDEN, hidePasswords } from "./passwords.js";
import { type ForeignRule, type Omission, restricts } from "./translation.js";

/** What became of one rule. It holds no password. */
export interface Account {
  readonly decision: Decision;
  readonly rule: string;
  readonly outcome: "imported" | "broad" | Omission;
  /** The rules that stand for it in the policy. */
  readonly as: readonly string[];
  readonly breadth?: Breadth;
  readonly note?: string;
}

export interface Accounted {
  readonly account: Account;
  readonly additions: readonly NewRule[];
}

const MAX_SHOWN = 160;

export const BREADTH_NOTES: Readonly<Record<Breadth, string>> = {
  "runs-anything": 'this amounts to "run anything"',
  sweeping: "this is sweeping: it can reach any host or service, or the whole machine",
};

/** Where one password was found, nothing after it is shown, since a second may have no label. */
function shown(text: string): string {
  const [, opening = "", inside = text, closing = ""] = /^(\w+\()(.*)(\))$/s.exec(text.trim()) ?? [];
  const hidden = hidePasswords(inside);
  const cut = hidden.indexOf(HIDDEN) + HIDDEN.length;
  const safe = hidden === inside || cut === hidden.length ? hidden : `${hidden.slice(0, cut)} …`;
  return opening + abridge(safe, MAX_SHOWN) + closing;
}

/** A deny or an ask that has no counterpart, and that Sallyport does not enforce by itself. */
export const isLost = ({ decision, outcome }: Account): boolean =>
  restricts(decision) && outcome !== "imported" && outcome !== "needless";

export function accountFor(
  { decision, text, translation, reason, except }: ForeignRule,
  skipBroad: boolean,
): Accounted {
  const about = { decision, rule: shown(text) };
  if (translation.kind === "omitted")
    return { account: { ...about, outcome: translation.omission, as: [], note: translation.why }, additions: [] };
  const breadths = restricts(decision) ? [] : translation.scopes.map(breadthOf);
  const breadth = breadths.includes("runs-anything") ? "runs-anything" : breadths.find(Boolean);
  const additions = translation.scopes.flatMap((scope, index): NewRule[] => {
    const own = breadths[index];
    if (skipBroad && own === "runs-anything") return [];
    const holes = except?.filter(({ action }) => action === scope.action);
    return [
      { decision, scope, except: holes, reason: reason && hidePasswords(reason), comment: own && BREADTH_NOTES[own] },
    ];
  });
  const excepting = except && `except ${except.map(ruleText).join(", ")}, which had a higher priority`;
  const note = [translation.note, excepting].filter(Boolean).join("; ");
  const as = additions.map(({ scope }) => ruleText(scope));
  const outcome = as.length > 0 ? "imported" : "broad";
  return { account: { ...about, outcome, as, ...(breadth && { breadth }), ...(note && { note }) }, additions };
}
