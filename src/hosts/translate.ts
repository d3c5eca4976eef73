// What the adapters share in mapping a host's call to the common tool names and fields, which are Claude Code's.
import { fileURLToPath } from "node:url";
import { isTextField } from "../analysis/stray-fields.js";
import type { ToolCall } from "../model/call.js";
import { objectAt, textAt } from "../model/data.js";
import type { JsonObject } from "../model/json.js";
import type { Audience, Context, Reply, ShellTerms } from "./adapter.js";
import type { HostRule } from "./host-rules.js";
import { directoryAt } from "./payload.js";

/**
 * A common tool; for each of its fields that matter, the host's name for it (`a|b` is the first that is given, and an
 * empty name means that the host has no such field); and the host's other fields that name nothing that is opened.
 * The `cwd` of `Bash` is the directory in which it runs.
 */
export type Counterpart = readonly [tool: string, fields?: Readonly<Record<string, string>>, ignored?: string];

export type ToolTable = ReadonlyMap<string, Counterpart>;

export const toolTable = (tools: Readonly<Record<string, Counterpart>>): ToolTable => new Map(Object.entries(tools));

/**
 * Every field that is neither renamed nor ignored stays in the call, where analysis judges any path or URL in it. So
 * does a list of paths, and a field that has a common name which the host does not use: it cannot pass for that field.
 */
function renamed(fields: Readonly<Record<string, string>>, ignored: string, input: JsonObject): JsonObject {
  const sources = Object.entries(fields).map(
    ([name, choices]) => [name, choices.split("|").find((choice) => choice !== "" && input[choice] != null)] as const,
  );
  const isTaken = (name: string): boolean => sources.some(([, source]) => source === name) && !isList(name);
  const isList = (name: string): boolean => Array.isArray(input[name]) && name !== "command";
  const kept = Object.entries(input)
    .filter(([name]) => !isTaken(name) && !ignored.split(" ").includes(name))
    .filter(([name]) => !(Object.hasOwn(fields, name) && isTextField(name)))
    .map(([name, value]) => [Object.hasOwn(fields, name) ? `${name} (as given)` : name, value]);
  const values = sources.map(([name, source = ""]) => {
    const value = source === "" ? undefined : input[source];
    return [name, Array.isArray(value) && isList(source) ? value[0] : value];
  });
  return Object.fromEntries([...kept, ...values]);
}

export function translate([tool, fields = {}, ignored = ""]: Counterpart, given: JsonObject, cwd: string): ToolCall {
  const input = renamed(fields, ignored, given);
  if (tool === "Bash") {
    // A shell call is its command and its directory. What only describes it is reworded by a model that tries again.
    const { command, cwd: _, ...rest } = input;
    const strays = Object.entries(rest).filter(
      ([name, value]) => typeof value === "object" || (typeof value === "string" && !isTextField(name)),
    );
    return { tool, input: { command, ...Object.fromEntries(strays) }, cwd: directoryAt(input, "cwd", cwd) };
  }
  // A search whose one glob would be read as several is judged as if it had none.
  const glob = textAt(input, "glob") ?? "";
  const isSeveral = tool === "Grep" && (/\s/.test(glob) || (glob.includes(",") && !glob.includes("{")));
  return { tool, input: isSeveral ? { ...input, glob: undefined } : input, cwd };
}

/** A tool that only the host knows keeps its name, unless that would pass it off as one of Claude Code's. */
export const foreign = (name: string): Counterpart => [
  /^(?:[A-Z]|mcp__|apply_patch$)/.test(name) ? `custom:${name}` : name,
];

export const mcpTool = (server: string, name: string): Counterpart => [`mcp__${server}__${name}`];

/** An MCP tool whose name joins its server's and its own, both of which may hold the `joint`. The longest server fits. */
export function mcpToolAmong(servers: readonly string[], joint: string, name: string): Counterpart | undefined {
  const server = servers
    .toSorted((a, b) => b.length - a.length)
    .find((each) => name.startsWith(each.replace(/[^\w-]/g, joint) + joint));
  return server === undefined ? undefined : mcpTool(server, name.slice(server.length + joint.length));
}

/** The same call with each other way in which the host may read its path. */
export const otherReadings = (call: ToolCall, readings: (path: string) => readonly string[]): ToolCall[] =>
  ["file_path", "notebook_path", "path"].flatMap((field) => {
    const path = textAt(call.input, field);
    return [...new Set(path === undefined ? [] : readings(path))]
      .filter((reading) => reading !== path && reading !== "")
      .map((reading) => ({ ...call, input: { ...objectAt(call.input), [field]: reading } }));
  });

/** A path with its `%2e` decoded, or the path in a `file:` URL. */
export function decodedPath(path: string): string {
  try {
    return decodeURIComponent(path.startsWith("file://") ? fileURLToPath(path) : path);
  } catch {
    return path;
  }
}

/** The host has no prompt that a hook can raise, so a question waits on the queue. */
export const cannotPrompt = (): Audience => ({ ask: "unsupported", unattended: false });

/** For a host that prompts on an ask, and refuses the call where it was started with `-p`. */
export function promptsUnlessPrinting(argv: readonly string[]): Audience {
  const unattended = argv.some((word) => /^(?:-p$|--prompt(?:=|$))/.test(word));
  return { ask: unattended ? "refused" : "prompted", unattended };
}

/** A rewrite that the host ignored would run code unconfined, so one that was never seen to obey gets none. */
export const withoutRewrite = (rules: readonly HostRule[] = []): ShellTerms => ({
  sandbox: "none",
  runner: { reachedBy: "agent", rules },
});

/** The fields of the host's input that an answer replaces. `fileField` is the host's name for a Read's path. */
export const changesIn = (
  { command, file }: { command?: string; file?: string },
  fileField: string,
): JsonObject | undefined =>
  command !== undefined ? { command } : file !== undefined ? { [fileField]: file } : undefined;

/** Text for the model and the person in Claude Code's form, which several other hosts have taken over. */
export const claudeContext = (hookEventName: unknown, { text, notice }: Context): object => ({
  hookSpecificOutput: { hookEventName, additionalContext: text },
  systemMessage: notice,
});

/** An answer in Claude Code's form, for a host that is given no rewrite. */
export const claudeReply = (hookEventName: unknown, reply: Reply): object =>
  reply.kind === "context"
    ? claudeContext(hookEventName, reply)
    : { hookSpecificOutput: { hookEventName, permissionDecision: reply.kind, permissionDecisionReason: reply.reason } };

/** A refusal in Claude Code's form. */
export const claudeDenial = (reason: string, hookEventName = "PreToolUse"): object => ({
  hookSpecificOutput: { hookEventName, permissionDecision: "deny", permissionDecisionReason: reason },
});
