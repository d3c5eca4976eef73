import { createReadStream, existsSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import type { ToolCall } from "../model/call.js";
import { asObject, type JsonObject } from "../model/json.js";
import { shellQuote } from "../model/text.js";

export interface PastCall {
  /** Where the agent was started, if the transcript says. */
  readonly startDir: string | undefined;
  /** Undefined for a line, or a tool's script, that cannot be read. */
  readonly call: ToolCall | undefined;
}

/** Codex's own tools that touch nothing. */
const CODEX_BOOKKEEPING =
  /^(?:update_plan|write_stdin|request_user_input|(?:spawn|wait|close|resume)_agent|wait|send_input|list_mcp_\w+)$/;

const text = (value: unknown): string | undefined => (typeof value === "string" ? value : undefined);

function parsed(json: unknown): JsonObject | undefined {
  try {
    return asObject(typeof json === "string" ? JSON.parse(json.replace(/^\uFEFF/, "")) : json);
  } catch {
    return undefined;
  }
}

/** The transcripts at these paths: files, or folders to search. */
export const transcriptFiles = (paths: readonly string[]): string[] =>
  paths.filter(existsSync).flatMap((path) =>
    statSync(path).isDirectory()
      ? readdirSync(path, { recursive: true, withFileTypes: true })
          .filter((entry) => entry.isFile() && entry.name.endsWith(".jsonl"))
          .map((entry) => join(entry.parentPath, entry.name))
      : [path],
  );

function claudeCalls({ message, cwd }: JsonObject): ToolCall[] {
  const { content } = asObject(message);
  const uses = Array.isArray(content) ? content.map(asObject).filter(({ type }) => type === "tool_use") : [];
  return uses.map(({ name, input }) => ({ tool: String(name), input, cwd: text(cwd) }));
}

function codexShell({ cmd, command = cmd, workdir, working_directory }: JsonObject, cwd: string | undefined): ToolCall {
  const directory = text(workdir ?? working_directory) ?? cwd;
  if (Array.isArray(command) && command[0] === "apply_patch")
    return { tool: "apply_patch", input: { command: command[1] }, cwd: directory };
  const line = Array.isArray(command) ? command.map((word) => shellQuote(String(word))).join(" ") : command;
  return { tool: "Bash", input: { command: line }, cwd: directory };
}

function codexCalls(item: JsonObject, cwd: string | undefined): (ToolCall | undefined)[] {
  if (item.type === "local_shell_call") return [codexShell(asObject(item.action), cwd)];
  if (item.type !== "function_call" && item.type !== "custom_tool_call") return [];
  const name = String(item.name);
  const input = item.type === "function_call" ? parsed(item.arguments) : { input: item.input };
  if (CODEX_BOOKKEEPING.test(name)) return [];
  // `exec` takes a JavaScript program, and the calls that it makes are not in the transcript.
  if (!input || name === "exec") return [undefined];
  if (/^(?:exec_command|shell|shell_command|container\.exec)$/.test(name)) return [codexShell(input, cwd)];
  if (name === "apply_patch") return [{ tool: name, input: { command: input.input }, cwd }];
  if (name === "view_image") return [{ tool: "Read", input: { file_path: input.path }, cwd }];
  const server = text(item.namespace)?.replace(/__$/, "");
  return [{ tool: server?.startsWith("mcp__") ? `${server}__${name}` : name, input, cwd }];
}

/** The tool calls in a Claude Code or Codex transcript, a line at a time. */
export async function* readTranscript(file: string): AsyncGenerator<PastCall> {
  let startDir: string | undefined;
  let cwd: string | undefined;
  for await (const line of createInterface({ input: createReadStream(file), crlfDelay: Infinity })) {
    const record = line.trim() === "" ? {} : parsed(line);
    const item = asObject(record?.payload ?? record);
    if (record?.payload === undefined || /^(?:session_meta|turn_context)$/.test(String(record.type)))
      cwd = text(item.cwd) ?? cwd;
    startDir ??= cwd;
    const calls = record ? [...claudeCalls(record), ...codexCalls(item, cwd)] : [undefined];
    for (const call of calls) yield { startDir, call };
  }
}
