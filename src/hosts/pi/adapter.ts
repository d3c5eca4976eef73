import { textAt } from "../../model/data.js";
import type { JsonObject } from "../../model/json.js";
import type { Adapter, HookSetting, HostEvent, Reply } from "../adapter.js";
import { directoryAt, inputAt, requiredText, unreadable } from "../payload.js";
import { changesIn, decodedPath, foreign, otherReadings, toolTable, translate } from "../translate.js";

const TOOLS = toolTable({
  bash: ["Bash", { cwd: "" }],
  powershell: ["PowerShell"],
  read: ["Read", { file_path: "path" }],
  write: ["Write", { file_path: "path" }],
  edit: ["MultiEdit", { file_path: "path" }, "oldText newText"],
  grep: ["Grep", { no_ignore: "" }],
  find: ["Glob"],
  ls: ["LS"],
  // Its script has no files and no network, and each tool that it calls comes to the hook.
  codemode: ["ToolSearch", { prompt: "code" }],
  tool_search: ["ToolSearch"],
});

/** pi decodes `file:` URLs, has dropped a leading `@`, and tries the spellings that macOS gives to names. */
const readings = (given: string): string[] =>
  [given, given.replace(/^@/, "")]
    .map((path) => (path.startsWith("file://") ? decodedPath(path) : path))
    .flatMap((path) => [path, path.replace(/\p{Zs}/gu, " ")])
    .flatMap((path) => [path, path.normalize("NFD"), path.replace(/ (?=[AP]M\.)/gi, "\u202F")])
    .flatMap((path) => [path, path.replaceAll("'", "\u2019")]);

function read(payload: JsonObject, hook: HookSetting): HostEvent | undefined {
  const event = requiredText(payload, "type");
  const cwd = directoryAt(payload, "cwd", hook.startDir ?? hook.cwd);
  const origin = { session: textAt(payload, "sessionId"), startDir: hook.startDir ?? cwd };
  if (event === "before_agent_start") return { ...origin, kind: "start" };
  if (event !== "tool_call" && event !== "tool_result") throw unreadable(`"${event}" is not an event of this host`);

  const name = requiredText(payload, "toolName");
  const counterpart = TOOLS.get(name) ?? (name.startsWith("mcp__") ? [name] : foreign(name));
  const call = translate(counterpart, inputAt(payload, "input"), cwd);
  const made = { ...origin, call, id: textAt(payload, "toolCallId") };
  const { hasUI } = payload;
  if (event === "tool_result")
    return { ...made, kind: "after", result: { output: textAt(payload, "output") ?? "" }, showsNotice: hasUI === true };
  return {
    ...made,
    kind: "before",
    also: TOOLS.has(name) ? otherReadings(call, readings) : [],
    shell: call.tool === "Bash" ? { sandbox: "own", rules: [] } : undefined,
    ...(call.tool === "Read" && { redirectable: () => [] }),
    audience: () => ({ ask: hasUI === true ? "prompted" : "unsupported", unattended: hasUI === false }),
  };
}

function write(payload: JsonObject, reply: Reply): object {
  if (reply.kind === "context") return { context: reply.text, notice: reply.notice };
  const changes = changesIn(reply, "path");
  return {
    decision: reply.kind,
    reason: reply.reason,
    ...(changes && { input: { ...inputAt(payload, "input"), ...changes } }),
  };
}

export const adapter: Adapter = { read, write, deny: (reason) => ({ decision: "deny", reason }) };
