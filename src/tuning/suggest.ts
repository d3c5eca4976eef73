import { basename } from "node:path";
import { breadthOf, breadthOfAnswers } from "../analysis/breadth.js";
import { policyWithGrants } from "../gate/judge.js";
import { summarise } from "../gate/judged-call.js";
import type { Situation } from "../gate/situation.js";
import type { Entry } from "../ledger/entry.js";
import type { LedgerFilter } from "../ledger/query.js";
import type { Effect, ReadEffect } from "../model/effect.js";
import { isDestructive } from "../model/effect.js";
import { type Policy, ruleText, type Scope } from "../model/policy.js";
import type { Progress } from "../model/progress.js";
import type { Finding } from "../model/verdict.js";
import { decide } from "../policy/decide.js";
import { covers } from "../policy/match.js";
import { remedyFor } from "../policy/remedy.js";
import { isEnvFileName } from "../policy/secrets.js";
import type { Sql } from "../store/database.js";
import { entriesOf, recalled } from "./rejudge.js";
import { rulesWithheld } from "./withheld.js";

export interface Suggestion {
  readonly scope: Scope;
  /** How many questions it would have saved, given the suggestions before it. */
  readonly count: number;
  /** How many of those were instead commands that failed in the sandbox. */
  readonly failures: number;
  readonly examples: readonly string[];
}

/** Questions that the same rules would have answered. */
interface Group {
  readonly scopes: readonly Scope[];
  readonly examples: Set<string>;
  count: number;
  failures: number;
}

const MAX_GROUPS = 20_000;
const MAX_EXAMPLES = 3;

/** Where code was given a file by `--with read_file`, `use_file` would have done. */
function withoutShowing(entry: Entry): Entry {
  const { effects = [], call } = entry;
  const isForCode =
    effects.some(({ kind }) => kind === "run") && /--with\W+read_file/.test(JSON.stringify(call?.input));
  if (!isForCode) return entry;
  const isAsked = (effect: Effect): effect is ReadEffect =>
    effect.kind === "read" && !effect.command && isEnvFileName(basename(effect.path));
  return { ...entry, effects: effects.map((effect) => (isAsked(effect) ? { ...effect, kind: "use" } : effect)) };
}

/** The rules that would have spared one question, where every one of them is safe to offer. */
function rulesFor(entry: Entry, policy: Policy, situation: Situation): readonly Scope[] | undefined {
  const inputs = recalled(withoutShowing(entry), situation);
  const verdict = inputs && decide(policy, ...inputs);
  // What needs a person is a secret, a protected file, an ask rule, or something unread.
  // Of those, only the rules that keep a secret from the model are offered.
  const showsNothing = ({ effect, required, decision }: Finding): boolean =>
    decision === "allow" || required !== "person" || effect.kind === "use" || effect.kind === "send-secret";
  if (!inputs || verdict?.decision !== "ask" || !verdict.findings.every(showsNothing)) return undefined;
  if (inputs[0].effects.some(isDestructive)) return undefined;
  const usual = breadthOfAnswers(situation.site);
  const isTooBroad = (scope: Scope): boolean =>
    usual.isTooBroad(scope) ||
    /\[redacted\]|… |^sudo |^\w+ as-root /.test(scope.pattern) ||
    breadthOf(situation.site, scope) !== undefined;
  const { scopes, complete } = remedyFor(policy, ...inputs, verdict, { ...usual, isTooBroad });
  return complete && scopes.length > 0 ? scopes : undefined;
}

/** The effects of every call that a person refused, whatever its age or workspace, a page at a time. */
async function* refusedEffects(sql: Sql): AsyncGenerator<Effect[]> {
  // A call that was not on the queue is rejected by its fingerprint alone, so its effects are in another entry.
  const unexplained = new Set<string | undefined>();
  for await (const entries of entriesOf(sql, { decision: "deny" })) {
    const refusals = entries.filter(({ kind, by, detail }) =>
      kind === "answer" ? detail?.person : by === "rejection",
    );
    for (const { effects, fingerprint } of refusals) if (!effects) unexplained.add(fingerprint);
    yield refusals.flatMap(({ effects = [] }) => effects);
  }
  if (unexplained.size === 0) return;
  for await (const entries of entriesOf(sql, { kind: "call" })) {
    yield entries.flatMap(({ fingerprint, effects = [] }) => (unexplained.has(fingerprint) ? effects : []));
  }
}

/** Takes, again and again, the group whose missing rules save the most questions each. */
function choose(groups: readonly Group[], limit: number, minCount: number): Suggestion[] {
  const chosen = new Map<string, Suggestion>();
  while (chosen.size < limit) {
    const offers = new Map<string, Group>();
    for (const { scopes, examples, count, failures } of groups) {
      const missing = scopes.filter((scope) => !chosen.has(ruleText(scope)));
      if (missing.length === 0 || chosen.size + missing.length > limit) continue;
      const key = missing.map(ruleText).sort().join("\n");
      const offer = offers.get(key) ?? { scopes: missing, examples: new Set(), count: 0, failures: 0 };
      offers.set(key, {
        scopes: missing,
        count: offer.count + count,
        failures: offer.failures + failures,
        examples: new Set([...offer.examples, ...examples].slice(0, MAX_EXAMPLES)),
      });
    }
    const [best] = [...offers.values()]
      .filter(({ count }) => count >= minCount)
      .sort((a, b) => b.count / b.scopes.length - a.count / a.scopes.length);
    if (!best) break;
    for (const scope of best.scopes)
      chosen.set(ruleText(scope), { scope, count: best.count, failures: best.failures, examples: [...best.examples] });
  }
  return [...chosen.values()];
}

/** The few narrow allow rules that would have saved the most of this repository's questions and failed commands. */
export async function suggestRules(
  sql: Sql,
  situation: Situation,
  { limit, minCount, ...filter }: LedgerFilter & { readonly limit: number; readonly minCount: number },
  progress?: Progress,
): Promise<Suggestion[]> {
  const { site } = situation;
  const policy = await policyWithGrants(sql, situation);
  const groups = new Map<string, Group>();
  function count({ kind, call }: Entry, scopes: readonly Scope[] | undefined): void {
    const key = scopes?.map(ruleText).sort().join("\n") ?? "";
    if (!scopes || !call || (!groups.has(key) && groups.size >= MAX_GROUPS)) return;
    const group = groups.get(key) ?? { scopes, examples: new Set(), count: 0, failures: 0 };
    group.count += 1;
    group.failures += Number(kind === "outcome");
    if (group.examples.size < MAX_EXAMPLES) group.examples.add(summarise(call, 120));
    groups.set(key, group);
  }
  const isHere = ({ workspace = "" }: Entry): boolean => site.checkouts.includes(workspace);
  for await (const entries of entriesOf(sql, { ...filter, kind: "call", decision: "ask" }, progress))
    for (const entry of entries.filter(isHere)) count(entry, rulesFor(entry, policy, situation));
  for await (const entries of entriesOf(sql, { ...filter, kind: "outcome", text: "withheld" }))
    for (const entry of entries.filter(isHere))
      for (const scopes of rulesWithheld(entry, policy, site)) count(entry, scopes);

  for await (const refused of refusedEffects(sql)) {
    for (const [key, { scopes }] of refused.length > 0 ? groups : []) {
      if (scopes.some((scope) => refused.some((effect) => covers(site, { ...scope, source: "" }, effect))))
        groups.delete(key);
    }
  }
  return choose([...groups.values()], limit, minCount);
}
