import type { ToolCall } from "../model/call.js";
import type { JsonObject } from "../model/json.js";
import type { Environment } from "../model/site.js";
import type { Tier } from "../model/tier.js";
import type { HostRule } from "./host-rules.js";

/** The process that the host started for the hook. */
export interface HookProcess {
  readonly env: Environment;
  readonly cwd: string;
  /** Where it is known, the host's own command line can be found among its ancestors. */
  readonly pid?: number;
}

export interface HookSetting extends HookProcess {
  /** Given by `--cwd`, in place of what the host says. */
  readonly startDir: string | undefined;
}

/** Who a payload comes from. */
export interface Origin {
  readonly session: string | undefined;
  /** Where the agent was started, never a call's own directory. */
  readonly startDir: string;
  readonly subagent?: string;
  /** Where the host gives only this: a subagent's type, then a hyphen and more. */
  readonly subagentId?: string;
  readonly addedDirs?: readonly string[];
}

/** A host's call, under Claude Code's tool names. */
export interface HostCall {
  readonly call: ToolCall;
  /** Further calls that it amounts to: each URL in a prompt, each way in which the host might read a path. */
  readonly also?: readonly ToolCall[];
  readonly id?: string;
}

/** Our sandbox hides a command from the host's own `rules`. `tierCap` keeps a limit that the host's sandbox had set. */
interface Containment {
  readonly rules: readonly HostRule[];
  readonly tierCap?: Tier;
}

/**
 * A host that cannot be given the wrapper reaches our sandbox by the runner: through a `rewrite`, through the `agent`,
 * which is told to send the runner's command, or through `either`.
 */
export interface RunnerTerms extends Containment {
  readonly reachedBy: "rewrite" | "agent" | "either";
}

/** How a shell call would be run. */
export type ShellTerms =
  /** The command can be replaced by one that starts our sandbox. */
  | (Containment & { readonly sandbox: "own"; readonly keepsDirectory?: boolean })
  /** It runs as it is: in the host's own sandbox, or in none that is known. */
  | { readonly sandbox: "host" | "none"; readonly runner?: RunnerTerms };

/** Who would see a question. */
export interface Audience {
  /** What the host does with an ask. One that is `unsupported` would run the call or hang, so it gets a refusal. */
  readonly ask: "prompted" | "refused" | "unsupported";
  /** It is known that no person is attached. */
  readonly unattended: boolean;
}

export interface Before extends HostCall {
  readonly kind: "before";
  readonly shell?: ShellTerms;
  /** Set where the host's shell keeps its directory between calls and does not report it: whether this call names one. */
  readonly namesDirectory?: boolean;
  /** The host shows a shell call twice: `first` for a rewrite, and `last` as it will run. It is judged once. */
  readonly showing?: "first" | "last";
  /** Set for a Read whose path the hook may replace: the host's own rules, which would then not see it. */
  readonly redirectable?: () => readonly HostRule[];
  /** The agent can type into the running command, and the hook is not shown what. */
  readonly takesKeys?: boolean;
  /** Finding out costs time, so it is done only for a call that asks. */
  audience(): Audience;
  /** The host's own reviewer is on, and would see the call if the hook gave no answer. */
  readonly reviewed?: boolean;
  /** The host will put the same call again before it runs it, so an approval is kept for that. */
  readonly preview?: boolean;
  /** The host does not say which agent calls. `spawns` is the type of subagent that this very call starts. */
  readonly anonymous?: { readonly spawns?: string };
}

/** The call has run. */
export interface After extends HostCall {
  readonly kind: "after";
  /** It went past a prompt of the host's own. */
  readonly prompted?: boolean;
  /** The host shows a reply's `notice` to the person. */
  readonly showsNotice?: boolean;
  /** The type of a subagent that is now done. */
  readonly ends?: string;
  /** What the host says of a shell call. `output` is what the agent sees. */
  readonly result?: { readonly output: string; readonly exitCode?: number; readonly durationMs?: number };
}

export type HostEvent = Origin &
  (
    | Before
    | After
    /** The host is about to ask for reasons of its own: a person, or where it is `reviewed`, its reviewer. */
    | (HostCall & { readonly kind: "prompt"; readonly reviewed?: boolean })
    /** A session begins. `sendsRunner` where the agent has to send the runner's command itself. */
    | { readonly kind: "start"; readonly sendsRunner?: boolean }
    /** The user has sent a new prompt, so no subagent is still at work. */
    | { readonly kind: "turn" }
  );

/** Anything but a refusal. `command` replaces a shell call's own, and `file` a Read's. */
export type Reply =
  | {
      readonly kind: "allow" | "ask";
      readonly reason: string;
      readonly command?: string;
      readonly file?: string;
      /** The allow only leaves the call to the host's reviewer, so it must not skip that. */
      readonly defers?: boolean;
    }
  | Context;

export interface Context {
  readonly kind: "context";
  /** For the model. */
  readonly text: string;
  /** For the person. */
  readonly notice?: string;
}

export interface Refusal {
  readonly kind: "deny";
  readonly reason: string;
}

/** All that is particular to one host's hook protocol. */
export interface Adapter {
  /** Undefined for an event that is no business of ours. Throws where the payload cannot be read. */
  read(payload: JsonObject, hook: HookSetting): HostEvent | undefined;
  /** What to print. Undefined is "no objection". */
  write(payload: JsonObject, reply: Reply): object | undefined;
  /** What to print for a refusal. `payload` is empty where it could not be read. */
  deny(reason: string, payload: JsonObject): object;
}
