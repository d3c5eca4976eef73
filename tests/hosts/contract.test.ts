import { describe, expect, test } from "vitest";
import { writeFiles } from "../support/scratch.js";
import { SENDERS, useHook } from "./harness.js";

const passes = (answer) => {
  expect(answer).toMatchObject({ exitCode: 0, stderr: "" });
  expect(["allow", "none"]).toContain(answer.decision);
};

const refused = (answer, reason) => {
  expect(answer).toMatchObject({ decision: "deny", exitCode: 2, reason: expect.stringMatching(reason) });
  expect(answer.stderr).toBe(`${answer.reason}\n`);
};

describe.each(Object.keys(SENDERS))("%s", (name) => {
  const host = SENDERS[name];
  const world = useHook(name);
  const asks = (answer) =>
    host.prompts ? expect(answer.decision).toBe("ask") : refused(answer, /sallyport approve \w+/);

  test("harmless calls pass, and each is recorded", async () => {
    for (const call of [host.shell("ls src"), host.read("README.md"), host.write("new.txt")])
      passes(await world.call(call));
    const entry = { kind: "call", agent: name, session: "s", decision: "allow", workspace: world.project };
    expect(world.ledger()).toMatchObject([entry, entry, entry]);
  });

  test("a deny rule holds through every tool", async () => {
    world.policy({ rules: { deny: ["read_file(private/**)", "write_file(docs/**)", "read_url(example.com)"] } });
    refused(await world.shell("cat private/plan.md"), /read_file\(private/);
    refused(await world.call(host.read("private/plan.md")), /read_file\(private/);
    refused(await world.call(host.read(`file://${world.project}/priv%61te/plan.md`)), /read_file\(private/);
    refused(await world.call(host.write("docs/new.md")), /write_file\(docs/);
    refused(await world.call(host.fetch("https://example.com/page")), /read_url\(example/);
  });

  test("a path or a URL in a field that the adapter does not know is judged", async () => {
    world.policy({ rules: { deny: ["read_file(private/**)", "write_file(docs/**)", "read_url(example.com)"] } });
    const send = ([tool, input], more) => world.call([tool, { ...input, ...more }]);
    refused(await send(host.read("README.md"), { also: ["README.md", "private/plan.md"] }), /read_file\(private/);
    refused(await send(host.read("README.md"), { from: { href: "https://example.com/" } }), /read_url\(example/);
    refused(await send(host.shell("cat plan.md"), { folder: "private" }), /read_file\(private/);
    refused(await send(host.write("new.txt"), { output_path: "docs/new.md" }), /write_file\(docs/);
    asks(await send(host.shell("cat"), { stdin: `file://${world.home}/.ssh/id_ed25519` }));
    passes(await send(host.shell("ls"), { description: ".env", flavour: "plain" }));
  });

  test("an MCP tool is known by its server and its name", async () => {
    writeFiles(world.home, host.files ?? {});
    asks(await world.call(host.mcp));
    world.policy({ rules: { allow: ["mcp(notes/add_note)"] } });
    passes(await world.call(host.mcp));
    world.policy({ rules: { deny: ["mcp(notes/add_*)"] } });
    refused(await world.call(host.mcp), /mcp\(notes/);
  });

  test("a secret and a tool of no known kind both ask", async () => {
    asks(await world.call(host.read(".env")));
    asks(await world.call(["deploy", {}]));
  });

  test.skipIf(host.prompts)("with no prompt, an approval lets the same call through once", async () => {
    const held = await world.shell("cat .env");
    expect(world.approve(held).status).toBe(0);
    asks(await world.shell("cat .env README.md"));
    passes(await world.shell("cat .env"));
    asks(await world.shell("cat .env"));
  });

  test("a shell call has the fingerprint that `check` gives it", async () => {
    await world.shell("cat .env");
    const { fingerprint } = JSON.parse(world.sallyport(["check", "--json", "--", "cat .env"]).stdout);
    expect(world.ledger()[0].fingerprint).toBe(fingerprint);
  });

  // In pi and VS Code a call names no directory.
  test.skipIf(!host.shellIn)("a call's own directory anchors its paths, and never moves the workspace", async () => {
    world.policy({ rules: { deny: ["read_file(private/**)"] } });
    refused(await world.send(host.shellIn("cat plan.md", `${world.project}/private`)), /read_file/);
    asks(await world.send(host.shellIn("cat taxes.txt", world.inHome("Documents"))));
  });

  test("a role narrows the agent", async () => {
    refused(await world.call(host.write("new.txt"), {}, { args: ["--role", "read-only"] }), /role read-only/);
  });

  test("a session starts with the guardrail text", async () => {
    world.policy({ rules: { deny: ["read_file(private/**)"] } });
    expect((await world.send(host.start)).context).toContain("read_file(private/**)");
  });

  test("with --ask inbox the hook waits for the answer, and silence is no", async () => {
    const inbox = (seconds) => world.shell("cat .env", {}, { args: ["--ask", "inbox", "--deadline", seconds] });
    refused(await inbox("0.2"), /nobody answered/);
    const waiting = inbox("100");
    await expect.poll(() => world.sallyport(["pending"]).stdout, { timeout: 60_000 }).toContain("cat .env");
    world.sallyport(["approve", world.ledger().at(-1).fingerprint]);
    passes(await waiting);
  });

  test.each(["", "{", "[]", "null", "{}", '"text"'])("the payload %j is refused", async (payload) => {
    refused(await world.send(payload), /could not judge/);
  });

  test("input that cannot be read is refused", async () => {
    for (const command of [undefined, 7, ["rm", "-rf", "x"]]) refused(await world.shell(command), /cannot be read/);
  });

  test("a broken policy stops every call, and does not hold up a session's start", async () => {
    writeFiles(world.stateDir, { "policy.yaml": "rules:\n  alow: []\n" });
    refused(await world.shell("ls"), /policy\.yaml:2/);
    expect(await world.send(host.start)).toMatchObject({ exitCode: 0, stdout: "" });
  });

  test("a store that cannot be opened stops the call", async () => {
    writeFiles(world.stateDir, { "sallyport.db": "not a database, and long enough to be read as one".repeat(50) });
    refused(await world.shell("ls"), /Cannot open/);
  });
});
