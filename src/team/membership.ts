import { rmSync } from "node:fs";
import { join } from "node:path";
import { lock } from "proper-lockfile";
import { COURIER_STALE_MS } from "../gate/channels/courier.js";
import type { Keeper } from "../gate/keeper.js";
import { teamPolicyFile } from "../gate/situation.js";
import { appendEntry, headOf } from "../ledger/ledger.js";
import { messageOf, SallyportError, usage } from "../model/errors.js";
import { randomId } from "../platform/hash.js";
import { listGrants, removeGrant } from "../store/grants.js";
import { absenceKey, membershipFile, membershipKey } from "../store/membership.js";
import { deleteRecord, getRecord, putRecord, type RecordKey } from "../store/records.js";
import { endAsking, listWaiting } from "../store/requests.js";
import { type Credentials, readCredentials, removeCredentials, writeCredentials } from "./credentials.js";
import { forwardBatch, forwardedKey, undelivered } from "./forward.js";
import { type Link, openLink } from "./link.js";
import { mirror, mirroredKey } from "./mirror.js";

/** Kept with the ledger, so that a new ledger is never taken for a repeat of an old one. */
const machineKey: RecordKey<string> = ["team", "machine"];

const notJoined = (): SallyportError => usage('This machine is not joined to a team. "sallyport join URL" joins one.');

/** Two rounds at once could copy a "once" twice, or bring the policy back after leaving. */
export async function exclusively<Result>(stateDir: string, work: () => Promise<Result>): Promise<Result> {
  const retries = { retries: 600, factor: 1, minTimeout: 100 };
  const release = await lock(join(stateDir, "team"), { realpath: false, stale: COURIER_STALE_MS, retries });
  return work().finally(release);
}

async function nameMachine({ database }: Keeper): Promise<string> {
  const machine = randomId(16);
  await database.transaction((sql) => putRecord(sql, machineKey, machine));
  return machine;
}

/** Mirrors the queue and forwards the ledger. Entries go even where the mirroring fails. */
export async function exchange(keeper: Keeper, link: Link, maxBatches = Infinity): Promise<void> {
  const machine = (await getRecord(keeper.database, machineKey)) ?? (await nameMachine(keeper));
  await mirror(keeper, link, machine).finally(async () => {
    let batches = 0;
    while (batches < maxBatches && link.isOpen() && (await forwardBatch(keeper.database, link, machine))) batches += 1;
  });
}

async function withLink<Result>(credentials: Credentials, work: (link: Link) => Promise<Result>): Promise<Result> {
  const link = await openLink(credentials);
  return work(link).finally(link.close);
}

/** Runs `work` as the only one that talks to the team, on a machine that is joined. */
function asMember<Result>({ stateDir }: Keeper, work: (credentials: Credentials) => Promise<Result>): Promise<Result> {
  return exclusively(stateDir, async () => {
    const credentials = readCredentials(stateDir);
    if (!credentials) throw notJoined();
    return work(credentials);
  });
}

const deliver = (keeper: Keeper, credentials: Credentials): Promise<void> =>
  withLink(credentials, (link) => exchange(keeper, link));

/** Takes this machine's questions back from the team, if it can be reached. Otherwise they lapse there. */
async function withdrawQuestions(keeper: Keeper, credentials: Credentials): Promise<void> {
  await keeper.database.transaction(async (sql) => {
    for (const { asking } of await listWaiting(sql)) await endAsking(sql, asking, { why: "cancelled" });
  });
  await deliver(keeper, credentials).catch(() => undefined);
}

/** Brings the machine up to date now. Returns the team's URL. */
export const syncNow = (keeper: Keeper): Promise<string> =>
  asMember(keeper, (credentials) => deliver(keeper, credentials).then(() => credentials.url));

/** Joins a team, or takes a new token for the same one. Entries from before stay here. Returns the token's name. */
export function joinTeam(keeper: Keeper, credentials: Credentials, by: string): Promise<string> {
  const { database, stateDir } = keeper;
  const { url } = credentials;
  async function enrol(link: Link): Promise<string> {
    const { name, kind } = await link.call("auth.whoami", {});
    if (kind !== "agent") throw usage("That is an operator's token. A machine joins with an agent's.");
    const earlier = readCredentials(stateDir);
    // The team keeps questions under the token's name, so the new token could not take them back.
    if (earlier) await withdrawQuestions(keeper, earlier);
    await database.transaction(async (sql) => {
      if (await getRecord(sql, membershipKey)) return;
      await deleteRecord(sql, machineKey);
      await putRecord(sql, forwardedKey, (await headOf(sql)).seq);
    });
    await exchange(keeper, link);
    await writeCredentials(stateDir, credentials);
    await appendEntry(database, { kind: "trust", by, detail: { act: "join", url } });
    return name;
  }
  return exclusively(stateDir, async () => {
    const joined = readCredentials(stateDir)?.url ?? url;
    if (joined !== url) throw usage(`This machine is joined to ${joined}. Run "sallyport leave" first.`);
    return withLink(credentials, enrol);
  });
}

async function forgetTeam({ database, stateDir }: Keeper): Promise<void> {
  // First, or another process would restore the membership from it.
  removeCredentials(stateDir);
  await database.transaction(async (sql) => {
    for (const { id, team } of await listGrants(sql)) if (team) await removeGrant(sql, id);
    for (const key of [membershipKey, machineKey, forwardedKey, mirroredKey, absenceKey]) await deleteRecord(sql, key);
  });
  for (const file of [teamPolicyFile, membershipFile]) rmSync(file(stateDir), { force: true });
}

/** Delivers what is left, and leaves. Unless it is forced, it stays where entries would be lost to the team. */
export function leaveTeam(keeper: Keeper, by: string, { force }: { readonly force?: boolean }): Promise<string> {
  const { database } = keeper;
  return asMember(keeper, async (credentials) => {
    await deliver(keeper, credentials).catch(async (error: unknown) => {
      const count = await undelivered(database);
      if (force || count === 0) return;
      const advice = "Try again later, or leave without them with --force.";
      throw new SallyportError("upstream-failed", `${count} entries are not delivered: ${messageOf(error)}. ${advice}`);
    });
    await appendEntry(database, { kind: "trust", by, detail: { act: "leave", url: credentials.url } });
    await withdrawQuestions(keeper, credentials);
    await forgetTeam(keeper);
    return credentials.url;
  });
}
