import type { Request } from "../store/requests.js";

interface AboutCall {
  /** The same for all the events of one call. */
  readonly id: string;
  readonly tool: string;
  /** The call in one line, redacted and safe to show. */
  readonly preview: string;
  /** The roles of the child that made the call, outermost first. */
  readonly roles: readonly string[];
}

export type CallStatus = "done" | "failed" | "denied" | "pending";

/** Every call has one `start` and one `end`, whether or not it runs. */
export type GateEvent = AboutCall &
  (
    | { readonly type: "start" }
    | { readonly type: "approval_pending"; readonly request: Request }
    | {
        readonly type: "end";
        readonly ok: boolean;
        readonly status: CallStatus;
        readonly message?: string;
        readonly durationMs: number;
      }
  );

export type EventType = GateEvent["type"];
export type EventOf<Type extends EventType> = Extract<GateEvent, { readonly type: Type }>;

export const EVENT_TYPES: readonly EventType[] = ["start", "approval_pending", "end"];

/** One gate's listeners. A child's events also reach its parent's. */
export class Events {
  private readonly listeners = new Set<(event: GateEvent) => unknown>();

  constructor(private readonly parent?: Events) {}

  get isHeard(): boolean {
    return this.listeners.size > 0 || this.parent?.isHeard === true;
  }

  /** Returns how to stop. */
  listen(listener: (event: GateEvent) => unknown): () => void {
    this.listeners.add(listener);
    return () => void this.listeners.delete(listener);
  }

  emit(event: GateEvent): void {
    for (const listener of [...this.listeners]) {
      // Neither a throw nor a rejection in a listener is the call's concern.
      (async () => listener(event))().catch(() => undefined);
    }
    this.parent?.emit(event);
  }
}
