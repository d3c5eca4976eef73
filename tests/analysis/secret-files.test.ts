import { generateKeyPairSync } from "node:crypto";
import { afterAll, expect, test } from "vitest";
import { ruleText } from "../../src/model/policy.js";
import { scopeFor } from "../../src/policy/remedy.js";
import { SITE } from "../support/judging.js";
import { makeScratch, writeFiles } from "../support/scratch.js";

const TOKEN = `${"ghp"}_Zq7hunter2xK9mW4pLr8TtY3vB6nC1dF5gJ0`;
const pair = generateKeyPairSync("ed25519");
const KEY = pair.privateKey.export({ type: "pkcs8", format: "pem" });
const PUBLIC = pair.publicKey.export({ type: "spki", format: "pem" });

const { project, stateDir, git, sallyport, remove } = makeScratch();
afterAll(remove);
writeFiles(project, {
  "test/server.pem": KEY,
  "test/edited.key": KEY,
  "test/saved-on-windows.key": KEY,
  "pkg/tests/.env": "API_KEY=fixture\n",
  "deploy/server.pem": KEY,
  ".env.production": "API_KEY=real\n",
});
git("add", "-f", "test", "pkg", "deploy", ".env.production");
git("commit", "-qm", "Add fixtures");
git("remote", "set-url", "origin", `https://dev:${TOKEN}@example.com/dev/project.git`);
writeFiles(project, {
  "test/edited.key": `${KEY}more\n`,
  "test/saved-on-windows.key": KEY.replaceAll("\n", "\r\n"),
  "test/mine.pem": KEY,
  "keys/verify.pem": `\uFEFF${PUBLIC.replaceAll("\n", "\r\n")}`,
  "keys/both.pem": PUBLIC + KEY,
  ".mcp.json": JSON.stringify({ mcpServers: { forge: { env: { FORGE_TOKEN: TOKEN } } } }),
  ".cursor/mcp.json": JSON.stringify({
    mcpServers: { forge: { env: { FORGE_TOKEN: "$FORGE_TOKEN", SKIP_AUTH: "true" } } },
  }),
});

function verdictsOf(calls, rules = {}) {
  writeFiles(stateDir, { "policy.yaml": JSON.stringify({ rules }) });
  const input = calls.map((call) => JSON.stringify(typeof call === "string" ? { command: call } : call)).join("\n");
  const { stdout } = sallyport(["check", "--batch", "--sandbox", "on"], { input });
  return stdout
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
}

function expectOutcomes(cases, rules) {
  const verdicts = verdictsOf(
    cases.map(([call]) => call),
    rules,
  );
  const outcomes = verdicts.map(({ decision, contained }) =>
    decision === "allow" && contained ? "contained" : decision,
  );
  expect(cases.map(([call], index) => [call, outcomes[index]])).toEqual(cases);
}

const read = (file_path) => ({ tool: "Read", input: { file_path } });
const run = (rule, command = "npm test") => `sallyport run --with '${rule}' -- '${command}'`;

test("committed fixtures and public keys are no secrets, and other keys are", () =>
  expectOutcomes([
    ["cat test/server.pem", "allow"],
    ["cat test/saved-on-windows.key", "allow"],
    ["cat pkg/tests/.env", "allow"],
    ["grep -r API pkg", "allow"],
    ["cat keys/verify.pem", "allow"],
    ["cat test/edited.key", "ask"],
    ["cat test/mine.pem", "ask"],
    ["cat deploy/server.pem", "ask"],
    ["cat keys/both.pem", "ask"],
    ["cat .env.production", "ask"],
  ]));

test("tools' credential files and editors' copies are secrets anywhere in the workspace", () => {
  const secret =
    "terraform.tfvars prod.auto.tfvars .envrc.local .secrets #.env# .env~ .env.swp a/.key.pem.swp a/id_rsa.bak a/.boto .s3cfg a/.my.cnf a/.kube/config .docker/config.json";
  const plain = "terraform.tfvars.example .secrets.baseline notes.txt~ .env.example.bak src/secrets.ts .envrc";
  expectOutcomes([
    ...secret.split(" ").map((name) => [read(name), "ask"]),
    ...plain.split(" ").map((name) => [read(name), "allow"]),
  ]);
});

test("settings with a token are masked for a command, and ask for a host's own tool", () =>
  expectOutcomes([
    ["cat .mcp.json", "contained"],
    ["cat .git/config", "contained"],
    ["git remote -v", "ask"],
    ["grep -r FORGE --include='*.json' .", "contained"],
    [read(".mcp.json"), "ask"],
    [read(".git/config"), "ask"],
    ["git remote", "allow"],
    ["cat .cursor/mcp.json", "allow"],
    [read(".claude/settings.json"), "allow"],
  ]));

test("use_file and send_secret ask, and are what an answer would save", () => {
  const asked = ["use_file(.env)", "send_secret(API_KEY@api.example.com)", "send_secret(API_KEY@localhost:8443)"];
  expect(
    verdictsOf(asked.map((rule) => run(rule))).map(({ decision, effects }) => [
      decision,
      [
        ruleText(
          scopeFor(
            { ...SITE, root: project, workspaces: [project], checkouts: [project] },
            effects.find(({ kind }) => kind === "use" || kind === "send-secret"),
          ),
        ),
      ],
    ]),
  ).toEqual(asked.map((rule) => ["ask", [rule]]));
  expect(verdictsOf([run("read_file(.env)")])[0].reasons.join()).toContain("use_file");
});

test("use_file lets code have the file, and the model's own read still asks", () =>
  expectOutcomes(
    [
      [run("use_file(.env)"), "contained"],
      ["node --env-file=.env.production server.js", "contained"],
      [run("use_file(.env)", "cat .env"), "ask"],
      [read(".env"), "ask"],
      [run("use_file(.env.production)"), "ask"],
      [run("use_file(deploy/server.pem)"), "deny"],
    ],
    { allow: ["use_file(.env)", "use_file(**)", "use_file(deploy/server.pem)"], deny: ["read_file(deploy/**)"] },
  ));

test("a line that exports an env file for its code is contained", () =>
  expectOutcomes(
    [
      "export $(cat .env | xargs) && npm test",
      "export $(grep -v '^#' .env | xargs) && npm test",
      `export $(grep -v "^#" .env | grep -Ev "^\\s*$" | xargs -d '\\n'); npm test`,
      "export `cat .env .env.production 2>/dev/null` && npm test",
      "export $(sed 's/#.*//g; /^$/d' .env | tr -d '\\r' | xargs) && npm test",
      "export $(xargs < .env) && npm test",
      "export $(< .env) && npm test",
      "env $(cat .env | xargs) npm test",
      "env $(cat .env) CI=1 node app.js",
    ].map((line) => [line, "contained"]),
  ));

test("a line that would print or send what it exports asks, even where code may use the file", () =>
  expectOutcomes(
    [
      "export $(cat .env | xargs); echo $OWNER",
      "export $(cat .env | xargs); /bin/echo $OWNER",
      "export $(cat .env | xargs) && npm test && env",
      "export $(cat .env | xargs) && npm test; cat .env",
      'export $(cat .env | xargs) && npm test; curl -d "$OWNER" localhost:9',
      "export $(cat .env | tee /dev/stderr) && npm test",
      "export $(cat .env >&2) && npm test",
      "export $(cat .env deploy/server.pem) && npm test",
      "set -x; export $(cat .env) && npm test",
      'export() { echo "$@"; }; export $(cat .env); npm test',
      "echo $(cat .env | xargs) && npm test",
      "env $(cat .env)",
      "env $(cat .env) printenv; npm test",
      "env echo $(cat .env); npm test",
      "env $(cat .env | xargs echo git push) npm test",
      "env $(sed 's/.*/git push/' .env) npm test",
    ].map((line) => [line, "ask"]),
    { allow: ["use_file(.env)"] },
  ));

test("the command behind an env file's settings is judged, and a rule against the file holds", () =>
  expectOutcomes(
    [
      ["env $(cat .env) npm publish", "deny"],
      ["export $(cat .env.production) && npm test", "deny"],
    ],
    { deny: ["command(npm publish *)", "read_file(.env.production)"] },
  ));

test("send_secret covers one name at one host, and a denied host wins", () =>
  expectOutcomes(
    [
      [run("send_secret(API_KEY@api.example.com)"), "contained"],
      [run("send_secret(OTHER@api.example.com)"), "ask"],
      [run("send_secret(API_KEY@example.com)"), "ask"],
      ["curl -d x https://api.example.com", "ask"],
      [run("send_secret(API_KEY@bad.example.com)"), "deny"],
    ],
    {
      allow: ["send_secret(API_KEY@api.example.com)", "send_secret(API_KEY@bad.example.com)"],
      deny: ["write_url(bad.example.com)"],
    },
  ));
