import * as v from "valibot";
import { collectOutcomes } from "../../ledger/outcomes.js";
import type { Daemon } from "../daemon.js";
import { Catalog } from "../history/catalog.js";
import { Charts } from "../history/chart.js";
import { keptUntilRemoval, Patience, rowsBetween, verifier } from "../history/reading.js";
import { rowOf } from "../history/rows.js";
import { listHistory, overviewOf } from "../history/search.js";
import type { Handlers } from "../rpc.js";
import { timelineOf } from "../session/timeline.js";
import { decision, entryKind, none, sessionName, whole } from "./fields.js";

type Names = `history.${"list" | "entry" | "overview" | "stats" | "verify"}` | "session.timeline";

function isTimeZone(timeZone: string): boolean {
  try {
    return Boolean(new Intl.DateTimeFormat("en", { timeZone }));
  } catch {
    return false;
  }
}

const words = v.optional(v.pipe(v.string(), v.maxLength(5000)));
const seq = whole(1, Number.MAX_SAFE_INTEGER);
const time = v.optional(
  v.pipe(
    v.string(),
    v.check((text) => !Number.isNaN(Date.parse(text)), "is not an ISO 8601 time"),
  ),
);
const withinMs = v.optional(whole(0, 60_000));

export function historyMethods(daemon: Daemon): Handlers<Names> {
  const { database, stateDir } = daemon.keeper;
  const keptCatalog = keptUntilRemoval(database, () => new Catalog(database));
  const charts = keptUntilRemoval(database, () => new Charts(database));
  async function catalog(): Promise<Catalog> {
    if (!daemon.hasOwnStore) await collectOutcomes(database, stateDir);
    return keptCatalog();
  }
  return {
    "history.list": {
      params: v.object({
        text: words,
        agent: words,
        workspace: words,
        session: words,
        since: time,
        until: time,
        decision: v.optional(decision),
        kind: v.optional(entryKind),
        before: v.optional(seq),
        limit: v.optional(whole(1, 200)),
        withinMs,
      }),
      run: async (query, { signal }) => listHistory(await catalog(), query, new Patience(signal, query.withinMs)),
    },
    "history.entry": {
      params: v.object({ seq }),
      run: async ({ seq }) => (await rowsBetween(database, seq - 1, seq)).map(rowOf)[0] ?? null,
    },
    "history.overview": {
      params: v.object({ agent: words, workspace: words, withinMs }),
      run: async (query, { signal }) => overviewOf(await catalog(), query, new Patience(signal, query.withinMs)),
    },
    "history.stats": {
      params: v.object({
        period: v.optional(v.picklist(["day", "week", "month"])),
        timeZone: v.optional(v.pipe(v.string(), v.check(isTimeZone, "is not a time zone"))),
        withinMs,
      }),
      run: async ({ period = "day", timeZone = "UTC", withinMs }, { signal }) =>
        (await charts()).of(period, timeZone, new Patience(signal, withinMs)),
    },
    "history.verify": { params: none, run: verifier(database) },
    "session.timeline": {
      params: v.object({ ...sessionName, limit: v.optional(whole(1, 5000)), withinMs }),
      run: async ({ limit = 200, withinMs, ...name }, { signal }) =>
        timelineOf(daemon, await catalog(), name, limit, new Patience(signal, withinMs)),
    },
  };
}
