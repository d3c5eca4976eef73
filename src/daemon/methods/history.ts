import * as v from "valibot";
import type { Daemon } from "../daemon.js";
import { listHistory, verifier } from "../history.js";
import { historyStats } from "../history-stats.js";
import type { Handlers } from "../rpc.js";
import { decision, entryKind, none, whole } from "./fields.js";

const words = v.optional(v.pipe(v.string(), v.maxLength(1000)));

export function historyMethods({ keeper }: Daemon): Handlers<`history.${"list" | "stats" | "verify"}`> {
  const { database } = keeper;
  return {
    "history.list": {
      params: v.object({
        text: words,
        agent: words,
        decision: v.optional(decision),
        kind: v.optional(entryKind),
        before: v.optional(whole(1, Number.MAX_SAFE_INTEGER)),
        limit: v.optional(whole(1, 200)),
      }),
      run: (query, { signal }) => listHistory(database, query, signal),
    },
    "history.stats": {
      params: v.object({ period: v.optional(v.picklist(["day", "week", "month"])) }),
      run: ({ period = "day" }, { signal }) => historyStats(database, period, signal),
    },
    "history.verify": { params: none, run: verifier(database) },
  };
}
