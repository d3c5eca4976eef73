import { readFileSync } from "node:fs";
import { readPolicyFile, userPolicyFile } from "../../policy/load/files.js";
import type { Sql, Transaction } from "../../store/database.js";
import { listGrants, removeGrant } from "../../store/grants.js";
import { runsIn, saveOutline } from "../../store/outlines.js";
import {
  byAsking,
  earlierRequests,
  endAsking,
  endingOf,
  listWaiting,
  putAsking,
  requestsOf,
} from "../../store/requests.js";
import type { Daemon } from "../daemon.js";
import { faultOf } from "../faults.js";
import type { Grant, TeamReport, TeamState, TokenInfo } from "../protocol.js";
import { assign, tierCapOf } from "../sessions.js";
import { localAsking, localGrant, type Member, teamAsking, teamFingerprint, teamRequest, teamStep } from "./member.js";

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
  for (const { asking, why } of withdrawn) await endAsking(sql, teamAsking(member, asking), { why });
  for (const { id, created, scope } of await grantsFor(sql, member, watched)) {
    if (scope === "once" && spent.some((used) => used.id === id && used.created === created))
      await removeGrant(sql, id);
  }
  await sql.announce();
}

/** A machine writes its own outlines, so one that would keep a waiting call off the card is not used. */
async function raise(sql: Transaction, member: Member, raised: TeamReport["raised"]): Promise<void> {
  const given = raised.map(({ steps: _steps, ...local }) => teamRequest(member, local));
  const steps = raised[0]?.steps?.map((step) => teamStep(member, step)) ?? [];
  const isShown = given.every(({ fingerprint, proposal }) => proposal && runsIn(steps, fingerprint) > 0);
  const requests = given.map((each) => ({
    ...each,
    runs: isShown ? Math.min(each.runs, runsIn(steps, each.fingerprint)) : 1,
  }));
  const [first] = requests;
  if (!first) return;
  const shown = await requestsOf(sql, first.asking);
  if (shown.length > 0) {
    // Whatever a machine sends, the requests under one id only get fewer.
    const kept = shown.filter((each) => requests.some(({ fingerprint }) => fingerprint === each.fingerprint));
    return kept.length > 0 ? putAsking(sql, kept) : endAsking(sql, first.asking, { why: "changed" });
  }
  if (await endingOf(sql, first.asking)) return;
  for (const { asking } of await earlierRequests(sql, first)) await endAsking(sql, asking, { why: "changed" });
  if (isShown) await saveOutline(sql, first.asking, steps);
  // The name starts with the token's, so another that took it first had no right to it.
  for (const session of new Set(requests.map((each) => each.session))) await assign(sql, member.name, session);
  await putAsking(sql, requests);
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
      .transaction(async (sql) => {
        for (const raised of byAsking(report.raised)) await raise(sql, member, raised);
      })
      .catch((error: unknown) => {
        refused = faultOf(error).message;
      });
  }
  // In this order, so that a request which is seen to be gone comes with its answer.
  const waiting = (await listWaiting(database)).flatMap(({ asking }) => localAsking(member, asking) ?? []);
  const grants = await grantsFor(database, member, watched);
  return { policy, name, role, tier: await tierCapOf(database, token), waiting, grants, refused };
}
