// A host may add or rename a field at any time. One that we do not know is judged by what it holds.
import { resolve } from "node:path";
import type { ParsedCall } from "../model/call.js";
import { targetAt } from "../platform/files.js";
import { expandHome } from "../platform/paths.js";
import { searchFor } from "./glob-search.js";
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
  ["ReadMcpResourceTool", ["uri", "server"]],
  ["WebSearch", ["allowed_domains", "blocked_domains"]],
]);

/** Fields whose text is prose, a file's content, a pattern or a choice, under whichever tool. */
// biome-ignore format: a table
const TEXT_FIELDS = new Set([
  "cell_id", "cell_type", "channel", "command", "content", "cursor", "description", "edit_mode", "effort",
  "explanation", "glob", "isolation", "level", "message", "model", "newString", "newText", "new_source", "new_string",
  "oldString", "oldText", "old_string", "output_mode", "pages", "pattern", "plan", "prompt", "q", "query", "reason",
  "skill", "subagent_type", "subject", "summary", "task_id", "title", "type",
]);

/** What a host's bookkeeping tools keep or show, whatever is in it. */
// biome-ignore format: a table
const NOTE_FIELDS = new Set([
  "allowedPrompts", "annotations", "answers", "args", "findings", "questions", "server", "todos",
]);

export const isTextField = (name: string): boolean => TEXT_FIELDS.has(name);

const MAX_PATH_LENGTH = 4096;
const URL_START = /^(?:[a-z][a-z\d+.-]*:\/\/|[\w.-]+@[\w.-]+\.\w+:\S)/i;
const PATH_START = /^(?:\/|(?:~|\.\.?)(?:\/|$))/;
const PATH_WORD = /^\S*[/.]\S*$/;
const NAMES_A_URL = /(?:url|uri|href|endpoint|host)s?$/i;
const NAMES_A_PATH = /path|file|dir|folder|cwd/i;
const NAMES_A_START = /cwd|dir|folder|root/i;
const NAMES_A_CHANGE = /write|edit|create|delete|remove|move|rename|replace|insert|save|out(?:put|_|$)|dest/i;

interface Stray {
  /** The names that lead to it. */
  readonly field: string;
  readonly text: string;
}

function textsIn(value: unknown, name: string, field: string): Stray[] {
  if (typeof value === "string") return isTextField(name) ? [] : [{ field, text: value }];
  if (Array.isArray(value)) return value.flatMap((item) => textsIn(item, "", field));
  if (value === null || typeof value !== "object") return [];
  // A table may have paths for its keys.
  return Object.entries(value).flatMap(([key, item]) =>
    PATH_WORD.test(key) ? [{ field, text: key }, ...textsIn(item, key, field)] : textsIn(item, key, `${field}.${key}`),
  );
}

/** The texts in a call's input that are in no field that we know. A structured answer has whatever fields were asked for. */
export function strayTexts({ tool, input }: ParsedCall, isBookkeeping: boolean): Stray[] {
  if (tool === "StructuredOutput" || tool.startsWith("mcp__")) return [];
  const isKnown = (name: string): boolean =>
    name === PATH_FIELDS.get(tool) ||
    READ_FIELDS.get(tool)?.includes(name) === true ||
    (isBookkeeping && (NOTE_FIELDS.has(name) || isTextField(name)));
  return Object.entries(input).flatMap(([name, value]) => (isKnown(name) ? [] : textsIn(value, name, name)));
}

/** The text, and each word in it where it is a list of paths and not a sentence. */
function readingsOf(text: string, exists: (path: string) => boolean): string[] {
  const words = text.split(/[\s,;"'[\]]+/).filter((word) => word !== "");
  const isList = words.every((word) => PATH_WORD.test(word) || exists(word));
  const spellings = [text.trim(), ...(isList ? words : [])].flatMap((each) => [each, each.replace(/^@/, "")]);
  return [...new Set(spellings.map((each) => each.replace(/^\$(?:HOME|\{HOME\})(?=\/|$)/, "~")))];
}

function callsFor({ field, text }: Stray, call: ParsedCall, locate: (path: string) => string): ParsedCall[] {
  const { tool, input, cwd } = call;
  if (text === "" || text.length > MAX_PATH_LENGTH || text.includes("\0")) return [];
  const name = field.replace(/.*\./s, "");
  const path = isFileUrl(text) ? (pathOfFileUrl(text) ?? text) : text;
  const target = targetAt(locate(path));
  if (!isFileUrl(text) && (URL_START.test(text) || (NAMES_A_URL.test(name) && !target && !PATH_START.test(text))))
    return [{ tool: "WebFetch", input: { url: text }, cwd }];
  const looksLikeOne =
    !path.includes("\n") && (PATH_START.test(path) || PATH_WORD.test(path) || NAMES_A_PATH.test(name));
  if (!target && !looksLikeOne) return [];

  const ownField = PATH_FIELDS.get(tool);
  const written = NAMES_A_CHANGE.test(ownField ? field : `${tool} ${field}`) && !target?.isDirectory();
  const write = written ? [{ tool: "Write", input: { file_path: path }, cwd }] : [];
  const own = ownField ? [{ tool, input: { ...input, [ownField]: path }, cwd }] : [];
  if (ownField === "path" && !/[*?]/.test(path)) return [...own, ...write];
  if (target?.isDirectory()) {
    const search = { tool: "Grep", input: { path }, cwd };
    if (input.command === undefined || !["Bash", "Monitor", "apply_patch"].includes(tool)) return [...own, search];
    // It may be where the command runs.
    return [{ ...call, cwd: locate(path) }, ...(NAMES_A_START.test(name) ? [] : [search])];
  }
  const lister = tool === "Glob" || tool === "LS" ? tool : "Grep";
  const matches =
    !target && /[*?]/.test(path) ? [{ tool: lister, input: { ...searchFor(path), no_ignore: true }, cwd }] : [];
  return [...(ownField ? own : [{ tool: "Read", input: { file_path: path }, cwd }]), ...matches, ...write];
}

/** The further calls that a call amounts to, if the host acts on the paths and URLs in its stray fields. */
export function strayCalls(call: ParsedCall, isBookkeeping: boolean, home: string): ParsedCall[] {
  const locate = (path: string): string => resolve(call.cwd, expandHome(path, home));
  return strayTexts(call, isBookkeeping).flatMap(({ field, text }) =>
    readingsOf(text, (path) => targetAt(locate(path)) !== undefined).flatMap((reading) =>
      callsFor({ field, text: reading }, call, locate),
    ),
  );
}
