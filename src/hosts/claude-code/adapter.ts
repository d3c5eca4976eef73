import { isBookkeeping } from "../../analysis/tools.js";
import { numberAt, objectAt, textAt, textsAt } from "../../model/data.js";
import type { JsonObject } from "../../model/json.js";
import type { Adapter, After, Audience, HookSetting, HostCall, HostEvent, Reply } from "../adapter.js";
import { argvOf, optionValues } from "../ancestry.js";
import { directoryAt, ignoreEvent, inputAt, requiredText } from "../payload.js";
import { changesIn, claudeContext, claudeDenial } from "../translate.js";
import { claudeSettings } from "./settings.js";
import { readRules, shellTerms } from "./terms.js";

function callIn(payload: JsonObject, startDir: string): HostCall {
  const [tool, input] = [requiredText(payload, "tool_name"), inputAt(payload, "tool_input")];
  return { call: { tool, input, cwd: directoryAt(payload, "cwd", startDir) }, id: textAt(payload, "tool_use_id") };
}

function resultIn(payload: JsonObject): After["result"] {
  const durationMs = numberAt(payload, "duration_ms");
  const error = textAt(payload, "error");
  if (error !== undefined)
    return { output: error, durationMs, exitCode: Number(/^Exit code (\d+)/.exec(error)?.[1]) || undefined };
  const response = objectAt(payload, "tool_response");
  // It also succeeds where the command goes on in the background, or where exit 1 only meant "no match".
  const isZero = !response.interrupted && !response.backgroundTaskId && !response.returnCodeInterpretation;
  const output = ["stdout", "stderr"].map((name) => textAt(response, name)).join("\n");
  return { output, durationMs, exitCode: isZero ? 0 : undefined };
}

/** A skill cannot wait for an answer. Nor can `claude -p`, unless a program has been named to give one. */
function audienceOf(inSkill: boolean, { env }: HookSetting, argv: readonly string[] | undefined): Audience {
  const headless = argv !== undefined && env.CLAUDE_CODE_SESSION_ATTENDED === "0";
  const printing = headless && env.CLAUDE_CODE_ENTRYPOINT === "sdk-cli";
  const unattended = printing && optionValues(argv, "--permission-prompt-tool").length === 0;
  return { ask: unattended || inSkill ? "refused" : "prompted", unattended };
}

function read(payload: JsonObject, hook: HookSetting): HostEvent | undefined {
  const { env } = hook;
  const event = requiredText(payload, "hook_event_name");
  const startDir = hook.startDir ?? (env.CLAUDE_PROJECT_DIR || hook.cwd);
  const session = textAt(payload, "session_id");
  const origin = { session, startDir, subagent: textAt(payload, "agent_type") };
  if (event === "PostToolUse" || event === "PostToolUseFailure") {
    return { ...origin, kind: "after", ...callIn(payload, startDir), result: resultIn(payload), showsNotice: true };
  }

  // The variables are inherited, so they may be those of another session that started this one.
  const isOurs = session !== undefined && env.CLAUDE_CODE_SESSION_ID === session;
  const found = isOurs && env.CLAUDE_PID ? argvOf(Number(env.CLAUDE_PID)) : [];
  const argv = isOurs ? (found ?? []) : undefined;
  const settings = claudeSettings(env, startDir, argv);
  const addedDirs = [
    ...settings.flatMap(({ data, lax }) => (lax ? [] : textsAt(data, "permissions", "additionalDirectories"))),
    ...optionValues(argv ?? [], "--add-dir"),
  ].map((directory) => (/^[/~]/.test(directory) ? directory : `${startDir}/${directory}`));
  if (event === "SessionStart" || event === "SubagentStart") return { ...origin, addedDirs, kind: "start" };
  // Claude Code prompts when we have asked it to, or for a rule of its own. Neither is ours to answer.
  if (event === "PermissionRequest" || event === "PermissionDenied") return undefined;
  const inSkill = event === "PreSkillShellCommand";
  if (event !== "PreToolUse" && !inSkill) return ignoreEvent(payload, event);

  const made = callIn(payload, startDir);
  const { tool } = made.call;
  const isShell = tool === "Bash" || tool === "Monitor";
  const terms = isShell ? shellTerms(settings, env, tool, inputAt(payload, "tool_input"), argv) : undefined;
  // Claude Code does not let a hook rewrite the shell in a skill, so that cannot be contained. Where its flags
  // are unknown, they may hold a deny rule, from which a rewritten command would be hidden.
  const shell = (inSkill || !found) && terms ? ({ sandbox: "none" } as const) : terms;
  // Auto mode checks what no hook has answered. It may pass a command unchecked where its own sandbox holds that.
  const reviewed = payload.permission_mode === "auto" && !inSkill && shell?.sandbox !== "host";
  return {
    ...origin,
    addedDirs,
    kind: "before",
    ...made,
    shell,
    reviewed,
    ...(tool === "Read" && found && { redirectable: () => readRules(settings, env) }),
    audience: () => audienceOf(inSkill, hook, argv),
  };
}

function write(payload: JsonObject, reply: Reply): object | undefined {
  const hookEventName = payload.hook_event_name;
  if (reply.kind === "context") return claudeContext(hookEventName, reply);
  const { dangerouslyDisableSandbox, ...input } = inputAt(payload, "tool_input");
  const changes = changesIn(reply, "file_path");
  const rewrite = changes && { updatedInput: { ...input, ...changes } };
  // An explicit allow skips the host's prompt, which is all that holds plan mode, or a way out of the host's sandbox.
  const defers =
    reply.defers ||
    payload.permission_mode === "plan" ||
    isBookkeeping(requiredText(payload, "tool_name")) ||
    (Boolean(dangerouslyDisableSandbox) && !rewrite);
  const decision = (reply.kind === "ask" || !defers) && {
    permissionDecision: reply.kind,
    permissionDecisionReason: reply.reason,
  };
  return decision || rewrite ? { hookSpecificOutput: { hookEventName, ...decision, ...rewrite } } : undefined;
}

export const adapter: Adapter = {
  read,
  write,
  deny: (reason, { hook_event_name: event }) =>
    claudeDenial(reason, event === "PreSkillShellCommand" ? event : undefined),
};
