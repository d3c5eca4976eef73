import { once } from "node:events";
import { chmodSync } from "node:fs";
import { createServer } from "node:net";
import { describe, expect, onTestFinished, test } from "vitest";
import { shellQuote } from "../../../src/model/text.js";
import { CANARY, writeFiles } from "../../support/scratch.js";
import { hooked, node, PATIENT, USERS } from "../hooked.js";
import { server } from "./harness.js";

/** What the agent is told, by either route. */
const notesIn = ({ stderr = "", context = "" }) => `${stderr}\n${context}`.match(/^sallyport: .*/gm) ?? [];

/** Runs the command again as the first note advises, with a person's yes. */
const follow = (place, command, result) =>
  place.bash(`sallyport run ${/(?:--with '[^']+' )+/.exec(notesIn(result)[0])[0]}-- ${shellQuote(command)}`, {
    approve: true,
  });

const ledger = async (place) => (await place.sallyport(["log", "--json"])).stdout.trim().split("\n").map(JSON.parse);

/** Code that swallows its failure, and prints only whether there was one. */
const quietly = (code) => node(`try { ${code}; console.log("worked") } catch { console.log("no") }`);
const TAXES = quietly('fs.readFileSync(os.homedir() + "/Documents/taxes.txt")');

describe.each(USERS)("as $name", (user) => {
  test.each([
    ["a private file", TAXES, "read_file(~/Documents/taxes.txt)"],
    [
      "a credentials file",
      quietly('fs.readFileSync(os.homedir() + "/.aws/credentials")'),
      "use_file(~/.aws/credentials)",
    ],
    [
      "a protected file",
      quietly('fs.writeFileSync(".claude/settings.json", "{}")'),
      "write_file(.claude/settings.json)",
    ],
    ["a linked dependency", quietly('require("lib")'), "read_file(~/lib/**)"],
    [
      "a folder, to Python",
      `python3 -c 'import os; print("worked" if os.path.isdir("../lib") else "no")'`,
      "read_file(~/lib/**)",
    ],
  ])("%s is reported with exit 0 and no message, and the rule works", async (_, command, rule) => {
    const place = await hooked(user);
    writeFiles(place.home, { "lib/package.json": "{}", "lib/index.js": 'require("./more.js")', "lib/more.js": "" });
    await place.byHand("ln -s ../../lib node_modules/lib");
    const result = await place.bash(`${command} 2>/dev/null | tail -1`);
    expect(result).toMatchObject({ status: 0, stdout: "no\n", stderr: "" });
    expect(notesIn(result)).toEqual([expect.stringContaining(`sallyport run --with '${rule}' --`)]);
    const again = await follow(place, command, result);
    expect([again.stdout, notesIn(again)]).toEqual(["worked\n", []]);
  });
});

test("a socket is reported with the rule that opens it", async () => {
  const place = await hooked();
  const path = `${place.home}/db.sock`;
  const listener = createServer((socket) => socket.end("worked")).listen(path);
  await once(listener, "listening");
  onTestFinished(() => listener.close());
  const command = node(`net.connect("${path}").on("error", () => {}).pipe(process.stdout)`);
  const result = await place.bash(command);
  expect(notesIn(result)).toEqual([expect.stringContaining("--with 'write_file(~/db.sock)' --")]);
  expect((await follow(place, command, result)).stdout).toBe("worked");
});

test("a local port is reported with the rule that opens it", async () => {
  const place = await hooked();
  const { port } = await server();
  const command = node(`fetch("http://localhost:${port}").then((r) => r.text()).then(console.log, () => {})`);
  const result = await place.bash(command);
  expect(notesIn(result)).toEqual([expect.stringContaining(`--with 'write_url(localhost:${port})' --`)]);
  expect((await follow(place, command, result)).stdout).toBe("hello\n");
});

test("a program that does not load the library is understood from its message", async () => {
  const place = await hooked();
  const result = await place.bash(
    `env -u LD_PRELOAD ${node('fs.readFileSync(os.homedir() + "/Documents/taxes.txt")')} 2>&1 | cat`,
  );
  expect(notesIn(result)).toEqual([expect.stringContaining("'read_file(~/Documents/taxes.txt)'")]);
});

test("a cause is told once in a session, and again with each failure", async () => {
  const place = await hooked();
  expect(notesIn(await place.bash(`${TAXES}; ${TAXES}`))).toHaveLength(1);
  expect(notesIn(await place.bash(TAXES))).toHaveLength(0);
  expect(notesIn(await place.bash(TAXES, { session: "another" }))).toHaveLength(1);
  expect(notesIn(await place.bash(`${TAXES}; exit 3`))).toHaveLength(1);
});

test("nothing is said where nothing was withheld", async () => {
  const place = await hooked();
  for (const code of [
    'fs.readFileSync(os.homedir() + "/absent.txt")',
    'require("absent")',
    'throw new Error("EACCES: src/app.ts")',
  ])
    expect(await place.bash(node(code)).then((result) => [result.status, notesIn(result)])).toEqual([1, []]);
});

test("what a server is refused after its command has returned comes with a later call", async () => {
  const place = await hooked();
  await place.bash(`(until [ -e go ]; do sleep 0.1; done; ${TAXES}; sleep 60) > /dev/null 2>&1 &`);
  await expect
    .poll(async () => notesIn(await place.bash("touch go")), PATIENT)
    .toEqual([expect.stringContaining("taxes.txt")]);
});

test("files that git makes on a second try are not reported", async () => {
  const place = await hooked();
  expect(notesIn(await place.bash(node('child_process.execSync("git add notes")')))).toEqual([]);
});

test("a hook that stashes, as lint-staged does, gets no note", async () => {
  const place = await hooked();
  place.write({
    ".git/hooks/pre-commit": "#!/bin/sh\ngit stash store -m backup $(git stash create) && git stash drop\n",
  });
  chmodSync(`${place.project}/.git/hooks/pre-commit`, 0o755);
  const result = await place.bash("git add -A && git commit -qm Work");
  expect([result.status, notesIn(result)]).toEqual([0, []]);
});

test("a program with AddressSanitizer runs beside the library", async () => {
  const place = await hooked();
  place.write({ "main.c": "int main(void) { return 7; }" });
  const result = await place.bash("cc -fsanitize=address main.c -o main && ./main");
  expect([result.status, result.all]).toEqual([7, ""]);
});

test("a submodule that code would clone is refused whole, and the rules work", async () => {
  const place = await hooked();
  await place.byHand(`git config --global protocol.file.allow always; git clone -q . dist/upstream
    git submodule -q add "$PWD/dist/upstream" vendor; git commit -qm Vendor; rm -rf vendor .git/modules; mkdir vendor`);
  const command = node('child_process.execSync("git submodule update --init")');
  const result = await place.bash(command);
  expect(notesIn(result)).toEqual([expect.stringContaining("--with 'write_file(.git/modules/**)'")]);
  expect(place.has("vendor/.git")).toBe(false);
  expect((await follow(place, command, result)).status).toBe(0);
  expect(place.git("-C", "vendor", "log", "--format=%s")).toBe("Start\n");
});

test("a signing key is never the advice", async () => {
  const place = await hooked();
  await place.byHand("rm ~/.ssh/id_ed25519; ssh-keygen -q -t ed25519 -N '' -f ~/.ssh/id_ed25519");
  place.write({ "release.sh": "#!/bin/sh\nssh-keygen -Y sign -n file -f ~/.ssh/id_ed25519 < README.md\n" });
  chmodSync(`${place.project}/release.sh`, 0o755);
  const result = await place.bash("./release.sh");
  expect(notesIn(result)).toEqual([
    expect.stringMatching(/your keys from ssh-keygen.* --with 'unconfined\(\.\/release\.sh\)' --/),
  ]);
  expect((await follow(place, "./release.sh", result)).stdout).toContain("SSH SIGNATURE");
});

test("a refused core.hooksPath is reported with the command to approve", async () => {
  const place = await hooked();
  const result = await place.bash(node('child_process.spawnSync("git", ["config", "core.hooksPath", ".githooks"])'));
  expect(notesIn(result)).toEqual([
    expect.stringContaining("Run `git config core.hooksPath .githooks` as a command of its own"),
  ]);
  expect(await place.bash("git config core.hooksPath .githooks", { approve: true })).toMatchObject({
    decision: "ask",
    status: 0,
  });
});

test("the ledger has outcomes, and stats and suggest learn from them", async () => {
  const place = await hooked();
  const failing = `${TAXES}; exit 3`;
  for (const command of ["ls absent", failing, failing, failing]) await place.bash(command);
  await place.run(node("process.exit(7)"));
  const entries = await ledger(place);
  const outcomes = entries.filter(({ kind }) => kind === "outcome");
  expect(outcomes.map(({ exitCode }) => exitCode)).toEqual([2, 3, 3, 3, 7]);
  expect(outcomes[1]).toMatchObject({
    of: entries.find(({ call }) => call?.input.command === failing).hash,
    session: "session-1",
    durationMs: expect.any(Number),
    withheld: [{ what: "~/Documents/taxes.txt", rules: ["read_file(~/Documents/taxes.txt)"] }],
  });
  expect((await place.sallyport(["log", "verify"])).status).toBe(0);
  const json = async (name) => JSON.parse((await place.sallyport([name, "--json"])).stdout);
  expect((await json("stats")).outcomes).toMatchObject({ ended: 5, failed: 5, broken: 3, breaking: [{ count: 3 }] });
  expect(await json("suggest")).toMatchObject([{ rule: "read_file(~/Documents/taxes.txt)", failures: 3 }]);
  await place.sallyport(["grant", "read_file(~/Documents/taxes.txt)"]);
  expect(await json("suggest")).toEqual([]);
  expect(JSON.stringify(entries)).not.toContain(CANARY);
});

test("suggest offers no credentials, however often code asks for them", async () => {
  const place = await hooked();
  for (let count = 0; count < 3; count++) await place.bash(node('fs.readFileSync(os.homedir() + "/.aws/credentials")'));
  expect(JSON.parse((await place.sallyport(["suggest", "--json"])).stdout)).toEqual([]);
});

describe("clients that ignore HTTP_PROXY", () => {
  const JAVA = `public class Get { public static void main(String[] a) throws Exception {
    System.out.println(new String(java.net.URI.create(a[0]).toURL().openStream().readAllBytes())); } }`;

  test.each([
    ["Node's fetch", node("fetch(process.argv[1]).then((r) => fetch(r.url)).then((r) => r.text()).then(console.log)")],
    ["java", "java Get.java"],
  ])("%s uses the proxy, and prints no warning", async (_, client) => {
    const place = await hooked();
    // The user's own proxy stands in for the rest of the network.
    const upstream = await server();
    place.write({ "Get.java": JAVA });
    place.policy({ rules: { allow: ["read_url(api.test)"] } });
    const env = { http_proxy: upstream.url };
    expect(await place.bash(`${client} http://api.test/a`, { env })).toMatchObject({ stdout: "hello\n", stderr: "" });
    expect([...new Set(upstream.requests)]).toEqual([expect.stringMatching(/^GET http:\/\/api.test(?::80)?\/a$/)]);
    expect(notesIn(await place.bash(`${client} http://other.test/`, { env }))).toEqual([
      expect.stringContaining("'read_url(other.test)'"),
    ]);
  });
});

test.each([
  ["the host's own variables", "node -e 0", { CLAUDE_CODE_MESSAGING_TOKEN: "f3a9c2e17b5d4086a1c9" }],
  ["the shell's last directory", "python3 -c pass", { OLDPWD: "{home}/Documents" }],
  [
    "Claude Code's guard for rm",
    node('child_process.execSync("rm -f absent")'),
    { PATH: "{home}/.claude/rm-guard/1:{path}" },
  ],
  ["a check for being online", node('dns.lookup("registry.yarnpkg.com", () => {})'), {}],
])("there is no note on %s", async (_, command, variables) => {
  const place = await hooked();
  writeFiles(place.home, { ".claude/rm-guard/1/rm": "" });
  const fill = (text) => text.replace("{home}", place.home).replace("{path}", place.env.PATH);
  const env = Object.fromEntries(Object.entries(variables).map(([name, value]) => [name, fill(value)]));
  const result = await place.bash(command, { env });
  expect([result.status, notesIn(result)]).toEqual([0, []]);
});

test("a lookup of a registry is reported where the command shows that it failed", async () => {
  const place = await hooked();
  const result = await place.bash(node('dns.lookup("registry.npmjs.org", (error) => console.log(error.code))'));
  expect(notesIn(result)).toEqual([expect.stringContaining("ignores HTTP_PROXY")]);
});

test("a note starts on a line of its own", async () => {
  const place = await hooked();
  expect((await place.bash(`${TAXES}; printf working... >&2; exit 1`)).stderr).toMatch(/^working...\nsallyport: /);
});

test("a database and the password to it are asked for together", async () => {
  const place = await hooked();
  const { port } = await server();
  place.write({ ".env": `DATABASE_URL=postgres://shop:Tr0ub4dor-horse9@localhost:${port}/shop\n` });
  const logIn = `process.loadEnvFile(); const url = new URL(process.env.DATABASE_URL);
    fetch("http://localhost:" + url.port).then(() => console.log(url.password.endsWith("horse9")))`;
  const result = await place.bash(node(logIn));
  expect(notesIn(result)).toHaveLength(1);
  expect((await follow(place, node(logIn), result)).stdout).toBe("true\n");
});

test("npm version asks before it changes anything, and then raises the version once", async () => {
  const place = await hooked();
  await place.byHand("git add -A && git commit -qm Work");
  expect(await place.bash("npm version patch")).toMatchObject({
    ran: false,
    reason: expect.stringContaining("commits"),
  });
  expect((await place.bash("npm version patch", { approve: true })).stdout).toBe("v1.0.1\n");
  expect([place.git("tag"), place.git("status", "--short")]).toEqual(["v1.0.1\n", ""]);
  expect((await place.bash("npm version minor --no-git-tag-version")).stdout).toBe("v1.1.0\n");
});

test("a script that stops at its commit is not simply to be run again", async () => {
  const place = await hooked();
  const result = await place.bash(
    node('child_process.execSync("echo 2 > VERSION; git add VERSION; git commit -qm 2")'),
  );
  expect(notesIn(result)).toEqual([expect.stringMatching(/write_file\(.git\/HEAD\).* take that back first/)]);
});

test.each(["export $(cat .env | xargs) &&", "env $(grep -v '^#' .env | xargs)", "export $(xargs < .env);"])(
  "code after `%s` gets stand-ins",
  async (loading) => {
    const place = await hooked();
    const result = await place.bash(`${loading} ${node("console.log(btoa(process.env.OWNER))")}`);
    expect([result.status, atob(result.stdout).length]).toEqual([0, CANARY.length]);
    expect(atob(result.stdout)).not.toBe(CANARY);
  },
);

test("a line that sources .env for its code gets stand-ins, and one that would show or send a value asks", async () => {
  const place = await hooked();
  const result = await place.bash(`set -a; source .env; ${node("console.log(btoa(process.env.OWNER))")}`);
  expect([result.status, atob(result.stdout).length]).toEqual([0, CANARY.length]);
  expect(atob(result.stdout)).not.toBe(CANARY);
  expect(notesIn(result)).toEqual([expect.stringContaining("use_file(.env)")]);
  for (const line of ["source .env; echo $OWNER", 'source .env; npm test; curl -d "$OWNER" localhost:9'])
    expect((await place.bash(line)).reason).toContain("Read .env.");
});
