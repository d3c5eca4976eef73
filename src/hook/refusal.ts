import type { HostName } from "../hosts/names.js";
import { messageOf } from "../model/errors.js";
import { redact } from "../model/redact.js";
import { visible } from "../model/text.js";

export interface HookAnswer {
  readonly stdout: string;
  readonly stderr: string;
  readonly exitCode: number;
}

export const EXIT_BLOCK = 2;

/** Starts the reason when the gate itself is at fault, rather than the call. */
export const FAILURE = "Sallyport could not judge this call, so it is stopped.";

function denial(host: HostName | undefined, reason: string, event: string | undefined): object {
  switch (host) {
    case "gemini-cli":
    case "opencode":
      return { decision: "deny", reason };
    case "cursor":
      return { permission: "deny", user_message: reason, agent_message: reason };
    case "copilot":
      return { permissionDecision: "deny", permissionDecisionReason: reason };
    default: {
      const hookEventName = event === "PreSkillShellCommand" ? event : "PreToolUse";
      return { hookSpecificOutput: { hookEventName, permissionDecision: "deny", permissionDecisionReason: reason } };
    }
  }
}

/** Refuses three ways at once, since each host overlooks one of them in some state. It needs no adapter loaded. */
export const refuse = (host: HostName | undefined, reason: string, event?: string): HookAnswer => ({
  stdout: `${JSON.stringify(denial(host, reason, event))}\n`,
  stderr: `${reason}\n`,
  exitCode: EXIT_BLOCK,
});

export const causeOf = (error: unknown): string => redact(messageOf(error)).split("\n").map(visible).join("\n");

export const refuseForFailure = (host: HostName | undefined, error: unknown, event?: string): HookAnswer =>
  refuse(host, `${FAILURE} ${causeOf(error)}\nTell the user: \`sallyport doctor\` shows what to mend.`, event);
