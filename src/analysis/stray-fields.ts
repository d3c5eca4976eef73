// A host may add or rename a field at any time. One that we do not know is judged by what it holds.
import { resolve } from "node:path";
import type { ParsedCall } from "../model/call.js";
import { targetAt } from "../platform/files.js";
import { expandHome } from "../platform/paths.js";
import { isFileUrl, pathOfFileUrl } from "./mcp-paths.js";

/** For each tool that acts on one path, the field that names it. */
const PATH_FIELDS: ReadonlyMap<string, string> = new Map([
  ...["Read", "Write", "Edit", "MultiEdit"].map((tool) => [tool, "file_path"] as const),
  ...["NotebookRead", "NotebookEdit"].map((tool) => [tool, "notebook_path"] as const),
  ...["Glob", "LS", "Grep"].map((tool) => [tool, "path"] as const),
]);

/** Other fields that the analysis of a tool reads. */
const READ_FIELDS: ReadonlyMap<string, readonly string[]> = new Map([
  ["WebFetch", ["url"]],
  ["Monitor", ["ws"]],
  ["ReadMcpResourceTool", ["uri"]],
]);

/** Fields that hold prose, a file's content, a pattern or a choice, under whichever tool. */
// biome-ignore format: a table
const TEXT_FIELDS = new Set([
  "allowed_domains", "allowedPrompts", "annotations", "answers", "args", "blocked_domains", "cell_id", "cell_type",
  "channel", "command", "content", "cursor", "description", "edit_mode", "edits", "effort", "explanation", "findings",
  "glob", "isolation", "level", "message", "model", "new_source", "new_string", "old_string", "output_mode", "pages",
  "pattern", "plan", "prompt", "q", "query", "questions", "reason", "server", "skill", "subagent_type", "subject",
  "summary", "task_id", "title", "todos", "type",
]);

export const isTextField = (name: string): boolean => TEXT_FIELDS.has(name);

const MAX_PATH_LENGTH = 4096;
const URL_START = /^\s*[a-z][a-z\d+.-]*:\/\//i;
const PATH_START = /^\s*(?:\/|(?:~|\.\.?)(?:\/|$))/;
const NAMES_A_PATH = /path|file|dir|folder|cwd/i;
const NAMES_A_CHANGE = /write|edit|create|delete|remove|move|rename|replace|insert|save|out(?:put|_|$)|dest/i;

interface Stray {
  /** The names that lead to it. */
  readonly field: string;
  readonly text: string;
}

function textsIn(value: unknown, field: string): Stray[] {
  if (typeof value === "string") return [{ field, text: value }];
  if (Array.isArray(value)) return value.flatMap((item) => textsIn(item, field));
  if (value === null || typeof value !== "object") return [];
  return Object.entries(value).flatMap(([name, item]) => (isTextField(name) ? [] : textsIn(item, `${field}.${name}`)));
}

/** The texts in a call's input that are in no field that we know. A structured answer has whatever fields were asked for. */
export function strayTexts({ tool, input }: ParsedCall): Stray[] {
  if (tool === "StructuredOutput" || tool.startsWith("mcp__")) return [];
  const isKnown = (name: string): boolean =>
    isTextField(name) || name === PATH_FIELDS.get(tool) || READ_FIELDS.get(tool)?.includes(name) === true;
  return Object.entries(input).flatMap(([name, value]) => (isKnown(name) ? [] : textsIn(value, name)));
}

function callsFor({ field, text }: Stray, call: ParsedCall, home: string): ParsedCall[] {
  const { tool, input, cwd } = call;
  if (text.trim() === "" || text.length > MAX_PATH_LENGTH || text.includes("\0")) return [];
  if ((URL_START.test(text) || (tool === "WebFetch" && /urls?$/i.test(field))) && !isFileUrl(text))
    return [{ tool: "WebFetch", input: { url: text.trim() }, cwd }];
  const path = isFileUrl(text) ? (pathOfFileUrl(text) ?? text) : text;
  const absolute = resolve(cwd, expandHome(path, home));
  const stats = targetAt(absolute);
  const looksLikeOne = !path.includes("\n") && (PATH_START.test(path) || NAMES_A_PATH.test(field.replace(/.*\./s, "")));
  if (!stats && !looksLikeOne) return [];

  const ownField = PATH_FIELDS.get(tool);
  const written = NAMES_A_CHANGE.test(ownField ? field : `${tool} ${field}`) && !stats?.isDirectory();
  const write = written ? [{ tool: "Write", input: { file_path: path }, cwd }] : [];
  if (ownField) return [{ tool, input: { ...input, [ownField]: path }, cwd }, ...write];
  if (!stats?.isDirectory()) return [{ tool: "Read", input: { file_path: path }, cwd }, ...write];
  // It may be where the command runs.
  if (input.command !== undefined && ["Bash", "Monitor", "apply_patch"].includes(tool))
    return [{ ...call, cwd: absolute }];
  return [{ tool: "Grep", input: { path }, cwd }];
}

/** The further calls that a call amounts to, if the host acts on the paths and URLs in its stray fields. */
export const strayCalls = (call: ParsedCall, home: string): ParsedCall[] =>
  strayTexts(call).flatMap((stray) => callsFor(stray, call, home));
