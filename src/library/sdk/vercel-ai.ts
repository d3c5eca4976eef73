import {
  type LanguageModelMiddleware,
  type ModelMessage,
  type Tool,
  type ToolExecutionOptions,
  type ToolSet,
  wrapLanguageModel,
} from "ai";
import type { Decision } from "../../model/policy.js";
import { Gate } from "../gate.js";
import type { Inside } from "../inside.js";
import {
  type Declarations,
  declarationOf,
  type ExecutorFor,
  executorsFor,
  performForeign,
  warnInactive,
} from "./foreign-tools.js";
import { decline, hold, release } from "./held-calls.js";

export type { Declarations };

type Model = ReturnType<typeof wrapLanguageModel>;

/** Whether the run has just been resumed with a person's approval of this call. */
function isApproved(messages: readonly ModelMessage[], toolCallId: string): boolean {
  const last = messages.at(-1);
  if (last?.role !== "tool") return false;
  const approved = new Set(
    last.content.flatMap((part) => (part.type === "tool-approval-response" && part.approved ? [part.approvalId] : [])),
  );
  return messages.some(
    ({ role, content }) =>
      role === "assistant" &&
      typeof content !== "string" &&
      content.some(
        (part) =>
          part.type === "tool-approval-request" &&
          part.toolCallId === toolCallId &&
          approved.has(part.approvalId) &&
          // In `ai` 7 the application's own `toolApproval` may have answered.
          !("isAutomatic" in part && part.isAutomatic),
      ),
  );
}

const isStream = (value: unknown): value is AsyncIterable<unknown> => Symbol.asyncIterator in Object(value);

function gateTool(inside: Inside, name: string, tool: Tool, executorFor: ExecutorFor): Tool {
  const holdCall = (id: string, input: unknown): Promise<Decision> =>
    hold(inside, { id, call: { tool: name, input }, executor: executorFor() });
  async function run(input: unknown, options: ToolExecutionOptions): Promise<unknown> {
    const call = { tool: name, input };
    const executor = executorFor(() => tool.execute?.(input, options));
    if (isApproved(options.messages, options.toolCallId))
      await release(inside, { id: options.toolCallId, call, executor });
    const result = await performForeign(inside, call, executor, options.abortSignal);
    // The SDK hands the model the message of what `execute` throws.
    if (result.status === "refused") throw new Error(result.message);
    return result.output;
  }
  async function runToEnd(input: unknown, options: ToolExecutionOptions): Promise<unknown> {
    const output = await run(input, options);
    let last = output;
    if (isStream(output)) for await (const each of output) last = each;
    return last;
  }
  async function* runAsStream(input: unknown, options: ToolExecutionOptions): AsyncIterable<unknown> {
    const output = await run(input, options);
    yield* isStream(output) ? output : [output];
  }
  return {
    ...tool,
    // The SDK takes every yielded value for a preliminary result, so only a tool that streams may be wrapped so.
    execute: tool.execute?.constructor.name === "AsyncGeneratorFunction" ? runAsStream : runToEnd,
    // In `ai` 7 a caller's `toolApproval` keeps `needsApproval` from being asked. The call is held all the same, so
    // that a person's yes can release it.
    async onInputAvailable(options) {
      await tool.onInputAvailable?.(options);
      if (inside.defers) await holdCall(options.toolCallId, options.input);
    },
    async needsApproval(input, options) {
      // On resuming, the SDK asks again, and denies an approved call if the answer is now no.
      if (isApproved(options.messages, options.toolCallId)) return true;
      const decision = await holdCall(options.toolCallId, input);
      if (decision !== "allow") return decision === "ask";
      return typeof tool.needsApproval === "function"
        ? tool.needsApproval(input, options)
        : tool.needsApproval === true;
    },
  };
}

/** The same tools, with every call passing through the gate. With the queue, an ask is a tool approval request. */
export function gateTools<Tools extends ToolSet>(gate: Gate, tools: Tools, declarations: Declarations = {}): Tools {
  const inside = Gate.inside(gate);
  const gated = Object.entries(tools).map(([name, tool]) => {
    const declaration = declarationOf(declarations, name);
    if (tool.execute || declaration === "registered") {
      return [name, gateTool(inside, name, tool, executorsFor(name, declaration))];
    }
    warnInactive(name, tool.type === "provider" ? "the provider runs it" : "it has no execute function");
    return [name, tool];
  });
  return Object.fromEntries(gated);
}

type ApprovalStatus = string | { readonly type: string } | undefined;

interface ApprovalOptions {
  readonly toolCall: { readonly toolName: string; readonly toolCallId: string; readonly input: unknown };
  readonly messages: ModelMessage[];
}

/** A `toolApproval` for `ai` 7. It asks a person wherever the gate would, and otherwise answers as `own` does. */
export const gateApproval =
  <Options extends ApprovalOptions, Status extends ApprovalStatus = undefined>(
    gated: ToolSet,
    own?: (options: Options) => Status | PromiseLike<Status>,
  ) =>
  async (options: Options): Promise<Status | "user-approval" | undefined> => {
    const status: ApprovalStatus = await own?.(options);
    const { toolName, toolCallId, input } = options.toolCall;
    const needsApproval = Object.hasOwn(gated, toolName) && gated[toolName]?.needsApproval;
    const isDenied = (typeof status === "object" ? status.type : status) === "denied";
    const asks =
      !isDenied &&
      typeof needsApproval === "function" &&
      (await needsApproval(input, { toolCallId, messages: options.messages }));
    return asks ? "user-approval" : (status as Status);
  };

/** The same model, with the live guardrail text after the system prompt of every call. */
export function gateModel(gate: Gate, model: Model): Model {
  const middleware: LanguageModelMiddleware = {
    specificationVersion: "v3",
    async transformParams({ params }) {
      const { prompt } = params;
      const last = prompt.at(-1);
      for (const part of last?.role === "tool" ? last.content : []) {
        if (part.type === "tool-result" && part.output.type === "execution-denied") {
          await decline(Gate.inside(gate), part.toolCallId);
        }
      }
      const afterSystem = prompt.findLastIndex(({ role }) => role === "system") + 1;
      const guardrail = { role: "system", content: await gate.guardrailPrompt() } as const;
      return { ...params, prompt: prompt.toSpliced(afterSystem, 0, guardrail) };
    },
  };
  return wrapLanguageModel({ model, middleware });
}
