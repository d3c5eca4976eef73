import { stateDirOf } from "../analysis/site.js";
import type { Keeper } from "../gate/keeper.js";
import type { HookProcess, HostEvent } from "../hosts/adapter.js";
import type { Host, Sender } from "../hosts/host.js";
import { findHost } from "../hosts/list.js";
import { parsePayload } from "../hosts/payload.js";
import type { JsonObject } from "../model/json.js";
import type { Deadline } from "../platform/deadline.js";
import { respond } from "./events.js";
import { guestOf, isTaken } from "./guests.js";
import { parseHookOptions } from "./options.js";
import { causeOf, type HookAnswer, refuse, refuseForFailure } from "./refusal.js";

export interface HookRequest extends HookProcess {
  /** What follows `hook` on the command line. */
  readonly args: readonly string[];
  readonly payload: string;
  readonly deadline: Deadline;
  /** Aborts once the host no longer waits for the answer. */
  readonly signal?: AbortSignal;
}

/** The field that marks a call made up by `doctor`. It lies outside the tool's input, where no model can put it. */
export const PROBE_FIELD = "sallyport_probe";

const pass = (output?: object): HookAnswer => ({
  stdout: output ? `${JSON.stringify(output)}\n` : "",
  stderr: "",
  exitCode: 0,
});

/** The host that a hook's arguments name, even where they are otherwise wrong. */
export const hostIn = (args: readonly string[]): Host | undefined => args.map(findHost).find(Boolean);

/** The whole hook. It never throws, reads nothing from `process`, and keeps nothing between calls. */
export async function answerHook(
  request: HookRequest,
  openKeeper: (stateDir: string) => Keeper | Promise<Keeper>,
): Promise<HookAnswer> {
  let payload: JsonObject = {};
  let sender: Sender | undefined = hostIn(request.args);
  let event: HostEvent | undefined;
  try {
    const options = parseHookOptions(request.args, request.cwd);
    payload = parsePayload(request.payload);
    const { env, deadline, signal } = request;
    const guest = guestOf(options.host, payload);
    sender = guest ?? options.host;
    if (guest?.hasOwnHook?.(env)) return pass();
    const { adapter, name: agent } = sender;
    event = deadline.interrupt(() => adapter.read(payload, { ...request, startDir: options.cwd }));
    if (!event) return pass();

    const opened = await openKeeper(stateDirOf(env));
    const keeper = options.attempt === undefined ? opened : opened.forAttempt(options.attempt);
    if (guest && (await isTaken(keeper.database, options.host, event))) return pass();
    const reply = await deadline.race(
      respond(event, { keeper, options, agent, env, deadline, signal, probe: payload[PROBE_FIELD] === true }),
    );
    if (reply?.kind === "deny") return refuse(sender, reply.reason, payload);
    return pass(reply && adapter.write(payload, reply));
  } catch (error) {
    // Only before a call is there anything to stop, and on other events exit 2 would hold up the person.
    if (event && event.kind !== "before") return { ...pass(), stderr: `sallyport: ${causeOf(error)}\n` };
    return refuseForFailure(sender, error, payload);
  }
}
