// A model that makes the given tool calls, one a turn, and then says "done". It speaks each host's wire format.
import { createServer } from "node:http";

const named = (events) => events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join("");
const plain = (events) => events.map((event) => `data: ${JSON.stringify(event)}\n\n`).join("");
const textOf = (value) => (typeof value === "string" ? value : JSON.stringify(value));

const anthropic = {
  results: ({ messages }) =>
    messages
      .flatMap(({ content }) => content)
      .filter((block) => block.type === "tool_result")
      .map((block) => block.content),
  reply(call, id) {
    const usage = { input_tokens: 1, output_tokens: 1 };
    const [block, delta] = call
      ? [
          { type: "tool_use", id: `toolu_${id}`, name: call.name, input: {} },
          { type: "input_json_delta", partial_json: JSON.stringify(call.input) },
        ]
      : [
          { type: "text", text: "" },
          { type: "text_delta", text: "done" },
        ];
    const message = { id: `msg_${id}`, type: "message", role: "assistant", model: "m", content: [], usage };
    return named([
      { type: "message_start", message },
      { type: "content_block_start", index: 0, content_block: block },
      { type: "content_block_delta", index: 0, delta },
      { type: "content_block_stop", index: 0 },
      { type: "message_delta", delta: { stop_reason: call ? "tool_use" : "end_turn" }, usage },
      { type: "message_stop" },
    ]);
  },
};

function responseItem(call, id) {
  if (!call) return { type: "message", role: "assistant", id, content: [{ type: "output_text", text: "done" }] };
  if (typeof call.input === "string") return { type: "custom_tool_call", call_id: id, ...call };
  return { type: "function_call", call_id: id, name: call.name, arguments: JSON.stringify(call.input) };
}

const responses = {
  results: ({ input }) => input.filter(({ type }) => type?.endsWith("_call_output")).map(({ output }) => output),
  reply: (call, id) =>
    named([
      { type: "response.created", response: { id } },
      { type: "response.output_item.done", item: responseItem(call, id) },
      { type: "response.completed", response: { id } },
    ]),
};

const gemini = {
  results: ({ contents }) => contents.flatMap(({ parts }) => parts).flatMap((part) => part.functionResponse ?? []),
  reply(call) {
    const part = call ? { functionCall: { name: call.name, args: call.input } } : { text: "done" };
    return plain([{ candidates: [{ content: { role: "model", parts: [part] }, finishReason: "STOP" }] }]);
  },
};

const chat = {
  results: ({ messages }) => messages.filter(({ role }) => role === "tool").map(({ content }) => content),
  reply(call, id) {
    const made = call && { name: call.name, arguments: JSON.stringify(call.input) };
    const said = made ? { tool_calls: [{ index: 0, id, type: "function", function: made }] } : { content: "done" };
    return `${plain([
      { choices: [{ index: 0, delta: { role: "assistant", ...said } }] },
      { choices: [{ index: 0, delta: {}, finish_reason: call ? "tool_calls" : "stop" }] },
    ])}data: [DONE]\n\n`;
  },
};

const FORMATS = [
  [/\/messages(\?|$)/, anthropic],
  [/\/responses$/, responses],
  [/:streamGenerateContent/, gemini],
  [/\/chat\/completions$/, chat],
];

/** From the instructions of Codex's reviewer. */
const REVIEW = /judging one planned/i;

/** Marks the prompt of a subagent, which is given `subagentCalls` to make. */
export const SUBAGENT_PROMPT = "You are the subagent under test.";

/** `seen` holds what the host last sent: the tools' results, a subagent's, and the whole request. */
export async function startMockModel(port, calls, subagentCalls = []) {
  const seen = { results: [], subagentResults: [], request: "", reviews: [] };
  let count = 0;
  const server = createServer(async (request, response) => {
    const text = Buffer.concat(await request.toArray()).toString();
    const format = FORMATS.find(([path]) => path.test(request.url))?.[1];
    if (!format) return response.writeHead(404).end();
    const body = JSON.parse(text);
    const results = format.results(body).map(textOf);
    const isSubagent = text.includes(SUBAGENT_PROMPT) && !text.includes("Begin the test");
    const isReview = REVIEW.test(text);
    if (isReview) seen.reviews.push(text);
    const hasTools = !isReview && body.tools?.length > 0;
    if (hasTools) Object.assign(seen, isSubagent ? { subagentResults: results } : { results, request: text });
    const call = hasTools ? (isSubagent ? subagentCalls : calls)[results.length] : undefined;
    response.writeHead(200, { "content-type": "text/event-stream" }).end(format.reply(call, `c${count++}`));
  });
  await new Promise((resolve) => server.listen(port, "127.0.0.1", resolve));
  return seen;
}
