import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync } from "node:fs";
import { createServer } from "node:https";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";

/** A certificate authority in `file`, as a company has one, and a server's key and certificate from it. */
export function authority(root, names = "DNS:localhost,DNS:*.example.invalid,IP:127.0.0.1,IP:127.0.0.2") {
  const cwd = mkdtempSync(join(root, "authority-"));
  const make = (name, more) =>
    execFileSync(
      "openssl",
      `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=${name} -keyout ${name}.private -out ${name}.crt ${more}`
        .trim()
        .split(" "),
      { cwd, stdio: "pipe" },
    );
  make("company", "");
  make(
    "server",
    `-CA company.crt -CAkey company.private -addext subjectAltName=${names} -addext basicConstraints=CA:FALSE`,
  );
  const [key, cert] = ["server.private", "server.crt"].map((name) => readFileSync(join(cwd, name)));
  return { file: join(cwd, "company.crt"), key, cert };
}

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
  return { port, url: `https://${host}:${port}`, requests, https };
}
