import { normalize } from "node:path";
import { LIMITS, type ParsedCall } from "../model/call.js";
import type { Analysis, Effect } from "../model/effect.js";
import { perObject } from "../model/memory.js";
import type { Policy } from "../model/policy.js";
import { known, type TreeFilter, type Word } from "../model/word.js";
import { entryAt } from "../platform/files.js";
import { expandHome } from "../platform/paths.js";
import { matchesName } from "../policy/wildcard.js";
import type { Intent } from "../programs/intent.js";
import type { AnalysisContext } from "./context.js";
import { Disk } from "./files/disk.js";
import { lostWithoutUndo } from "./files/unsavable.js";
import { mcpEffects, resourceEffects } from "./mcp.js";
import { isFileUrl, pathOfFileUrl } from "./mcp-paths.js";
import { patchIntents } from "./patch.js";
import { analyseShell } from "./shell/line.js";
import { strayCalls } from "./stray-fields.js";
import { urlEffect } from "./urls.js";

/** A host's own tools that touch no file, host or service. What a subagent or a skill then does is judged by itself. */
// biome-ignore format: a table
const BOOKKEEPING = new Set([
  "Agent", "AskUserQuestion", "BashOutput", "CronList", "EnterPlanMode", "ExitPlanMode", "KillBash", "KillShell",
  "ListMcpResourcesTool", "SendMessage", "Skill", "SlashCommand", "StructuredOutput", "Task", "TaskCreate", "TaskGet",
  "TaskList", "TaskOutput", "TaskStop", "TaskUpdate", "TodoRead", "TodoWrite", "ToolSearch", "CronDelete",
  "DeferredToolPlaceholder", "ListAgents", "ReportFindings", "ScheduleWakeup",
]);

export const isBookkeeping = (tool: string): boolean => BOOKKEEPING.has(tool);

class Unreadable extends Error {}

/** A call that is refused because it cannot be read. */
export const refusal = (why: string): Analysis => ({ effects: [{ kind: "forbidden", why }] });

function textOf({ tool, input }: ParsedCall, field: string, fallback?: string): string {
  const value = input[field] ?? fallback;
  if (typeof value !== "string") throw new Unreadable(`${tool} needs "${field}" as text`);
  return value;
}

/** A path given to a tool, as the tool reads it: `~` is home, and nothing else is expanded. */
export const toolPath = (text: string, { site }: AnalysisContext): Word => known(expandHome(text, site.home));

/** No sandbox holds a tool, so a path that may lead anywhere, such as a process's descriptor, could pass any deny. */
const uncontainable = (effect: Effect): Effect =>
  effect.kind === "run" ? { kind: "unknown", why: effect.why ?? "its path is known only at run time" } : effect;

/** What intents on plain paths and URLs come to on this disk. */
export function effectsOfIntents(intents: readonly Intent[], context: AnalysisContext): Effect[] {
  const disk = new Disk(context);
  return intents.flatMap((intent): Effect[] => {
    if ("url" in intent) return [urlEffect(intent.kind, intent.url.text)];
    if ("path" in intent ? intent.kind !== "chdir" : intent.kind === "search" || intent.kind === "transfer") {
      return disk.effectsOf(intent as Parameters<Disk["effectsOf"]>[0], context.cwd).map(uncontainable);
    }
    return [{ kind: "unknown", why: "why" in intent && intent.why ? intent.why : intent.kind }];
  });
}

/** A host's search tool is ripgrep with hidden files on. Its globs are separated by spaces or commas. */
function searchFilter(call: ParsedCall): TreeFilter {
  const globs = textOf(call, "glob", "")
    .split(/\s+/)
    .flatMap((glob) => (glob.includes("{") ? [glob] : glob.split(",")))
    .filter((glob) => glob !== "");
  const include = globs.filter((glob) => !glob.startsWith("!"));
  const exclude = include.length === 0 ? globs.map((glob) => glob.slice(1)) : [];
  const skipsIgnored = call.input.no_ignore !== true;
  return { skipsIgnored, excludeDirs: [".git"], exclude, ...(include.length > 0 && { include, includeWins: true }) };
}

function intentsOf(call: ParsedCall, context: AnalysisContext): Intent[] | undefined {
  const paths = (field: string, fallback?: string): Word[] => {
    const text = textOf(call, field, fallback);
    if (text.includes("\0") || (text === "" && fallback === undefined))
      throw new Unreadable(`"${field}" is not a path`);
    // Some hosts trim a path, some resolve `..` before symlinks, and some take a `file:` URL. Every reading is judged.
    const fromUrl = isFileUrl(text) ? pathOfFileUrl(text) : undefined;
    const readings = new Set([text, text.trim(), normalize(text.trim()), fromUrl ?? text]);
    return [...readings].map((reading) => toolPath(reading || ".", context));
  };
  const edits = (field: string): Intent[] =>
    paths(field).flatMap((path): Intent[] => [
      { kind: "read", path },
      { kind: "write", path, keeps: true },
    ]);
  switch (call.tool) {
    case "Read":
      return paths("file_path").map((path) => ({ kind: "read", path }));
    case "NotebookRead":
      return paths("notebook_path").map((path) => ({ kind: "read", path }));
    case "Write":
      return paths("file_path").map((path) => ({ kind: "write", path }));
    case "Edit":
    case "MultiEdit":
      return edits("file_path");
    case "NotebookEdit":
      return edits("notebook_path");
    case "Glob":
    case "LS":
      return paths("path", "").map((path) => ({ kind: "list", path }));
    case "Grep":
      return paths("path", "").map((root) => ({ kind: "search", root, filter: searchFilter(call) }));
    case "WebFetch":
      if (/^\s*file:/i.test(textOf(call, "url"))) return [{ kind: "unknown", why: "a file: URL" }];
      return [{ kind: "fetch", url: known(textOf(call, "url")) }];
    case "apply_patch":
      return patchIntents(textOf(call, "command"));
    case "PowerShell":
      return [{ kind: "unknown", why: "PowerShell is not read" }];
    default:
      return undefined;
  }
}

function analyseCommand(command: string, context: AnalysisContext): Analysis {
  // The shell gets U+FFFD for each half of a pair, while here the halves could be joined into a character.
  if (/\p{Cs}/u.test(command)) return refusal("the command holds an unpaired surrogate, which is not text");
  if (Buffer.byteLength(command) <= LIMITS.commandBytes) return analyseShell(command, context);
  return refusal(
    `the command is over the size limit of ${LIMITS.commandBytes / 2 ** 20} MB; write large files with a file tool`,
  );
}

function analyseTool(call: ParsedCall, context: AnalysisContext): Analysis {
  const { tool, input } = call;
  if (tool === "Monitor" && input.command === undefined && input.ws) {
    return { effects: [urlEffect("fetch", String((input.ws as { url?: unknown }).url))] };
  }
  if (tool === "Bash" || tool === "Monitor") return analyseCommand(textOf(call, "command"), context);
  const [, server, name] = /^mcp__(.+?)__(.+)$/s.exec(tool) ?? [];
  if (server !== undefined && name !== undefined) return { effects: mcpEffects({ server, name, input }, context) };
  if (tool === "ReadMcpResourceTool")
    return { effects: resourceEffects(textOf(call, "server"), textOf(call, "uri"), context) };
  const intents = intentsOf(call, context);
  if (intents) return { effects: effectsOfIntents(intents, context) };
  return {
    effects: [
      { kind: "tool", name: tool, ...((isBookkeeping(tool) || tool === "WebSearch") && { tier: "read-only" }) },
    ],
  };
}

const MAX_STRAYS = 256;

/** Adds what the paths and URLs in unknown fields may come to. A line with such fields is not split. */
function withStrays(analysis: Analysis, call: ParsedCall, context: AnalysisContext): Analysis {
  const others = strayCalls(call, isBookkeeping(call.tool), context.site.home);
  if (others.length === 0) return analysis;
  if (others.length > MAX_STRAYS) throw new Unreadable(`its unknown fields name over ${MAX_STRAYS} paths or URLs`);
  const effects = others.flatMap((other) => analyseTool(other, { ...context, cwd: other.cwd }).effects);
  const { parts, ...whole } = analysis;
  return { ...whole, effects: [...analysis.effects, ...effects].map(({ part, ...effect }) => effect) };
}

const toolRestrictions = perObject(({ deny, ask }: Policy) =>
  [...deny, ...ask].filter(({ action }) => action === "tool"),
);

/** The call by its tool's name, and by its skill's or subagent's, where a `tool(...)` rule restricts one of those. */
function namedUses({ tool, input }: ParsedCall, { policy }: AnalysisContext): Effect[] {
  const rules = toolRestrictions(policy);
  if (rules.length === 0) return [];
  const particular =
    tool === "Skill"
      ? `Skill:${input.skill}`
      : tool === "Agent" || tool === "Task"
        ? `Agent:${input.subagent_type}`
        : tool;
  const names = [...new Set([tool, particular])].filter((name) =>
    rules.some(({ pattern }) => matchesName(pattern, name)),
  );
  return names.map((name) => ({ kind: "tool", name, tier: "read-only" }));
}

/** What a call under Claude Code's tool names would do. Any other tool is one that declares nothing. */
export function analyseCall(call: ParsedCall, context: AnalysisContext): Analysis {
  // A host reports such a directory with U+FFFD, and it would be judged as an empty one.
  if (call.cwd.includes("\uFFFD") && !entryAt(call.cwd))
    return refusal("the name of the call's directory is not UTF-8; start from a directory above it, or rename it");
  try {
    const analysis = withStrays(analyseTool(call, context), call, context);
    const more = [...namedUses(call, context), ...lostWithoutUndo(context.site, analysis.effects)];
    return more.length === 0 ? analysis : { ...analysis, effects: analysis.effects.concat(more) };
  } catch (error) {
    if (error instanceof Unreadable) return refusal(`the call cannot be read: ${error.message}`);
    throw error;
  }
}
