// Runs inside pi. It only carries calls to the hook command, and shows the hook's questions.

import { textAt } from "../../model/data.js";
import { messageOf } from "../../model/errors.js";
import type { JsonObject } from "../../model/json.js";
import { type PluginSettings, runHook } from "../plugin-runner.js";

interface Context {
  readonly cwd: string;
  readonly hasUI: boolean;
  readonly ui: {
    confirm(title: string, message: string): Promise<boolean>;
    notify(message: string, type: "warning"): void;
  };
  readonly sessionManager: { getSessionId(): string };
}

interface ToolEvent {
  readonly toolName: string;
  readonly toolCallId: string;
  readonly input: Record<string, unknown>;
}

/** The part of pi's extension API that is used. */
export interface Pi {
  on<Event>(event: string, handler: (event: Event, context: Context) => Promise<object | undefined>): void;
}

export function register(pi: Pi, settings: PluginSettings): void {
  const confirmed = new Set<string>();

  async function send(type: string, event: object, { cwd, hasUI, sessionManager }: Context): Promise<JsonObject> {
    const payload = { ...event, type, cwd, hasUI, sessionId: sessionManager.getSessionId() };
    return JSON.parse((await runHook(settings, cwd, payload)) || "{}");
  }

  /** For an event that cannot stop anything. Resolves to the text for the model. */
  async function report(type: string, event: object, context: Context): Promise<string | undefined> {
    const answer = await send(type, event, context).catch(() => ({}));
    const notice = textAt(answer, "notice");
    if (notice) context.ui.notify(notice, "warning");
    return textAt(answer, "context");
  }

  pi.on("before_agent_start", async ({ systemPrompt }: { systemPrompt: string }, context) => {
    const text = await report("before_agent_start", {}, context);
    return text === undefined ? undefined : { systemPrompt: `${systemPrompt}\n\n${text}` };
  });

  pi.on("tool_call", async (event: ToolEvent, context) => {
    try {
      const answer = await send("tool_call", event, context);
      if (answer.decision === "ask") {
        if (!(await context.ui.confirm("Sallyport", textAt(answer, "reason") ?? ""))) {
          return { block: true, reason: "The user refused this call." };
        }
        confirmed.add(event.toolCallId);
      }
      Object.assign(event.input, answer.input);
      return undefined;
    } catch (error) {
      return { block: true, reason: messageOf(error) };
    }
  });

  pi.on("tool_result", async (event: ToolEvent & { content: readonly object[] }, context) => {
    const { toolName, toolCallId, input, content } = event;
    if (!confirmed.delete(toolCallId) && toolName !== "bash") return undefined;
    const output = content.map((part) => textAt(part, "text") ?? "").join("\n");
    const text = await report("tool_result", { toolName, toolCallId, input, output }, context);
    return text === undefined ? undefined : { content: [...content, { type: "text", text }] };
  });
}
