import { requestOf } from "../gate/judged-call.js";
import type { Keeper } from "../gate/keeper.js";
import type { Caller } from "../gate/situation.js";
import type { ToolCall } from "../model/call.js";
import { RecentMap } from "../model/memory.js";
import type { Request } from "../store/requests.js";

const MAX_CALLS = 1024;
const MAX_CALL_LENGTH = 64 * 1024;

/** The latest evaluations that asked. As in the library, they can be answered although they are not on the queue. */
export class Evaluated {
  private readonly calls = new RecentMap<string, { readonly caller: Caller; readonly call: ToolCall }>(MAX_CALLS);

  constructor(private readonly keeper: Keeper) {}

  add(fingerprint: string, caller: Caller, call: ToolCall): void {
    if (JSON.stringify(call).length <= MAX_CALL_LENGTH) this.calls.set(fingerprint, { caller, call });
  }

  /** The question that the call would put now. One evaluation can be answered once. */
  async take(fingerprint: string): Promise<Request | undefined> {
    const known = this.calls.get(fingerprint);
    this.calls.delete(fingerprint);
    const judged = known && (await this.keeper.evaluate(known.caller, known.call));
    return judged?.verdict.decision === "ask" ? requestOf(judged) : undefined;
  }
}
