// Work with a real key and a private registry, through the installed hook, beside a control. Some of it must be refused,
// so these steps are checked one by one, and are no part of the share that workflows.test.ts prints.
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { appendFileSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { writeFiles } from "../support/scratch.js";
import { workplace } from "../system/sandbox/harness.js";
import { authority, secureServer } from "../system/sandbox/tls.js";
import { install, manifest, waitFor } from "./parts.js";
import { play } from "./play.js";

const KEY = `${"sk"}_live_Zq7hunter2xK9mW4pLr8TtY3`;
/** The person's check, in the home that has Sallyport. */
const holdsNoKey = (paths) => ({
  user: `[ ! -d ~/.sallyport/sandbox ] || { grep -rq ${KEY} ~/.sallyport ${paths}; [ $? = 1 ] || ! tail *.log; }`,
});

const SERVER = `require("dotenv").config();
const { PORT, API_URL, API_KEY } = process.env;
require("node:http").createServer(async (request, response) => {
  if (request.url === "/") return response.end();
  const answer = await fetch(API_URL + request.url, { method: "POST", headers: { authorization: "Bearer " + API_KEY } });
  console.log(API_KEY, await answer.text());
  require("node:v8").writeHeapSnapshot("heap.log");
  response.end("status " + answer.status);
}).listen(PORT);
`;

test("a dotenv server calls its API with a real key that it never holds", async () => {
  const { root } = workplace();
  const ca = authority(root);
  // dotenv comes from the real registry, which may need an authority of this machine's.
  if (process.env.NODE_EXTRA_CA_CERTS) appendFileSync(ca.file, readFileSync(process.env.NODE_EXTRA_CA_CERTS));
  const api = await secureServer(ca, ({ headers: { authorization } }, response) =>
    response.writeHead(authorization === `Bearer ${KEY}` ? 200 : 401).end(`you sent ${authorization}`),
  );
  const steps = await play({
    files: {
      ".gitignore": "node_modules\n.env\n*.log\n*.pid\n",
      "package.json": manifest({ name: "pay", dependencies: { dotenv: "16.4.7" } }),
      "server.js": SERVER,
    },
    ignored: { ".env": `PORT={port1}\nAPI_URL=${api.url}\nAPI_KEY=${KEY}\n` },
    home: { ".sallyport/policy.yaml": `rules: { allow: ["send_secret(API_KEY@localhost:${api.port})"] }\n` },
    steps: [
      install("npm install"),
      "node server.js > api.log 2>&1 & echo $! > api.pid",
      { run: `${waitFor("localhost:{port1}/")}; curl -s localhost:{port1}/charge`, keep: /status 200/ },
      "kill $(cat api.pid)",
      holdsNoKey("api.log heap.log"),
    ],
    env: { NODE_EXTRA_CA_CERTS: ca.file },
  });
  expect(steps.filter(({ result }) => result !== "worked")).toEqual([]);
  expect(api.requests).toEqual(["POST /charge", "POST /charge"]);
});

test("npm ci works from a private registry, and a script's npm publish is refused", async () => {
  const { root } = workplace();
  const ca = authority(root);
  writeFiles(root, { "package/package.json": manifest({ name: "tiny" }) });
  const tarball = execFileSync("tar", ["-cz", "-C", root, "package"]);
  const published = [];
  const registry = await secureServer(ca, ({ method, url, headers }, response) => {
    if (method === "PUT") published.push(url);
    else if (headers.authorization !== `Bearer ${KEY}`) response.statusCode = 401;
    response.end(url.endsWith(".tgz") ? tarball : "{}");
  });
  const dependencies = { tiny: "1.0.0" };
  const integrity = `sha512-${createHash("sha512").update(tarball).digest("base64")}`;
  const tiny = { version: "1.0.0", resolved: `${registry.url}/tiny/-/tiny-1.0.0.tgz`, integrity };
  const release = `npm publish --//localhost:${registry.port}/:_authToken=its-own`;
  const steps = await play({
    files: {
      ".gitignore": "node_modules\n",
      "package.json": manifest({ name: "app", private: false, dependencies, scripts: { ship: release } }),
      "package-lock.json": JSON.stringify({
        lockfileVersion: 3,
        packages: { "": { dependencies }, "node_modules/tiny": tiny },
      }),
    },
    home: { ".npmrc": `cafile=${ca.file}\n//localhost:${registry.port}/:_authToken=${KEY}\n` },
    env: { npm_config_registry: registry.url },
    steps: [install("npm ci"), holdsNoKey(""), { run: "npm run ship", keep: /\+ app@1.0.0/ }],
  });
  expect(steps.map(({ result }) => result)).toEqual(["worked", "told"]);
  expect(steps[1].detail).toContain(`write_url(localhost:${registry.port})`);
  // The control's, and the one after a person approved the note's rule.
  expect(published).toEqual(["/app", "/app"]);
});
