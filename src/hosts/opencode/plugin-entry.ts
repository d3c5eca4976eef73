// Runs inside opencode, on Bun. It only carries calls to the hook command, which judges them under Node.

import { objectAt, textAt } from "../../model/data.js";
import type { JsonObject } from "../../model/json.js";
import { type PluginSettings, runHook } from "../plugin-runner.js";

interface CallInput {
  readonly sessionID: string;
  readonly callID: string;
  readonly tool: string;
}

/** What the hook needs of the configuration. The rest holds API keys. */
function excerpt(config: unknown): JsonObject {
  const each = (key: string, part: (value: unknown) => JsonObject): JsonObject =>
    Object.fromEntries(Object.entries(objectAt(config, key)).map(([name, value]) => [name, part(value)]));
  const permissionOf = (holder: unknown): JsonObject => ({ permission: objectAt(holder).permission });
  return { ...permissionOf(config), agent: each("agent", permissionOf), mcp: each("mcp", () => ({})) };
}

/** The handlers that the plugin file gives to opencode. */
export function createHooks(
  { directory = process.cwd() }: { readonly directory?: string },
  settings: PluginSettings,
): object {
  const parents = new Map<string, string>();
  const agents = new Map<string, string>();
  const guardrails = new Map<string, Promise<unknown>>();
  const prompted = new Set<string>();
  let config: JsonObject | undefined;

  const rootOf = (session: string): string => (parents.has(session) ? rootOf(parents.get(session) ?? "") : session);

  async function send(hook: string, input: { readonly sessionID?: string }, more: object = {}): Promise<unknown> {
    const session = input.sessionID ?? "";
    const origin = { directory, config, agent: agents.get(session), rootSessionID: rootOf(session) };
    return JSON.parse((await runHook(settings, directory, { hook, input, ...origin, ...more })) || "{}");
  }

  return {
    async config(merged: unknown): Promise<void> {
      config = excerpt(merged);
    },
    async event({ event }: { readonly event: JsonObject }): Promise<void> {
      const [session, parent] = ["id", "parentID"].map((key) => textAt(event, "properties", "info", key));
      if (String(event.type).startsWith("session.") && session && parent) parents.set(session, parent);
      const call = textAt(event, "properties", "tool", "callID");
      if (event.type === "permission.asked" && call) prompted.add(call);
    },
    async "chat.message"({ sessionID }: CallInput, output: unknown): Promise<void> {
      const agent = textAt(output, "message", "agent");
      if (agent) agents.set(sessionID, agent);
      guardrails.delete(sessionID);
    },
    async "experimental.chat.system.transform"(
      input: Partial<CallInput>,
      { system }: { system: string[] },
    ): Promise<void> {
      const { sessionID = "" } = input;
      const answer =
        guardrails.get(sessionID) ?? send("experimental.chat.system.transform", { sessionID }).catch(() => ({}));
      guardrails.set(sessionID, answer);
      const text = textAt(await answer, "context");
      if (text) system.push(text);
    },
    async "tool.execute.before"(input: CallInput, output: { readonly args: object }): Promise<void> {
      const { args } = objectAt(await send("tool.execute.before", input, { output }));
      // opencode keeps its own reference to the arguments, so they are changed in place.
      if (args) Object.assign(output.args, args);
    },
    async "tool.execute.after"(input: CallInput, output: { output: string }): Promise<void> {
      const wasPrompted = prompted.delete(input.callID);
      if (!wasPrompted && input.tool !== "bash") return;
      const answer = await send("tool.execute.after", input, { output, prompted: wasPrompted }).catch(() => ({}));
      const note = textAt(answer, "context");
      if (note) output.output += `\n${note}`;
    },
  };
}
