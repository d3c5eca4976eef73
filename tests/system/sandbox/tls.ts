import { once } from "node:events";
import { createServer } from "node:https";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";

export { authority } from "../../support/authority.js";

/** An HTTPS server on loopback that records what reaches it. `answer` also gets the body. */
export async function secureServer({ key, cert }, answer, host = "localhost") {
  const requests = [];
  const https = createServer({ key, cert }, async (request, response) => {
    requests.push(`${request.method} ${request.url}`);
    answer(request, response, await text(request));
  });
  await once(https.listen(0, host === "localhost" ? "127.0.0.1" : host), "listening");
  onTestFinished(() => {
    https.closeAllConnections();
    https.close();
  });
  const { port } = https.address();
  return { port, url: `https://${host}:${port}`, requests };
}
