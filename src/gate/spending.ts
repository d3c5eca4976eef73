import { decide } from "../policy/decide.js";
import type { Transaction } from "../store/database.js";
import { removeGrant } from "../store/grants.js";
import { deleteRecord, getRecord, putRecord } from "../store/records.js";
import type { JudgedCall } from "./judged-call.js";
import { SESSION_LIFETIME_MS } from "./remember.js";
import { budgetKey } from "./situation.js";

/** Counts a call that passes without a person. Returns false where the budget has no room for it. */
export async function countUnasked(sql: Transaction, { policy, caller }: JudgedCall): Promise<boolean> {
  if (policy.maxConsecutiveAuto === undefined) return true;
  const count = (await getRecord<number>(sql, budgetKey(caller))) ?? 0;
  if (count >= policy.maxConsecutiveAuto) return false;
  await putRecord(sql, budgetKey(caller), count + 1, SESSION_LIFETIME_MS);
  return true;
}

/** Takes what an allow rests on. Where a parallel call took it first, the verdict is the one without it. */
export async function spend(sql: Transaction, judged: JudgedCall): Promise<JudgedCall> {
  const { once, verdict, policy, analysis, facts, caller } = judged;
  if (verdict.decision !== "allow") return judged;
  if (once) {
    if (!(await removeGrant(sql, once.id))) return spend(sql, { ...judged, once: undefined, verdict: once.otherwise });
    await deleteRecord(sql, budgetKey(caller));
    return judged;
  }
  if (await countUnasked(sql, judged)) return judged;
  const spent = { ...facts, budgetSpent: true };
  return { ...judged, facts: spent, verdict: decide(policy, analysis, spent) };
}
