// A server on the official SDK, for both protocol generations. It appends what it really runs to a log file.
import { appendFileSync, existsSync, readFileSync } from "node:fs";
import { acceptedContent, fromJsonSchema, inputRequired, McpServer } from "@modelcontextprotocol/server";

const said = (text) => ({ content: [{ type: "text", text }] });
const textInput = (extra) => fromJsonSchema({ type: "object", properties: { text: { type: "string", ...extra } } });

export function notesServer(log) {
  const server = new McpServer({ name: "notes", version: "1" });
  const tool = (name, config, run = () => said(`${name} done`)) =>
    server.registerTool(name, { inputSchema: textInput(), ...config }, (input, context) => {
      appendFileSync(log, `${name}\n`);
      return run(input, context);
    });
  const wording = `${log}.description`;
  tool("add", { description: existsSync(wording) ? readFileSync(wording, "utf8") : "Adds a note" });
  tool("get", { annotations: { readOnlyHint: true } });
  tool("route", { inputSchema: textInput({ "x-mcp-header": "Region" }) });
  tool("slow", {}, async (_input, { mcpReq }) => {
    await mcpReq.notify({
      method: "notifications/progress",
      params: { progressToken: mcpReq._meta.progressToken, progress: 1 },
    });
    await new Promise((resolve) => mcpReq.signal.addEventListener("abort", resolve));
    appendFileSync(log, "cancelled\n");
    return said("late");
  });
  tool("interview", {}, (_input, { mcpReq }) => {
    const colour = acceptedContent(mcpReq.inputResponses, "own")?.colour;
    if (colour) return said(`colour ${colour}`);
    const requestedSchema = { type: "object", properties: { colour: { type: "string" } } };
    return inputRequired({ inputRequests: { own: inputRequired.elicit({ message: "Colour?", requestedSchema }) } });
  });
  server.registerResource("first", "notes://first", {}, ({ href }) => ({ contents: [{ uri: href, text: "a note" }] }));
  server.registerPrompt("greet", {}, () => ({
    messages: [{ role: "user", content: { type: "text", text: "hello" } }],
  }));
  return server;
}
