import { locateSite } from "../../analysis/site.js";
import { entryWithHash } from "../../ledger/outcomes.js";
import { distinctCauses } from "../../model/withheld.js";
import { listServers } from "../../sandbox/servers.js";
import type { Daemon } from "../daemon.js";
import type { Catalog } from "../history/catalog.js";
import type { Patience } from "../history/reading.js";
import { matching, withFate } from "../history/search.js";
import type { HistoryRow, ServerRow, SessionName, Step, Timeline } from "../protocol.js";
import { machineOf } from "../team/member.js";

/** A call's row takes in its answer and its outcomes. `rows` are newest first, so those come before it. */
function stepsOf(rows: readonly HistoryRow[]): Step[] {
  const entries = rows.map(({ entry }) => entry);
  const outcomes = entries.filter(({ kind }) => kind === "outcome");
  const answers = new Map<string | undefined, string[]>();
  return rows.flatMap((row): Step[] => {
    const { kind, fingerprint, hash } = row.entry;
    if (kind === "answer" && fingerprint) answers.set(fingerprint, [...(answers.get(fingerprint) ?? []), hash]);
    if (kind === "outcome" || (kind === "answer" && fingerprint)) return [];
    const isQuestion = row.outcome === "asked";
    const cleared = [hash, ...((isQuestion && answers.get(fingerprint)) || [])];
    if (isQuestion) answers.delete(fingerprint);
    const own = outcomes.filter(({ of = "" }) => cleared.includes(of));
    const { exitCode, durationMs } = own.find((each) => each.exitCode !== undefined) ?? {};
    return [
      { ...row, cleared, exitCode, durationMs, withheld: distinctCauses(own.flatMap(({ withheld = [] }) => withheld)) },
    ];
  });
}

async function serversOf({ keeper, caller }: Daemon, { workspace, session }: SessionName): Promise<ServerRow[]> {
  const { repository } = locateSite(workspace, caller.env, keeper.stateDir);
  const rows: ServerRow[] = [];
  for (const server of await listServers(keeper.stateDir)) {
    const { id, command, startedAt, ports, entry } = server;
    const cleared = server.repository === repository && entry && (await entryWithHash(keeper.database, entry));
    if (cleared && cleared.session === session) rows.push({ id, command, startedAt, ports });
  }
  return rows;
}

/** The session's latest `limit` entries, as steps. */
export async function timelineOf(
  daemon: Daemon,
  catalog: Catalog,
  name: SessionName,
  limit: number,
  patience: Patience,
): Promise<Timeline> {
  const rows: HistoryRow[] = [];
  for await (const row of matching(catalog, name, patience)) {
    if (rows.push(await withFate(catalog.sql, row)) > limit) break;
  }
  const machine = machineOf(name.workspace);
  return {
    steps: stepsOf(rows.slice(0, limit)),
    hasEarlier: rows.length > limit,
    machine,
    servers: machine === undefined ? await serversOf(daemon, name) : [],
    partial: patience.partial,
  };
}
