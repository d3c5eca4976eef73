import { amountsToAnything, breadthOf, leftToAsk } from "../../analysis/breadth.js";
import { HIDDEN, hidePasswords } from "../../hosts/rules/passwords.js";
import { type ForeignRule, type Omission, restricts } from "../../hosts/rules/translation.js";
import { type Decision, ruleText } from "../../model/policy.js";
import type { Site } from "../../model/site.js";
import { abridge } from "../../model/text.js";
import type { NewRule } from "../../policy/load/edit.js";
import { neededByCode } from "./breakage.js";

/** What became of one rule. It holds no password. */
export interface Account {
  readonly decision: Decision;
  readonly rule: string;
  readonly outcome: "imported" | "broad" | Omission;
  /** The rules that stand for it in the policy. */
  readonly as: readonly string[];
  /** Why an allow is broader than it looks. */
  readonly warning?: string;
  readonly runsAnything?: true;
  /** The destructive forms that the host's rule allowed, and this one does not. */
  readonly narrower?: string;
  /** A place that contained code needs, and that a deny or an ask keeps from it. */
  readonly breaks?: string;
  readonly note?: string;
  /** Why a deny or an ask, or a part of it, is neither in the policy nor enforced by Sallyport itself. */
  readonly lost?: string;
}

export interface Accounted {
  readonly account: Account;
  readonly additions: readonly NewRule[];
}

const MAX_SHOWN = 160;

/** Where one password was found, nothing after it is shown, since a second may have no label. */
function shown(text: string): string {
  const [, opening = "", inside = text, closing = ""] = /^(\w+\()(.*)(\))$/s.exec(text.trim()) ?? [];
  const hidden = hidePasswords(inside);
  const cut = hidden.indexOf(HIDDEN) + HIDDEN.length;
  const safe = hidden === inside || cut === hidden.length ? hidden : `${hidden.slice(0, cut)} …`;
  return opening + abridge(safe, MAX_SHOWN) + closing;
}

export function accountFor(
  { decision, text, translation, reason, except }: ForeignRule,
  site: Site,
  skipBroad: boolean,
): Accounted {
  const about = { decision, rule: shown(text) };
  const loss = (lost: string | undefined) => restricts(decision) && lost !== undefined && { lost };
  if (translation.kind === "omitted") {
    const { omission: outcome, why: note } = translation;
    return { account: { ...about, outcome, as: [], note, ...(outcome !== "needless" && loss(note)) }, additions: [] };
  }
  const anything = restricts(decision) ? [] : translation.scopes.filter(amountsToAnything);
  const additions = translation.scopes
    .filter((scope) => !(skipBroad && anything.includes(scope)))
    .map(
      (scope): NewRule => ({
        decision,
        scope,
        except: except?.filter(({ action }) => action === scope.action),
        reason: reason && hidePasswords(reason),
        comment: restricts(decision) ? undefined : breadthOf(site, scope),
      }),
    );
  const warning = [...new Set(additions.flatMap(({ comment }) => comment ?? []))].join("; ");
  const excepting = except && `except ${except.map(ruleText).join(", ")}, which had a higher priority`;
  const partial = translation.lost && `a part is left out, since ${translation.lost}`;
  const note = [translation.note, partial, excepting].filter(Boolean).join("; ");
  const as = additions.map(({ scope }) => ruleText(scope));
  const outcome = as.length > 0 ? "imported" : "broad";
  const narrower = restricts(decision) ? undefined : additions.map(({ scope }) => leftToAsk(scope)).find(Boolean);
  const breaks = restricts(decision) && additions.map(({ scope }) => neededByCode(site, scope)).find(Boolean);
  const flags = {
    ...(breaks && { breaks }),
    ...(warning && { warning }),
    ...(narrower && { narrower }),
    ...(anything.length > 0 && { runsAnything: true as const }),
  };
  return { account: { ...about, outcome, as, ...flags, ...(note && { note }), ...loss(translation.lost) }, additions };
}
