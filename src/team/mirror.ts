import { existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import writeFileAtomic from "write-file-atomic";
import { locateSite } from "../analysis/site.js";
import { previewOf, revisionOf } from "../daemon/cards.js";
import { DAEMON_LIMITS } from "../daemon/limits.js";
import type { TeamReport, TeamState } from "../daemon/protocol.js";
import type { Keeper } from "../gate/keeper.js";
import { teamPolicyFile } from "../gate/situation.js";
import { recordedCall } from "../ledger/entry.js";
import type { ParsedCall } from "../model/call.js";
import { SallyportError } from "../model/errors.js";
import { textAt } from "../platform/files.js";
import { compilePolicyText } from "../policy/load/policy-compiler.js";
import type { Sql, Transaction } from "../store/database.js";
import { addGrant, type Grant, listGrants, removeGrant } from "../store/grants.js";
import { type Membership, membershipFile, membershipKey } from "../store/membership.js";
import { type Outline, outlineOf } from "../store/outlines.js";
import { getRecord, putRecord, type RecordKey } from "../store/records.js";
import { byAsking, endAsking, endingOf, findRequests, type Request } from "../store/requests.js";
import type { Link } from "./link.js";

/** What the team was last known to have from this machine, and this machine from the team. */
interface Mirrored {
  readonly askings?: readonly Sent[];
  /** One of these that is no longer in the store has been used. */
  readonly onces: readonly { readonly id: string; readonly created: number; readonly fingerprint: string }[];
}

interface Sent {
  readonly asking: string;
  readonly fingerprints: readonly string[];
  readonly revision: string;
}

type Asking = readonly [Request, ...Request[]];
type Raised = TeamReport["raised"][number];

export const mirroredKey: RecordKey<Mirrored> = ["team", "mirrored"];

/** The rest of a message is left for the other lists. */
const MAX_RAISED_BYTES = 0.75 * DAEMON_LIMITS.bodyBytes;
const MAX_OUTLINE_BYTES = 2 ** 19;
const CUT = "this call is too large to send, so only its start is shown here";

const sentOf = (requests: Asking): Sent => ({
  asking: requests[0].asking,
  fingerprints: requests.map(({ fingerprint }) => fingerprint),
  revision: revisionOf(requests),
});
const isCopyOf = ({ team }: Grant, { id, created }: Pick<Grant, "id" | "created">): boolean =>
  team?.id === id && team.created === created;
const copiesIn = async (sql: Sql): Promise<Grant[]> => (await listGrants(sql)).filter(({ team }) => team);

/** A request too large for any message goes as the ledger would keep it, and says so. */
const abridged = (request: Raised): Raised => ({
  ...request,
  call: recordedCall(request.call as ParsedCall),
  risk: "high",
  effects: [],
  reasons: [CUT, ...request.reasons],
  preview: { effects: request.preview.effects },
});

const bytesOf = (value: unknown): number => Buffer.byteLength(JSON.stringify(value));

/** A long outline goes as one line for each step. */
const sendable = (steps: Outline): Outline =>
  bytesOf(steps) <= MAX_OUTLINE_BYTES ? steps : steps.map(({ call: _call, ...step }) => step);

/** As many whole askings as fit one message. */
async function raisable({ database, stateDir }: Keeper, askings: readonly Asking[]): Promise<Raised[]> {
  const raised: Raised[] = [];
  let room = MAX_RAISED_BYTES;
  for (const requests of askings) {
    const outline = await outlineOf(database, requests[0].asking);
    const site = locateSite("/", { HOME: homedir() }, stateDir);
    const whole = requests.map((request, index): Raised => {
      const steps = outline && index === 0 ? sendable(outline) : undefined;
      return { ...request, tagged: undefined, preview: previewOf(site, request), steps };
    });
    room -= bytesOf(whole);
    if (room < 0 && raised.length > 0) return raised;
    const share = MAX_RAISED_BYTES / whole.length;
    if (room < 0) return whole.map((each) => (bytesOf(each) > share ? abridged(each) : each));
    raised.push(...whole);
  }
  return raised;
}

async function reportOf(
  keeper: Keeper,
  machine: string,
  queue: readonly Asking[],
  { askings: sent = [], onces }: Mirrored,
): Promise<TeamReport> {
  const copies = await copiesIn(keeper.database);
  const now = queue.map(sentOf);
  const isSent = ({ asking, revision }: Sent): boolean =>
    sent.some((each) => each.asking === asking && each.revision === revision);
  const withdrawn: TeamReport["withdrawn"][number][] = [];
  for (const { asking } of sent.filter((each) => !now.some(({ asking }) => asking === each.asking))) {
    withdrawn.push({ asking, why: (await endingOf(keeper.database, asking))?.why ?? "cancelled" });
  }
  const answered = [...onces, ...copies].flatMap((each) => ("fingerprint" in each ? each.fingerprint : []));
  return {
    machine,
    raised: await raisable(
      keeper,
      queue.filter((requests) => !isSent(sentOf(requests))),
    ),
    withdrawn,
    watched: [...new Set([...[...now, ...sent].flatMap(({ fingerprints }) => fingerprints), ...answered])],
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

async function saveMembership(stateDir: string, membership: Membership): Promise<void> {
  const text = JSON.stringify(membership);
  if (textAt(membershipFile(stateDir)) !== text) await writeFileAtomic(membershipFile(stateDir), text, { mode: 0o600 });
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
async function settleAskings(sql: Transaction, sent: readonly Sent[], state: TeamState): Promise<Sent[]> {
  const latest = [...new Map(sent.map((each) => [each.asking, each])).values()];
  for (const { asking } of latest) {
    if (!state.waiting.includes(asking)) await endAsking(sql, asking, { why: "moot" });
  }
  return latest.filter(({ asking }) => state.waiting.includes(asking));
}

/** One round with the team: this machine's queue goes up, and the policy, the answers and the grants come down. */
export async function mirror(keeper: Keeper, link: Link, machine: string): Promise<void> {
  const { database, stateDir } = keeper;
  const before = (await getRecord(database, mirroredKey)) ?? { onces: [] };
  const queue = byAsking(await findRequests(database));
  const report = await reportOf(keeper, machine, queue, before);
  const state = await link.call("team.sync", report);
  const { policy, role, tier, grants, refused } = state;
  const raised = new Set(refused === undefined ? report.raised.map(({ asking }) => asking) : []);
  const taken = queue.map(sentOf).filter(({ asking }) => raised.has(asking));
  await savePolicy(stateDir, Buffer.from(policy, "base64"));
  const membership = { url: link.credentials.url, role, tier };
  await saveMembership(stateDir, membership);
  await database.transaction(async (sql) => {
    await putRecord(sql, membershipKey, membership);
    await copyGrants(sql, grants, before.onces);
    const askings = await settleAskings(sql, [...(before.askings ?? []), ...taken], state);
    const onces = grants.flatMap((grant) =>
      grant.scope === "once" ? { id: grant.id, created: grant.created, fingerprint: grant.fingerprint } : [],
    );
    await putRecord(sql, mirroredKey, { askings, onces });
  });
  if (refused !== undefined) throw new SallyportError("upstream-failed", `the team's daemon refused it: ${refused}`);
}
