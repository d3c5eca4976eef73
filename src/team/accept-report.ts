import { readFileSync } from "node:fs";
import type { Daemon } from "../daemon/daemon.js";
import { faultOf } from "../daemon/faults.js";
import type { Grant, TeamReport, TeamState, TokenInfo } from "../daemon/protocol.js";
import { waitingKeys } from "../daemon/queue-watch.js";
import { assign, tierCapOf } from "../daemon/sessions.js";
import { readPolicyFile, userPolicyFile } from "../policy/load/files.js";
import type { Sql, Transaction } from "../store/database.js";
import { listGrants, removeGrant } from "../store/grants.js";
import { saveOutline } from "../store/outlines.js";
import { addRequest, removeRequest } from "../store/requests.js";
import { localGrant, type Member, teamFingerprint, teamName, teamRequest, teamStep } from "./member.js";

/** The daemon's `--policy`, or else its user's. It throws for a broken one, so that machines keep the last. */
async function teamPolicy({ keeper: { stateDir }, caller }: Daemon): Promise<string> {
  const file = typeof caller.policy === "string" ? caller.policy : userPolicyFile(stateDir);
  if (caller.policy === undefined && !(await readPolicyFile(file, stateDir))) return "";
  const bytes = readFileSync(file);
  await readPolicyFile(file, stateDir);
  return bytes.toString("base64");
}

async function grantsFor(sql: Sql, member: Member, watched: ReadonlyMap<string, string>): Promise<Grant[]> {
  return (await listGrants(sql)).flatMap((grant) => localGrant(member, grant, watched) ?? []);
}

async function retire(
  sql: Transaction,
  member: Member,
  { withdrawn, spent }: TeamReport,
  watched: ReadonlyMap<string, string>,
): Promise<void> {
  for (const { fingerprint, session } of withdrawn) {
    await removeRequest(sql, teamFingerprint(member, fingerprint), teamName(member, session));
  }
  for (const { id, created, scope } of await grantsFor(sql, member, watched)) {
    if (scope === "once" && spent.some((used) => used.id === id && used.created === created))
      await removeGrant(sql, id);
  }
  await sql.announce();
}

async function raise(sql: Transaction, member: Member, { raised }: TeamReport): Promise<void> {
  for (const { steps, ...local } of raised) {
    const request = teamRequest(member, local);
    const outlined = steps?.map((step) => teamStep(member, step));
    if (outlined && request.proposal) await saveOutline(sql, request.proposal, outlined);
    // The name starts with the token's, so another that took it first had no right to it.
    await assign(sql, member.name, request.session);
    await addRequest(sql, request);
  }
  await sql.announce();
}

/** Takes in what has happened on a machine, and tells it how things stand. Sending one report twice does no harm. */
export async function acceptReport(daemon: Daemon, token: TokenInfo, report: TeamReport): Promise<TeamState> {
  const { database } = daemon.keeper;
  const { name, role } = token;
  const member = { name, machine: report.machine };
  const watched = new Map(report.watched.map((local) => [teamFingerprint(member, local), local]));
  const policy = await teamPolicy(daemon);
  if (report.withdrawn.length + report.spent.length > 0) {
    await database.transaction((sql) => retire(sql, member, report, watched));
  }
  let refused: string | undefined;
  if (report.raised.length > 0) {
    await database
      .transaction((sql) => raise(sql, member, report))
      .catch((error: unknown) => {
        refused = faultOf(error).message;
      });
  }
  // In this order, so that a request which is seen to be gone comes with its answer.
  const waiting = (await waitingKeys(database)).flatMap(({ fingerprint }) => watched.get(fingerprint) ?? []);
  const grants = await grantsFor(database, member, watched);
  return { policy, name, role, tier: await tierCapOf(database, token), waiting, grants, refused };
}
