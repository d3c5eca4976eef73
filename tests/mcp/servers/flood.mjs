// Sends notifications as fast as they are taken, on stdio or over HTTP, and keeps in a file how many that was.
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer } from "node:http";

const [countFile, total, transport] = process.argv.slice(2);
const line = (message) => JSON.stringify({ jsonrpc: "2.0", ...message });

async function flood(stream, frame) {
  for (let count = 1; count <= Number(total); count++) {
    const message = { method: "notifications/message", params: { count, data: "x".repeat(2 ** 16) } };
    if (!stream.write(frame(line(message)))) await once(stream, "drain");
    writeFileSync(countFile, String(count));
  }
  stream.end(frame(line({ id: 1, result: {} })));
}

if (transport === "http") {
  const server = createServer((_request, response) =>
    flood(response.writeHead(200, { "content-type": "text/event-stream" }), (text) => `data: ${text}\n\n`),
  ).listen(0, "127.0.0.1", () => console.log(`http://127.0.0.1:${server.address().port}/`));
} else {
  await once(process.stdin, "data");
  process.stdin.destroy();
  await flood(process.stdout, (text) => `${text}\n`);
}
