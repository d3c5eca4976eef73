import type { Transaction } from "../store/database.js";
import { removeGrant } from "../store/grants.js";
import { deleteRecord, getRecord, putRecord } from "../store/records.js";
import type { JudgedCall } from "./judged-call.js";
import { SESSION_LIFETIME_MS } from "./remember.js";
import { budgetKey } from "./situation.js";

/** Resets the budget for a call that a person approved, and counts any other. False where there is no room for it. */
export async function spendBudget(sql: Transaction, { budget, caller }: JudgedCall, person: boolean): Promise<boolean> {
  if (person) await deleteRecord(sql, budgetKey(caller));
  if (person || budget === undefined) return true;
  const count = (await getRecord(sql, budgetKey(caller))) ?? 0;
  if (count >= budget) return false;
  await putRecord(sql, budgetKey(caller), count + 1, SESSION_LIFETIME_MS);
  return true;
}

/** Takes what an allow rests on: a stored "once", or room in the budget. False where a parallel call took it first. */
export async function spend(sql: Transaction, judged: JudgedCall): Promise<boolean> {
  const once = judged.facts.approval?.grant;
  if (once !== undefined && !(await removeGrant(sql, once))) return false;
  return spendBudget(sql, judged, once !== undefined);
}
