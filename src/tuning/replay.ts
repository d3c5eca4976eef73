import { summarise } from "../gate/judged-call.js";
import type { Keeper } from "../gate/keeper.js";
import type { Caller, Situation } from "../gate/situation.js";
import type { Entry } from "../ledger/entry.js";
import type { LedgerFilter } from "../ledger/query.js";
import { SallyportError } from "../model/errors.js";
import type { Progress } from "../model/progress.js";
import { type Outcome, outcomeOf, type Verdict } from "../model/verdict.js";
import { sha256 } from "../platform/hash.js";
import { decide, telling } from "../policy/decide.js";
import { entriesOf, isRoutine, memoised, recalled } from "./rejudge.js";
import { Tally } from "./tally.js";

export const CHANGES = [
  "deniedNowRuns",
  "askedNowRuns",
  "nowUnconfined",
  "deniedNowAsks",
  "nowAsks",
  "nowDenied",
  "nowContained",
] as const;
export type Change = (typeof CHANGES)[number];

export interface Replay {
  calls: number;
  /** The calls that could not be judged again, by why not. */
  readonly skipped: Tally;
  readonly questions: { before: number; after: number };
  readonly changes: Readonly<Record<Change, Tally>>;
}

function changeOf(before: Outcome, after: Outcome): Change | undefined {
  if (before === after) return undefined;
  if (after === "deny") return "nowDenied";
  if (after === "ask") return before === "deny" ? "deniedNowAsks" : "nowAsks";
  if (before === "deny" || before === "ask") return before === "deny" ? "deniedNowRuns" : "askedNowRuns";
  return after === "allow" ? "nowUnconfined" : "nowContained";
}

/** What a person, a budget or a host's own rule settled is not the policy's doing, and stays unless it is now denied. */
function outcomeNow(entry: Entry, before: Outcome, judged: Outcome): Outcome {
  // Which subagents a parent may start is not among the effects.
  if (entry.by === "role" && /^(?:Agent|Task)$/.test(entry.call?.tool ?? "")) return before;
  const settledElsewhere = ["budget", "hook", "host-rule"].includes(entry.by) || isRoutine(entry);
  if (judged !== "deny" && settledElsewhere) return before;
  return judged === "ask" && entry.detail?.scope !== undefined ? before : judged;
}

/** What a rule allows is the news, and not what every tier does. */
const reasonFor = ({ decision, findings, reasons }: Verdict): string | undefined =>
  (decision === "allow" ? telling(findings).find(({ rule }) => rule)?.reason : undefined) ?? reasons[0];

/** A team's ledger puts a token's name and a colon before the path on a joined machine. */
const workspaceOf = ({ workspace }: Entry): string | undefined => workspace?.replace(/^[^/]+:/, "");

/** One workspace's broken file, or a role that is gone, must not hide what changes for the other calls. */
function whyNoPolicy(error: unknown): string {
  if (error instanceof SallyportError && error.code === "policy-invalid") return error.message;
  throw error;
}

/** Judges the ledger's recorded effects again under the caller's policy, each in its own workspace and role. */
export async function replayLedger(
  keeper: Keeper,
  caller: Caller,
  filter: LedgerFilter,
  progress?: Progress,
): Promise<Replay> {
  const changes = Object.fromEntries(CHANGES.map((change) => [change, new Tally()])) as Replay["changes"];
  const replay: Replay = { calls: 0, skipped: new Tally(), questions: { before: 0, after: 0 }, changes };
  const situations = memoised<Promise<Situation | string>>(64);
  const verdicts = memoised<{ outcome: Outcome; reason?: string }>(5000);

  for await (const entries of entriesOf(keeper.database, { ...filter, kind: "call" }, progress)) {
    for (const entry of entries) {
      const { judged, verdict, call } = entry;
      const workspace = workspaceOf(entry) ?? caller.startDir;
      const roles = [...(judged?.roles ?? []), ...(caller.roles ?? [])];
      const asItWas = judged?.standing;
      const policy = caller.policy ?? asItWas?.policy;
      if (policy === true) {
        replay.skipped.add("An application gave it a policy of its own. Name a file with --policy.");
        continue;
      }
      const { addedDirs, tierCap } = asItWas ?? {};
      const then = { startDir: workspace, roles, subagent: judged?.subagent, policy, addedDirs, tierCap, asItWas };
      const place = JSON.stringify(then);
      const situation = await situations(place, () => keeper.situation({ ...caller, ...then }).catch(whyNoPolicy));
      if (typeof situation === "string") {
        replay.skipped.add(situation);
        continue;
      }
      const inputs = recalled(entry, situation);
      if (!inputs || !verdict || !call) {
        replay.skipped.add("It had too many effects to be recorded whole.");
        continue;
      }
      const now = verdicts(sha256(place + JSON.stringify([entry.effects, judged, entry.by])), () => {
        const again = decide(situation.policy, ...inputs);
        return { outcome: outcomeOf(again), reason: reasonFor(again) };
      });
      const before = outcomeOf(verdict);
      const after = outcomeNow(entry, before, now.outcome);
      replay.calls += 1;
      replay.questions.before += Number(before === "ask");
      replay.questions.after += Number(after === "ask");
      const change = changeOf(before, after);
      if (change) changes[change].add(summarise(call, 140), now.reason);
    }
  }
  return replay;
}
