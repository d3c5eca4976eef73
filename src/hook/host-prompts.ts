// No host reports a person's answer to its prompt. A call that was put to the prompt and then ran was approved.
import { readCall } from "../analysis/call.js";
import { analyseCall } from "../analysis/tools.js";
import { decidedWith, draftOf } from "../gate/judged-call.js";
import type { Held, Keeper } from "../gate/keeper.js";
import { budgetKey, type Caller } from "../gate/situation.js";
import type { HostCall } from "../hosts/adapter.js";
import { type Draft, recordedCall } from "../ledger/entry.js";
import { recording } from "../ledger/ledger.js";
import type { ToolCall } from "../model/call.js";
import { textAt } from "../model/data.js";
import { typedIn, withoutTyped } from "../model/typed.js";
import { canonicalJson, sha256 } from "../platform/hash.js";
import type { Database, Sql } from "../store/database.js";
import { deleteRecord, getRecords, putRecord, type RecordKey } from "../store/records.js";
import { endAsking } from "../store/requests.js";

const LIFETIME_MS = 12 * 60 * 60 * 1000;

/** The entry to write if the call runs. */
interface Prompted {
  readonly subjects: readonly string[];
  readonly draft: Draft;
}

/** What stays the same from before a call to after it: a person may amend an edit, and `cd` moves the directory. */
const subjectOf = ({ tool, input }: ToolCall): string =>
  sha256(canonicalJson([tool, textAt(input, "command") ?? textAt(input, "file_path") ?? input]));

const keyOf = ({ session }: Caller, name: string): RecordKey<Prompted> => [
  "host-prompt",
  sha256(canonicalJson([session, name])),
];

const approver = ({ agent }: Caller): string => `person, in ${agent}'s own prompt`;

/** Keeps an ask that the host will prompt for. `command` is what will run in place of the call's own. */
export function noteAsk(sql: Sql, { judged, request }: Held, { call, id }: HostCall, command?: string): Promise<void> {
  const by = approver(judged.caller);
  const approved = decidedWith(judged, { approval: { by: `the ${by}`, asked: request.asked } });
  const detail = { scope: "once", person: true, asked: request.seq, asking: request.asking };
  const runs = subjectOf(command === undefined ? call : { ...call, input: { command } });
  const prompted: Prompted = {
    subjects: [runs, subjectOf(call)],
    draft: { ...draftOf(approved, by), kind: "answer", detail },
  };
  return putRecord(sql, keyOf(judged.caller, id ?? runs), prompted, LIFETIME_MS);
}

/** Keeps a prompt that is the host's own doing, such as a request to leave its sandbox. */
export async function noteOwnPrompt(
  keeper: Keeper,
  caller: Caller,
  { call, reviewed }: HostCall & { reviewed?: boolean },
): Promise<void> {
  const { site, policy } = await keeper.situation(caller);
  const parsed = readCall(call, caller.startDir).call;
  const { effects } = analyseCall(parsed, { site, policy, env: caller.env, cwd: parsed.cwd });
  const draft: Draft = {
    kind: "answer",
    by: reviewed ? `${caller.agent}'s own reviewer` : approver(caller),
    decision: "allow",
    agent: caller.agent,
    session: caller.session,
    workspace: site.root,
    call: recordedCall(withoutTyped(parsed, typedIn(effects))),
    detail: { scope: "once", person: !reviewed },
  };
  const prompted: Prompted = { subjects: [subjectOf(call)], draft };
  await putRecord(keeper.database, keyOf(caller, subjectOf(call)), prompted, LIFETIME_MS);
}

/** A refused prompt leaves no trace, so where calls have no ids, the next such call must not inherit it. */
export async function forgetPrompt(sql: Sql, caller: Caller, { call }: HostCall): Promise<void> {
  const key = keyOf(caller, subjectOf(call));
  if ((await getRecords(sql, [key]))[0]) await deleteRecord(sql, key);
}

/** After a call has run: records the approval, if it had been put to the prompt. */
export async function recordApproval(database: Database, caller: Caller, { call, id }: HostCall): Promise<void> {
  const subject = subjectOf(call);
  const keys = [id ?? subject, subject].map((name) => keyOf(caller, name));
  const found = await getRecords(database, keys);
  const index = found.findIndex((prompted) => prompted?.subjects.includes(subject));
  const [key, draft] = [keys[index], found[index]?.draft];
  if (!key || !draft) return;
  await recording(database, async (sql, append) => {
    if (!(await deleteRecord(sql, key))) return;
    if (draft.detail?.person) await deleteRecord(sql, budgetKey(caller));
    const asking = draft.detail?.asking;
    if (typeof asking === "string") await endAsking(sql, asking, { why: "approved", by: draft.by });
    await append(draft);
  });
}
