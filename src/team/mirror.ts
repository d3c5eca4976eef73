import { existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import writeFileAtomic from "write-file-atomic";
import { locateSite } from "../analysis/site.js";
import { previewOf, revisionOf } from "../daemon/cards.js";
import { DAEMON_LIMITS } from "../daemon/limits.js";
import type { Preview, TeamReport, TeamState } from "../daemon/protocol.js";
import { requestKey } from "../daemon/queue-watch.js";
import type { Keeper } from "../gate/keeper.js";
import { teamPolicyFile } from "../gate/situation.js";
import { type Membership, membershipKey } from "../gate/team.js";
import { recordedCall } from "../ledger/entry.js";
import type { ParsedCall } from "../model/call.js";
import { SallyportError } from "../model/errors.js";
import { compilePolicyText } from "../policy/load/policy-compiler.js";
import type { Sql, Transaction } from "../store/database.js";
import { addGrant, type Grant, listGrants, removeGrant } from "../store/grants.js";
import { type Outline, type Outlined, type OutlineStep, withOutlines } from "../store/outlines.js";
import { getRecord, putRecord, type RecordKey } from "../store/records.js";
import { findRequests, type Request, removeRequest } from "../store/requests.js";
import type { Link } from "./link.js";

/** What the team was last known to have from this machine, and this machine from the team. */
interface Mirrored {
  readonly sent: readonly Sent[];
  /** One of these that is no longer in the store has been used. */
  readonly onces: readonly { readonly id: string; readonly created: number; readonly fingerprint: string }[];
}

interface Sent {
  readonly fingerprint: string;
  readonly session: string;
  readonly revision: string;
}

type Raised = TeamReport["raised"][number];

export const mirroredKey: RecordKey = ["team", "mirrored"];

/** The rest of a message is left for the other lists. */
const MAX_RAISED_BYTES = 0.75 * DAEMON_LIMITS.bodyBytes;
const MAX_OUTLINE_BYTES = 2 ** 19;
const CUT = "this call is too large to send, so only its start is shown here";

const queueOf = async (sql: Sql): Promise<Outlined[]> => withOutlines(sql, await findRequests(sql));
const sentOf = (request: Outlined): Sent => ({
  fingerprint: request.fingerprint,
  session: request.session,
  revision: revisionOf([request]),
});
const isAmong = (sent: readonly Sent[], request: Outlined): boolean =>
  sent.some((each) => requestKey(each) === requestKey(request) && each.revision === revisionOf([request]));
const isCopyOf = ({ team }: Grant, { id, created }: Pick<Grant, "id" | "created">): boolean =>
  team?.id === id && team.created === created;
const copiesIn = async (sql: Sql): Promise<Grant[]> => (await listGrants(sql)).filter(({ team }) => team);

/** A request too large for any message goes as the ledger would keep it, and says so. */
const abridged = (request: Request, { effects }: Preview): Raised => ({
  ...request,
  call: recordedCall(request.call as ParsedCall),
  risk: "high",
  effects: [],
  reasons: [CUT, ...request.reasons],
  preview: { effects },
});

/** A long outline goes as one line for each step. */
const sendable = ({ steps }: Outline): readonly OutlineStep[] =>
  Buffer.byteLength(JSON.stringify(steps)) <= MAX_OUTLINE_BYTES ? steps : steps.map(({ call: _call, ...step }) => step);

/** As many requests as fit one message. */
function raisable(stateDir: string, requests: readonly Outlined[]): Raised[] {
  const raised: Raised[] = [];
  let room = MAX_RAISED_BYTES;
  for (const { outline, ...request } of requests) {
    const isFirst = !raised.some(({ proposal }) => proposal === request.proposal);
    const steps = outline && isFirst ? sendable(outline) : undefined;
    const preview = previewOf(locateSite("/", { HOME: homedir() }, stateDir), request);
    room -= Buffer.byteLength(JSON.stringify([request, preview, steps]));
    if (room < 0) return raised.length > 0 ? raised : [{ ...abridged(request, preview), steps }];
    raised.push({ ...request, preview, steps });
  }
  return raised;
}

async function reportOf(
  { database, stateDir }: Keeper,
  machine: string,
  requests: readonly Outlined[],
  { sent, onces }: Mirrored,
): Promise<TeamReport> {
  const copies = await copiesIn(database);
  const queued = new Set(requests.map(requestKey));
  const concerned = [...requests, ...sent, ...onces, ...copies];
  return {
    machine,
    raised: raisable(
      stateDir,
      requests.filter((request) => !isAmong(sent, request)),
    ),
    withdrawn: sent.filter((each) => !queued.has(requestKey(each))),
    watched: [...new Set(concerned.flatMap((each) => ("fingerprint" in each ? each.fingerprint : [])))],
    spent: onces.filter((once) => !copies.some((copy) => isCopyOf(copy, once))),
  };
}

/** A policy that this machine cannot read throws, and the last one holds. */
async function savePolicy(stateDir: string, bytes: Buffer): Promise<void> {
  const file = teamPolicyFile(stateDir);
  if (existsSync(file) && readFileSync(file).equals(bytes)) return;
  compilePolicyText(file, bytes);
  await writeFileAtomic(file, bytes, { mode: 0o600 });
}

/** Makes this machine's copies match the team's grants. A "once" is copied only once, so it cannot come back. */
async function copyGrants(sql: Transaction, grants: readonly Grant[], onces: Mirrored["onces"]): Promise<void> {
  const copies = await copiesIn(sql);
  for (const copy of copies) if (!grants.some((grant) => isCopyOf(copy, grant))) await removeGrant(sql, copy.id);
  for (const grant of grants) {
    const { id, created } = grant;
    const wasCopied = onces.some((once) => once.id === id && once.created === created);
    if (!wasCopied && !copies.some((copy) => isCopyOf(copy, grant)))
      await addGrant(sql, { ...grant, team: { id, created } });
  }
}

/** Takes off the queue what the team has answered. Returns what the team still holds. */
async function settleRequests(
  sql: Transaction,
  before: readonly Sent[],
  taken: readonly Sent[],
  report: TeamReport,
  state: TeamState,
): Promise<Sent[]> {
  const superseded = new Set([...report.withdrawn, ...taken].map(requestKey));
  const sent = [...before.filter((each) => !superseded.has(requestKey(each))), ...taken];
  const answered = sent.filter(({ fingerprint }) => !state.waiting.includes(fingerprint));
  for (const request of answered.length > 0 ? await queueOf(sql) : []) {
    if (isAmong(answered, request)) await removeRequest(sql, request.fingerprint, request.session);
  }
  return sent.filter((each) => !answered.includes(each));
}

/** One round with the team: this machine's queue goes up, and the policy, the answers and the grants come down. */
export async function mirror(keeper: Keeper, link: Link, machine: string): Promise<void> {
  const { database, stateDir } = keeper;
  const before = (await getRecord<Mirrored>(database, mirroredKey)) ?? { sent: [], onces: [] };
  const requests = await queueOf(database);
  const report = await reportOf(keeper, machine, requests, before);
  const state = await link.call("team.sync", report);
  const { policy, role, tier, grants, refused } = state;
  const raised = new Set(refused === undefined ? report.raised.map(requestKey) : []);
  const taken = requests.filter((request) => raised.has(requestKey(request))).map(sentOf);
  await savePolicy(stateDir, Buffer.from(policy, "base64"));
  await database.transaction(async (sql) => {
    await putRecord(sql, membershipKey, { url: link.credentials.url, role, tier } satisfies Membership);
    await copyGrants(sql, grants, before.onces);
    const sent = await settleRequests(sql, before.sent, taken, report, state);
    const onces = grants.flatMap((grant) =>
      grant.scope === "once" ? { id: grant.id, created: grant.created, fingerprint: grant.fingerprint } : [],
    );
    await putRecord(sql, mirroredKey, { sent, onces } satisfies Mirrored);
  });
  if (refused !== undefined) throw new SallyportError("upstream-failed", `the team's daemon refused it: ${refused}`);
}
