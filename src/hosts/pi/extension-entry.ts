// Runs inside pi. It only carries calls to the hook command, and shows the hook's questions.
import { messageOf } from "../../model/errors.js";
import type { JsonObject } from "../../model/json.js";
import { textAt } from "../data.js";
import { type PluginSettings, runHook } from "../plugin-runner.js";

interface Context {
  readonly cwd: string;
  readonly hasUI: boolean;
  readonly ui: { confirm(title: string, message: string): Promise<boolean> };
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

  const contextFrom = (answer: Promise<JsonObject>): Promise<string | undefined> =>
    answer.then((said) => textAt(said, "context")).catch(() => undefined);

  pi.on("before_agent_start", async ({ systemPrompt }: { systemPrompt: string }, context) => {
    const text = await contextFrom(send("before_agent_start", {}, context));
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
    const text = await contextFrom(send("tool_result", { toolName, toolCallId, input, output }, context));
    return text === undefined ? undefined : { content: [...content, { type: "text", text }] };
  });
}
