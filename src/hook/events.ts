import { statSync } from "node:fs";
import { stateDirOf } from "../analysis/site.js";
import type { Keeper } from "../gate/keeper.js";
import type { Caller } from "../gate/situation.js";
import type { HostEvent, Origin, Refusal, Reply } from "../hosts/adapter.js";
import { endSubagents } from "../hosts/subagents.js";
import { usage } from "../model/errors.js";
import { closePoint, pointKeyOf } from "../undo/around-tool.js";
import { afterCall } from "./after-call.js";
import { getSandboxReady } from "./get-ready.js";
import type { Hearing } from "./hearing.js";
import { noteOwnPrompt, recordApproval } from "./host-prompts.js";
import { judgeCall } from "./judge-call.js";
import { runnerText, unwrapped } from "./runner/terms.js";

function callerOf(
  { session, startDir, subagent, addedDirs }: Origin,
  { options, agent, env, deadline }: Hearing,
): Caller {
  const { policy, role, cwd } = options;
  if (cwd !== undefined && !statSync(cwd, { throwIfNoEntry: false })?.isDirectory()) {
    throw usage(`--cwd: ${cwd} is not a directory.`);
  }
  const roles = role === undefined ? undefined : [role];
  return {
    agent,
    session: session ?? `${agent} in ${startDir}`,
    startDir,
    env,
    policy,
    roles,
    subagent,
    addedDirs,
    deadline,
  };
}

/** A type may itself hold hyphens, so it is the longest of the policy's types with which the id starts. */
async function withSubagent(caller: Caller, { subagentId }: Origin, keeper: Keeper): Promise<Caller> {
  if (subagentId === undefined) return caller;
  const types = Object.keys((await keeper.situation(caller)).policy.subagents);
  const [subagent] = types.filter((type) => subagentId.startsWith(`${type}-`)).sort((a, b) => b.length - a.length);
  return { ...caller, subagent };
}

/** Whatever goes wrong here, the first command meets again, and reports. */
const getReady = (caller: Caller, hearing: Hearing): Promise<void> =>
  getSandboxReady(caller, hearing).catch(() => undefined);

/** What the gate does about one event, whichever host it came from. */
export async function respond(event: HostEvent, hearing: Hearing): Promise<Reply | Refusal | undefined> {
  const { keeper } = hearing;
  const caller = await withSubagent(callerOf(event, hearing), event, keeper);
  switch (event.kind) {
    case "before":
      return judgeCall(event, caller, hearing);
    case "start": {
      await getReady(caller, hearing);
      const { guardrailText } = await import("../policy/guardrail.js");
      const text = guardrailText((await keeper.situation(caller)).policy, caller.roles);
      return { kind: "context", text: event.sendsRunner ? `${text}\n${runnerText(hearing.env)}` : text };
    }
    case "prompt":
      await noteOwnPrompt(keeper, caller, event);
      return undefined;
    case "after":
      if (event.ends !== undefined) await endSubagents(keeper.database, caller.session, event.ends);
      if (event.prompted) await noteOwnPrompt(keeper, caller, event);
      await closePoint(stateDirOf(hearing.env), pointKeyOf(caller.session, event), hearing.env);
      await recordApproval(keeper.database, caller, unwrapped(event, hearing.env));
      return afterCall(keeper.database, stateDirOf(hearing.env), caller.session, event);
    case "turn":
      await endSubagents(keeper.database, caller.session);
      await getReady(caller, hearing);
      return undefined;
  }
}
