// What the adapters share in saying a host's call under Claude Code's tool names and fields.
import type { ToolCall } from "../model/call.js";
import type { JsonObject } from "../model/json.js";
import type { Audience, ShellTerms } from "./adapter.js";

/** A Claude Code tool, and for each of its fields that matter, the host's name for it. */
export type Counterpart = readonly [tool: string, fields?: Readonly<Record<string, string>>];

/**
 * A field that the host lacks is blanked, never passed on: a model could otherwise add one that the host ignores and
 * we believe.
 */
export function translate([tool, fields = {}]: Counterpart, input: JsonObject, cwd: string): ToolCall {
  const sources = Object.values(fields);
  const kept = Object.entries(input).filter(([name]) => !sources.includes(name));
  const renamed = Object.entries(fields).map(([name, source]) => [name, source === "" ? undefined : input[source]]);
  return { tool, input: Object.fromEntries([...kept, ...renamed]), cwd };
}

/** A tool that only the host knows keeps its name, unless that would pass it off as one of Claude Code's. */
export const foreign = (name: string): Counterpart => [
  /^(?:[A-Z]|mcp__|apply_patch$)/.test(name) ? `custom:${name}` : name,
];

export const mcpTool = (server: string, name: string): Counterpart => [`mcp__${server}__${name}`];

/** A search whose one glob would be read as several is judged as if it had none. */
export function searchCall(fields: Readonly<Record<string, string>>, input: JsonObject, cwd: string): ToolCall {
  const glob = input[fields.glob ?? ""];
  const isPlain = typeof glob === "string" && !/\s/.test(glob) && (glob.includes("{") || !glob.includes(","));
  return translate(["Grep", { ...fields, ...(!isPlain && { glob: "" }) }], input, cwd);
}

/** A shell call is its command and its directory. All else describes it, and a model rewords that on a retry. */
export const shellCall = (command: unknown, cwd: string): ToolCall => ({ tool: "Bash", input: { command }, cwd });

/** The host has no prompt that a hook can raise, so a question waits on the queue. */
export const cannotPrompt = (): Audience => ({ ask: "unsupported", unattended: false });

/** A rewrite that the host ignored would run code unconfined, so a host that was never tried gets none. */
export const UNTRIED: ShellTerms = { sandbox: "none" };

/** A refusal in Claude Code's form, which several other hosts have taken over. */
export const claudeDenial = (reason: string, hookEventName = "PreToolUse"): object => ({
  hookSpecificOutput: { hookEventName, permissionDecision: "deny", permissionDecisionReason: reason },
});
