import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { makeScratch, writeFiles } from "../support/scratch.js";

const { project, stateDir, sallyport, remove } = makeScratch();
afterAll(remove);
const policy = {
  programs: [{ program: "shipit", does: "service-change", open: true, values: "-k", secrets: { "sign-in": "-k, #2" } }],
};
writeFiles(stateDir, { "policy.yaml": JSON.stringify(policy) });

/** The hook judges and records a command, and never runs it. */
function hook(command) {
  const payload = {
    hook_event_name: "PreToolUse",
    session_id: "s",
    cwd: project,
    tool_name: "Bash",
    tool_input: { command },
  };
  sallyport(["hook", "claude-code"], { input: JSON.stringify(payload) });
}

function record(command) {
  hook(command);
  return JSON.parse(sallyport(["log", "--json", "--last", "1"]).stdout);
}

const stored = () =>
  readdirSync(stateDir, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => readFileSync(join(entry.parentPath, entry.name), "latin1"))
    .join("\n");

const LINES = [
  "docker login -u dev -p X registry.example.com",
  "echo X | docker login --password-stdin",
  "echo X | gh secret set DEPLOY",
  "gh secret set DEPLOY --body 'X'",
  "gh auth login --with-token <<< X",
  "aws --profile dev configure set aws_secret_access_key X",
  `psql -c "ALTER USER app PASSWORD 'X'"`,
  "redis-cli -a X flushall",
  "kubectl create secret generic db --from-literal=url=X",
  "vault kv put kv/app first=X",
  "npm config set //registry.example.com/:_authToken X",
  "htpasswd -b users dev X",
  "openssl pkcs12 -export -passout pass:X",
  "mongosh -pX",
  "printf X | sudo -S true",
  "v=X; az login -u dev -p $v",
  "bash -c 'heroku config:set DB=X'",
  "shipit sign-in dev X",
];

test("nothing that is stored holds a secret that was typed into a command", () => {
  const typed = LINES.map((line, index) => line.replace("X", `opensesame${index}z`));
  for (const command of typed) hook(command);
  const recorded = sallyport(["log", "--json"])
    .stdout.trim()
    .split("\n")
    .map((line) => JSON.parse(line).call.input.command);
  expect(recorded.map((command) => command.replace("pass:", ""))).toEqual(
    LINES.map((line) => line.replace(/(?:pass:)?X/, "[redacted]")),
  );
  expect(stored().match(/.{0,80}opensesame\d+/g)).toBeNull();
});

test("a secret is found however the line quotes it, and the rest of the line stays", () => {
  const { call } = record(String.raw`SKIP_AUTH=true az login -p open\$'ses'"ame" && ls`);
  expect(call.input.command).toBe(`SKIP_AUTH=true az login -p [redacted]" && ls`);
});

test("a person can blank an entry, after which no file holds it and the chain still verifies", () => {
  sallyport(["reject", record("git push unlabelledsecret main").fingerprint]);
  const { seq } = JSON.parse(sallyport(["log", "--json", "--last", "1"]).stdout);
  expect(stored().includes("unlabelledsecret")).toBe(true);
  expect(sallyport(["log", "blank", String(seq)]).stdout).toContain(`Blanked entries ${seq - 1}, ${seq}`);
  expect(stored().includes("unlabelledsecret")).toBe(false);
  expect(sallyport(["log", "verify"])).toMatchObject({ status: 0, stdout: expect.stringContaining("blanked 2") });
  expect(["log", "stats", "replay", "suggest"].map((name) => sallyport([name]).stderr)).toEqual(["", "", "", ""]);
  expect(sallyport(["log", "prune", "--before", "2100-01-01"]).stdout).toContain("Removed the oldest");
  expect(sallyport(["log", "verify"])).toMatchObject({ status: 0, stdout: expect.stringContaining("pruned") });
});

test.each(["sallyport log blank 1", "sallyport log --json prune --before 1d"])("an agent's %s is denied", (line) =>
  expect(sallyport(["check", "--", line]).status).toBe(4),
);
