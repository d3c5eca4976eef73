import { storable } from "../gate/asking.js";
import { summarise } from "../gate/judged-call.js";
import type { ParsedCall } from "../model/call.js";
import { randomId } from "../platform/hash.js";
import type { Request } from "../store/requests.js";
import type { CallStatus, Events } from "./events.js";

/** Tells listeners how one call goes. */
export interface CallReport {
  asked(request: Request): void;
  end(outcome: { readonly status: CallStatus; readonly message?: string }): void;
}

const UNHEARD: CallReport = { asked: () => undefined, end: () => undefined };

/** Emits the call's `start`. */
export function reportCall(events: Events, call: ParsedCall, roles: readonly string[] = []): CallReport {
  if (!events.isHeard) return UNHEARD;
  const about = { id: randomId(), tool: call.tool, preview: summarise(call), roles: [...roles] };
  const started = performance.now();
  events.emit({ type: "start", ...about });
  return {
    asked: (request) =>
      events.emit({ type: "approval_pending", ...about, request: structuredClone(storable(request)) }),
    end: ({ status, message }) =>
      events.emit({
        type: "end",
        ...about,
        ok: status === "done",
        status,
        message,
        durationMs: performance.now() - started,
      }),
  };
}
