import { textAt, textsAt } from "../../model/data.js";
import type { JsonObject } from "../../model/json.js";
import type { Adapter, After, Audience, HookSetting, HostEvent, Reply } from "../adapter.js";
import { findAncestor, isOnTerminal } from "../ancestry.js";
import { directoryAt, ignoreEvent, inputAt, requiredText } from "../payload.js";
import { cannotPrompt, claudeContext } from "../translate.js";
import { callIn } from "./calls.js";
import { geminiSettings } from "./settings.js";
import { shellTerms } from "./terms.js";

const GEMINI = /(?:^|\/)gemini(?:\.[cm]?js)?$|\/gemini-cli\//;
const PROMPT_FLAG = /^(?:-[a-z]*p|--prompt(?:=|$))/;
const EDITOR_FLAG = /^--(?:experimental-)?acp\b/;

/**
 * Headless, Gemini CLI waits for ever on an ask. That `/dev/tty` opens proves nothing, since `gemini -p` is often run
 * from a terminal, so this repeats the test that Gemini CLI makes of itself.
 */
function audienceOf({ env, pid }: HookSetting): Audience {
  const gemini = findAncestor(pid, (argv) =>
    argv.slice(0, 4).some((word) => GEMINI.test(word) && !word.includes(" hook ")),
  );
  if (!gemini || gemini.argv.some((word) => EDITOR_FLAG.test(word))) return cannotPrompt();
  const headless =
    env.CI === "true" ||
    env.GITHUB_ACTIONS === "true" ||
    gemini.argv.some((word) => PROMPT_FLAG.test(word)) ||
    !isOnTerminal(gemini.pid);
  return { ask: headless ? "unsupported" : "prompted", unattended: headless };
}

/** Its text ends with the process group, after the exit code where that is not 0. */
function resultIn(payload: JsonObject): After["result"] {
  const output = textAt(payload, "tool_response", "llmContent") ?? "";
  const [, label, code] =
    /\n(?:(Exit Code|Signal|Background PIDs): (.*)\n)?Process Group PGID: \d+(?:\n<\/\w+>)?$/.exec(output) ?? [
      "",
      "none",
    ];
  return { output, exitCode: label === undefined ? 0 : label === "Exit Code" ? Number(code) : undefined };
}

function read(payload: JsonObject, hook: HookSetting): HostEvent | undefined {
  const event = requiredText(payload, "hook_event_name");
  // Here the payload's `cwd` is the project's root, and a call's own directory is in its input.
  const root = directoryAt(payload, "cwd", hook.startDir ?? hook.cwd);
  const startDir = hook.startDir ?? (hook.env.GEMINI_PROJECT_DIR || root);
  const origin = { session: textAt(payload, "session_id"), startDir };
  if (event === "SessionStart") return { ...origin, kind: "start" };
  if (event === "BeforeAgent") return { ...origin, kind: "turn" };
  if (event !== "BeforeTool" && event !== "AfterTool") return ignoreEvent(payload, event);

  const made = callIn(payload, root);
  const subagent = made.call.tool === "Agent" ? textAt(made.call.input, "subagent_type") : undefined;
  if (event === "AfterTool")
    return { ...origin, kind: "after", ...made, ends: subagent, result: resultIn(payload), showsNotice: true };
  const settings = geminiSettings(hook.env, startDir);
  return {
    ...origin,
    addedDirs: settings.flatMap(({ data }) => textsAt(data, "context", "includeDirectories")),
    kind: "before",
    ...made,
    shell: made.call.tool === "Bash" ? shellTerms(settings, hook.env, startDir) : undefined,
    anonymous: { spawns: subagent },
    audience: () => audienceOf(hook),
  };
}

function write(payload: JsonObject, reply: Reply): object {
  const hookEventName = payload.hook_event_name;
  if (reply.kind === "context") return claudeContext(hookEventName, reply);
  const { kind, reason, command } = reply;
  return {
    decision: kind,
    // The prompt shows `systemMessage`, and not `reason`.
    ...(kind === "ask" && { reason, systemMessage: reason }),
    ...(command !== undefined && {
      hookSpecificOutput: { hookEventName, tool_input: { ...inputAt(payload, "tool_input"), command } },
    }),
  };
}

export const adapter: Adapter = { read, write, deny: (reason) => ({ decision: "deny", reason }) };
