import { fingerprintOf, readCall } from "../analysis/call.js";
import type { AnalysisContext } from "../analysis/context.js";
import { distinct } from "../analysis/distinct.js";
import { withContents } from "../analysis/files/secret-files.js";
import { mayAimAtOwn, withOwnTargets } from "../analysis/own-targets.js";
import { analyseCall, isBookkeeping, refusal } from "../analysis/tools.js";
import type { ParsedCall, ToolCall } from "../model/call.js";
import type { Analysis, Effect } from "../model/effect.js";
import { isDestructive } from "../model/effect.js";
import { remembered } from "../model/memory.js";
import type { Policy, Rule } from "../model/policy.js";
import { joinRules } from "../model/policy.js";
import type { Opinion, Verdict } from "../model/verdict.js";
import { within } from "../platform/deadline.js";
import { awaitsFetch } from "../policy/confinement.js";
import { decide, type Facts, isShownIn } from "../policy/decide.js";
import { sandboxSupport } from "../sandbox/support.js";
import type { Sql } from "../store/database.js";
import { grantedRules, grantsForCall, listGrants } from "../store/grants.js";
import { type Claim, oncesAmong, rejectionAmong } from "./claim.js";
import { decidedWith, type JudgedCall } from "./judged-call.js";
import { type Adviser, byParentRole } from "./opinions.js";
import type { Situation } from "./situation.js";

/** Says what a call would do, in place of `analyseCall`: for a tool that declares its own effects. */
export type Analyser = (call: ParsedCall, context: AnalysisContext) => Analysis | Promise<Analysis>;

const withGrants = new WeakMap<Situation, Promise<Policy>>();

export function policyWithGrants(sql: Sql, situation: Situation): Promise<Policy> {
  const { policy, site, caller, joined } = situation;
  return remembered(withGrants, situation, async () => ({
    ...policy,
    allow: joinRules([policy.allow, await grantedRules(sql, site.repository, caller.session, joined)]),
  }));
}

/** For judging many calls at one moment: reads every approval and rejection now, rather than for each call. */
export const withAnswers = async (sql: Sql, situation: Situation): Promise<Situation> => ({
  ...situation,
  answers: (await listGrants(sql)).filter((grant) => "fingerprint" in grant),
});

/** Only a shell call can be put in a sandbox, and the machine is probed only for one that might be. */
async function sandboxFacts(
  { caller, site }: Situation,
  { script, effects }: Analysis,
): Promise<Pick<Facts, "sandbox" | "sandboxAdvice">> {
  if (script === undefined) return { sandbox: "none" };
  if (caller.sandbox) return { sandbox: caller.sandbox };
  const mightBe = (effect: Effect): boolean =>
    ["run", "unknown", "secret"].includes(effect.kind) ||
    awaitsFetch(effect) ||
    "passing" in effect ||
    ("holds" in effect && effect.holds === "token") ||
    ("tree" in effect && effect.tree === "unsurveyed");
  if (!effects.some(mightBe)) return { sandbox: "none" };
  const support = await sandboxSupport(site.stateDir, caller.env);
  return support.available ? { sandbox: "own" } : { sandbox: "none", sandboxAdvice: support.advice };
}

async function knowingOwn(situation: Situation, plain: Analysis, context: AnalysisContext): Promise<Analysis> {
  if (!["linux", "darwin"].includes(situation.site.platform)) return plain;
  const { ownedIn } = await import("../sandbox/servers.js");
  const analysis = withOwnTargets(plain, context, await ownedIn(situation.site));
  return (await sandboxFacts(situation, analysis)).sandbox === "own" ? analysis : plain;
}

/**
 * Grants change a verdict only by answering a question, or by letting code out of the sandbox or something into it.
 * One that opens a port also makes a wipe ask.
 */
const mayChange = ({ findings }: Verdict, granted: readonly Rule[]): boolean =>
  granted.length > 0 &&
  (findings.some(({ decision, withheld, effect }) => decision === "ask" || withheld || isDestructive(effect)) ||
    granted.some(({ action }) => action === "unconfined"));

/** A host's own bookkeeping does not count against the budget. */
const isRoutine = ({ tool }: ParsedCall, { effects }: Analysis): boolean =>
  isBookkeeping(tool) && effects.every((effect) => effect.kind === "tool" && effect.tier === "read-only");

async function opinionsOn(judged: JudgedCall, advisers: readonly Adviser[]): Promise<Opinion[]> {
  const opinions: Opinion[] = [];
  for (const adviser of [byParentRole, ...advisers]) {
    const opinion = await adviser(judged);
    if (opinion) opinions.push(opinion);
  }
  return opinions;
}

/** Gathers the facts about one call and hands them to `decide`. It writes nothing. */
export async function judge(
  sql: Sql,
  situation: Situation,
  given: ToolCall,
  analyse: Analyser = analyseCall,
  { advisers = [], claim = {} }: { readonly advisers?: readonly Adviser[]; readonly claim?: Claim } = {},
): Promise<JudgedCall> {
  const { caller, site, unasked, joined } = situation;
  const { call, problem } = readCall(given, caller.startDir);
  const context = { site, policy: situation.policy, env: caller.env, cwd: call.cwd };
  const found = problem === undefined ? await within(caller.deadline, () => analyse(call, context)) : refusal(problem);
  const plain = { ...found, effects: withContents(distinct(found.effects), site, caller.env) };
  const analysis = mayAimAtOwn(site, plain) ? await knowingOwn(situation, plain, context) : plain;
  const fingerprint = fingerprintOf(call);
  const answers =
    situation.answers?.filter((grant) => grant.fingerprint === fingerprint) ?? (await grantsForCall(sql, fingerprint));
  const rejection = rejectionAmong(answers, { session: caller.session, list: claim.list });
  const budget = isRoutine(call, analysis) ? undefined : situation.policy.maxConsecutiveAuto;
  const { sandbox, sandboxAdvice } = await sandboxFacts(situation, analysis);
  const facts: Facts = {
    site,
    fingerprint,
    sandbox,
    sandboxAdvice,
    rejected: rejection !== undefined,
    budgetSpent: unasked >= (budget ?? Infinity),
    joined,
    hostReviews: caller.hostReviews,
  };

  let { policy } = situation;
  let verdict = within(caller.deadline, () => decide(policy, analysis, facts));
  // Grants can only answer a question or widen a sandbox, so most calls never load them.
  if (verdict.confinement.kind !== "none" || verdict.findings.some(({ decision }) => decision === "ask")) {
    policy = await policyWithGrants(sql, situation);
    if (mayChange(verdict, policy.allow.slice(situation.policy.allow.length)))
      verdict = within(caller.deadline, () => decide(policy, analysis, facts));
  }
  const { env } = caller;
  const judged = {
    call,
    analysis,
    verdict,
    policy,
    site,
    env,
    caller,
    facts,
    budget,
    setTier: situation.setTier,
    feedback: rejection?.note,
  };
  if (verdict.decision === "deny") return judged;

  const opinions = await opinionsOn(judged, advisers);
  const onces = await oncesAmong(sql, answers, caller, claim);
  const once = onces.find((each) => (each.team || !joined) && isShownIn(each, verdict));
  const approval = once && { by: once.by, asked: once.asked, grant: once.id, team: once.team !== undefined };
  return approval || opinions.length > 0 ? decidedWith(judged, { opinions, approval }) : judged;
}
