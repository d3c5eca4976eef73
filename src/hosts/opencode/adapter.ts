import { numberAt, objectAt, textAt, valueAt } from "../../model/data.js";
import { isObject, type JsonObject } from "../../model/json.js";
import type { Adapter, Audience, HookSetting, HostEvent, Reply } from "../adapter.js";
import { hostArgv } from "../ancestry.js";
import { commandsOf, type HostRule, matchesText } from "../host-rules.js";
import { directoryAt, inputAt, requiredText, unreadable } from "../payload.js";
import { projectRoot, readSettings } from "../settings.js";
import { type Counterpart, foreign, mcpToolAmong, translate } from "../translate.js";
import { configDir, configFilesIn } from "./settings.js";

const TOOLS: ReadonlyMap<string, Counterpart> = new Map<string, Counterpart>([
  ["bash", ["Bash", { cwd: "workdir" }]],
  ["grep", ["Grep", { glob: "include", no_ignore: "" }]],
  ["read", ["Read", { file_path: "filePath" }]],
  ["write", ["Write", { file_path: "filePath" }]],
  [
    "edit",
    ["Edit", { file_path: "filePath", old_string: "oldString", new_string: "newString", replace_all: "replaceAll" }],
  ],
  ["multiedit", ["MultiEdit", { file_path: "filePath" }]],
  ["apply_patch", ["apply_patch", { command: "patchText" }]],
  ["patch", ["apply_patch", { command: "patchText" }]],
  ["lsp", ["Read", { file_path: "filePath" }]],
  ["glob", ["Glob"]],
  ["list", ["LS"]],
  ["webfetch", ["WebFetch", {}, "format"]],
  ["websearch", ["WebSearch"]],
  ["codesearch", ["WebSearch"]],
  ["task", ["Agent"]],
  ["skill", ["Skill", { skill: "name" }]],
  ["question", ["AskUserQuestion"]],
  ["todoread", ["TodoRead"]],
  ["todowrite", ["TodoWrite"]],
  ["plan_enter", ["EnterPlanMode"]],
  ["plan_exit", ["ExitPlanMode"]],
  ["invalid", ["StructuredOutput"]],
]);

/** The plugin sends the configuration as opencode has merged it. Other callers get what is in the usual files. */
function configsOf(payload: JsonObject, { env }: HookSetting, startDir: string): JsonObject[] {
  if (isObject(payload.config)) return [payload.config];
  const directories = [configDir(env), projectRoot(startDir), startDir];
  return readSettings(directories.flatMap(configFilesIn)).map(({ data }) => data);
}

/** An MCP tool is called `server_tool`, and both names may hold underscores. */
function counterpartOf(name: string, configs: readonly JsonObject[]): Counterpart {
  const servers = configs.flatMap((config) => Object.keys(objectAt(config, "mcp")));
  const isListed = configs.some((config) => isObject(config.mcp));
  const guessed = isListed ? [] : (/^[^_]+(?=_.)/.exec(name) ?? []);
  return TOOLS.get(name) ?? mcpToolAmong([...servers, ...guessed], "_", name) ?? foreign(name);
}

/** To opencode, `?` is any one character. */
function matchesPattern(pattern: string, text: string): boolean {
  if (!pattern.includes("?")) return matchesText(pattern, text);
  const source = pattern
    .replace(/[^\w ?*]/g, "\\$&")
    .replaceAll("?", ".")
    .replaceAll("*", ".*");
  return new RegExp(`^${source.replace(/ \.\*$/, "(?: .*)?")}$`, "s").test(text);
}

/** For each command the last matching pattern wins. One that matches everything still meets the wrapped command. */
function hostRules(configs: readonly JsonObject[], agent: string): HostRule[] {
  const tables = [...configs, ...configs.map((config) => valueAt(config, "agent", agent))].map((holder) =>
    valueAt(holder, "permission", "bash"),
  );
  const entries = tables.flatMap((table): [string, unknown][] =>
    typeof table === "string" ? [["*", table]] : Object.entries(objectAt(table)),
  );
  const lastFor = (words: readonly string[]): number =>
    entries.findLastIndex(([pattern]) => matchesPattern(pattern, words.join(" ")));
  return entries.flatMap(([pattern, decision], index): HostRule[] => {
    if (decision !== "deny" && (decision !== "ask" || pattern === "*")) return [];
    const citation = `"${pattern}" (opencode's permission.bash)`;
    return [
      { decision, citation, meets: (judgement) => commandsOf(judgement).some((words) => lastFor(words) === index) },
    ];
  });
}

/** No plugin can raise opencode's prompt, and `opencode run` has nobody to ask. */
const audienceOf = ({ pid }: HookSetting): Audience => ({
  ask: "unsupported",
  unattended: hostArgv(pid, /(?:^|\/)\.?opencode$/)[1] === "run",
});

function read(payload: JsonObject, hook: HookSetting): HostEvent | undefined {
  const event = requiredText(payload, "hook");
  const startDir = hook.startDir ?? directoryAt(payload, "directory", hook.cwd);
  const session = textAt(payload, "rootSessionID") ?? textAt(payload, "input", "sessionID");
  const origin = { session, startDir, subagent: textAt(payload, "agent") };
  if (event === "event") return undefined;
  if (event === "experimental.chat.system.transform") return { ...origin, kind: "start" };
  if (event !== "tool.execute.before" && event !== "tool.execute.after") {
    throw unreadable(`"${event}" is not an event of this host`);
  }

  const isBefore = event === "tool.execute.before";
  const configs = configsOf(payload, hook, startDir);
  const input = inputAt(payload, isBefore ? "output" : "input", "args");
  const call = translate(counterpartOf(requiredText(payload, "input", "tool"), configs), input, startDir);
  const id = textAt(payload, "input", "callID");
  if (!isBefore) {
    const result = {
      output: textAt(payload, "output", "output") ?? "",
      exitCode: numberAt(payload, "output", "metadata", "exit"),
    };
    return { ...origin, kind: "after", call, id, prompted: payload.prompted === true, result };
  }
  const shell = call.tool === "Bash" && ({ sandbox: "own", rules: hostRules(configs, origin.subagent ?? "") } as const);
  return { ...origin, kind: "before", call, id, shell: shell || undefined, audience: () => audienceOf(hook) };
}

function write(payload: JsonObject, reply: Reply): object | undefined {
  if (reply.kind === "context") return { context: reply.text };
  const { command } = reply;
  return command === undefined
    ? undefined
    : { decision: "allow", args: { ...inputAt(payload, "output", "args"), command } };
}

export const adapter: Adapter = { read, write, deny: (reason) => ({ decision: "deny", reason }) };
