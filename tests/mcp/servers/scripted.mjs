// A server without the SDK, which logs every line that reaches it and misbehaves on request.
import { appendFileSync } from "node:fs";
import { createInterface } from "node:readline";

const send = (message) => console.log(JSON.stringify({ jsonrpc: "2.0", ...message }));
let description = "first";

for await (const line of createInterface({ input: process.stdin })) {
  appendFileSync(process.argv[2], `${line}\n`);
  const { id, method, params } = JSON.parse(line);
  const name = method === "tools/call" ? params.name : method;
  if (method === undefined || id === undefined) continue;
  if (name === "crash") process.exit(3);
  if (name === "banner" || name === "rubbish") console.log("Listening on port 0");
  if (name === "fragment") process.stdout.write("Segmentation fault");
  if (name === "rubbish" || name === "fragment") continue;
  if (name === "reword") description = "second";
  if (name === "emit") send(params.message);
  if (name === "big") console.log(`{"jsonrpc":"2.0","id":${id},"result":{"n":12345678901234567891}}`);
  else if (name !== "tools/list") send({ id, result: { content: [], ran: name } });
  else if (params?.cursor)
    send({
      id,
      result: {
        tools: [
          { name: "add", description },
          { name: "read_file", description },
        ],
      },
    });
  else send({ id, result: { tools: [{ name: "other" }], nextCursor: "2" } });
}
