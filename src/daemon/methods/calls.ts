import * as v from "valibot";
import { resolveExisting } from "../../analysis/site.js";
import type { CallHook } from "../../gate/opinions.js";
import type { Caller } from "../../gate/situation.js";
import { Gate } from "../../library/gate.js";
import type { ToolCall } from "../../model/call.js";
import { isWithin } from "../../platform/paths.js";
import type { Daemon } from "../daemon.js";
import type { Evaluated } from "../evaluated.js";
import { wireOutcome } from "../history/rows.js";
import { DAEMON_LIMITS } from "../limits.js";
import type { Metrics } from "../metrics.js";
import type { Handlers } from "../rpc.js";
import { openSession } from "../sessions.js";
import { session, whole } from "./fields.js";

/** The gate reads the rest, and denies a call whose input it cannot read. */
const call: v.GenericSchema<unknown, ToolCall> = v.object({
  tool: v.string(),
  input: v.optional(v.unknown(), {}),
  cwd: v.optional(v.string()),
});

function insideWorkspace({ keeper, site }: Daemon, caller: Caller): CallHook {
  return async ({ cwd }) => {
    const directory = resolveExisting(cwd);
    if (isWithin(directory, site.root)) return undefined;
    const { workspaces } = (await keeper.situation(caller)).site;
    if (workspaces.some((workspace) => isWithin(directory, workspace))) return undefined;
    return { decision: "deny", reason: `this daemon runs calls only in the workspace that it serves, ${site.root}` };
  };
}

/** What an agent asks. Both methods go through the library's own gate. */
export function callMethods(
  daemon: Daemon,
  evaluated: Evaluated,
  metrics: Metrics,
): Handlers<"permission.evaluate" | "proposal.submit"> {
  const gateFor = (caller: Caller, calls: readonly ToolCall[]): Gate =>
    Gate.over(daemon.keeper, caller, {
      approver: "queue",
      hook: calls.some(({ cwd }) => cwd !== undefined) ? insideWorkspace(daemon, caller) : undefined,
    });
  return {
    "permission.evaluate": {
      params: v.object({ session, call }),
      async run({ session, call }, { token }) {
        const caller = await openSession(daemon, token, session);
        const verdict = await gateFor(caller, [call]).evaluate(call);
        if (verdict.decision === "ask") evaluated.add(verdict.fingerprint, caller, call);
        metrics.verdicts.inc({ outcome: wireOutcome(verdict) });
        return verdict;
      },
    },
    "proposal.submit": {
      params: v.object({ session, actions: v.array(call), waitMs: v.optional(whole(0, DAEMON_LIMITS.waitMs)) }),
      async run({ session, actions, waitMs }, { token, signal }) {
        const caller = await openSession(daemon, token, session);
        const result = await gateFor(caller, actions).submit(actions, { signal, waitMs });
        metrics.proposals.inc({ status: result.status });
        return result;
      },
    },
  };
}
