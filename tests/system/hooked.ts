// Plays Claude Code against the hook that `init` installs: the pre-tool event, the tool itself, the post-tool event.
import { randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { USERS, workplace } from "./sandbox/harness.js";

export { node, PATIENT, USERS, unseen } from "./sandbox/harness.js";

/**
 * A `workplace` with the hook installed in its scratch home.
 *
 * `bash` and `writeTool` resolve to `{ decision, reason, ran, status, stdout, stderr, all, context, message }`.
 * `context` is what the post-tool event told the agent, and `message` what it told the person. A call that asks runs
 * only with `approve: true`. The other options are `cwd`, `env`, `session` and `payload` (more fields for the events).
 */
export async function hooked(user = USERS[0], { init = [], ...placeOptions } = {}) {
  const place = workplace(user, placeOptions);
  const installed = await place.sallyport(["init", "claude-code", ...init]);
  if (installed.status !== 0) throw new Error(`init failed: ${installed.all}`);
  const { hooks } = JSON.parse(readFileSync(join(place.home, ".claude/settings.json"), "utf8"));

  async function send(event, fields, { cwd = place.project, env, session = "session-1", payload }) {
    const input = JSON.stringify({ hook_event_name: event, session_id: session, cwd, ...fields, ...payload });
    const options = { cwd, env: { CLAUDE_PROJECT_DIR: place.project, ...env }, input };
    const { status, stdout, stderr } = await place.launch(["sh", "-c", hooks[event][0].hooks[0].command], options).done;
    if (status !== 0) return { permissionDecision: "deny", permissionDecisionReason: stderr };
    const { hookSpecificOutput, systemMessage } = JSON.parse(stdout || "{}");
    return { ...hookSpecificOutput, systemMessage };
  }

  /** Resolves once the tool has started. `child` and `seen` are absent where it did not. */
  async function begin(tool, input, perform, options = {}) {
    const fields = { tool_name: tool, tool_input: input, tool_use_id: randomUUID(), permission_mode: "default" };
    const before = await send("PreToolUse", fields, options);
    const answer = { decision: before.permissionDecision, reason: before.permissionDecisionReason };
    if (answer.decision !== "allow" && !(answer.decision === "ask" && options.approve)) {
      return { ...answer, done: Promise.resolve({ ...answer, ran: false }) };
    }
    const used = before.updatedInput ?? input;
    const running = perform(used);
    const done = running.done.then(async (result) => {
      const { status, stdout, stderr, all } = result;
      const [event, outcome] =
        status === 0
          ? ["PostToolUse", { tool_response: { stdout, stderr, interrupted: false } }]
          : ["PostToolUseFailure", { error: `Exit code ${status}\n${all}`, is_interrupt: false }];
      const after = await send(event, { ...fields, tool_input: used, ...outcome }, options);
      return { ...answer, ran: true, ...result, context: after.additionalContext, message: after.systemMessage };
    });
    return { ...answer, ...running, done };
  }

  const startBash = (command, options = {}) =>
    begin("Bash", { command }, (input) => place.launch(["bash", "-c", input.command], options), options);

  const write = ({ file_path, content }) =>
    place.launch(["sh", "-c", 'mkdir -p "$(dirname "$0")" && cat > "$0"', file_path], { input: content });

  return {
    ...place,
    startBash,
    bash: async (command, options) => (await startBash(command, options)).done,
    writeTool: async (path, content, options) =>
      (await begin("Write", { file_path: resolve(place.project, path), content }, write, options)).done,
    /** What the user types in a terminal of their own. */
    byHand: (command, options) => place.launch(["bash", "-c", command], options).done,
  };
}
