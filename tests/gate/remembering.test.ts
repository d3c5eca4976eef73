import { execFile } from "node:child_process";
import { join, resolve } from "node:path";
import { promisify } from "node:util";
import { describe, expect, test, vi } from "vitest";
import { BIN } from "../support/scratch.js";
import { bash, deploy, get, note, PATIENT, read, scripted, useGates, write } from "./setup.js";

const world = useGates();
const decision = async (gate, call) => (await gate.evaluate(call)).decision;
const cli = (...args) => world.scratch.sallyport(args);
const node = (...args) =>
  promisify(execFile)(process.execPath, args, { cwd: world.scratch.project, env: world.scratch.env });
const jsonLines = ({ stdout }) =>
  stdout
    .split("\n")
    .filter(Boolean)
    .map((line) => JSON.parse(line));

async function approved(call, scope, options = {}) {
  const gate = await world.open({ approver: "queue", ...options });
  await gate.approve((await gate.evaluate(call)).fingerprint, { scope });
  return gate;
}

describe("once", () => {
  test("is bound to the fingerprint, and spent by one of many calls", async () => {
    const gate = await approved(deploy());
    expect((await gate.execute(deploy("production"))).status).toBe("pending");
    await Promise.all(Array.from({ length: 20 }, () => gate.execute(deploy())));
    expect(world.ran).toEqual([deploy().input]);
  });

  test("is spent by one of several processes", async () => {
    await approved(deploy());
    const script = `import { createGate } from ${JSON.stringify(resolve(import.meta.dirname, "../../dist/index.js"))};
      const gate = await createGate();
      gate.register({ name: "deploy", tier: "full-access", run: () => 1 });
      console.log((await gate.execute(${JSON.stringify(deploy())})).status);`;
    const outputs = await Promise.all(Array.from({ length: 5 }, () => node("--input-type=module", "-e", script)));
    expect(outputs.map(({ stdout }) => stdout.trim()).sort()).toEqual(["denied", "denied", "denied", "denied", "done"]);
  });
});

describe("session and always", () => {
  test("are keyed by the effect's scope, not by the tool or the line", async () => {
    const gate = await approved(bash("curl https://example.com/a && git push origin fix"), "session");
    expect(await decision(gate, get("https://example.com/other"))).toBe("allow");
    expect(await decision(gate, bash("git push origin topic"))).toBe("allow");
    expect(await decision(gate, bash("curl https://example.org"))).toBe("ask");
    expect(await decision(gate, bash("curl -d x https://example.com"))).toBe("ask");
  });

  test("session holds for the gate and its children, and always for the repository and its worktrees", async () => {
    const gate = await approved(deploy(), "session");
    await approved(get("https://example.com"), "always");
    const worktree = join(world.scratch.home, "worktree");
    world.scratch.git("worktree", "add", "-q", worktree);
    const [inWorktree, elsewhere] = [
      await world.open({ cwd: worktree }),
      await world.open({ cwd: join(world.scratch.home, "Documents") }),
    ];
    expect(await decision(gate.child(), deploy("other"))).toBe("allow");
    expect(await decision(await world.open(), deploy())).toBe("ask");
    expect(await decision(inWorktree, get("https://example.com"))).toBe("allow");
    expect(await decision(elsewhere, get("https://example.com"))).toBe("ask");
  });

  test("a saved rule escapes glob characters", async () => {
    const gate = await approved(write("~/*.txt"), "always");
    expect(await decision(gate, write("~/*.txt", "other"))).toBe("allow");
    expect(await decision(gate, write("~/a.txt"))).toBe("ask");
  });

  test("a saved rule holds no secret", async () => {
    const token = `ghp_${"Ab1".repeat(12)}`;
    const gate = await approved(bash(`shipit ${token}`), "always");
    expect(JSON.stringify([await gate.grants(), world.ledger()])).not.toContain(token);
    expect(await decision(gate, bash(`shipit ${token}`))).toBe("allow");
  });

  test("a grant may expire", async () => {
    const gate = await world.open();
    await gate.grant("tool(deploy)", { lifetimeMs: 3_600_000 });
    await gate.grant("read_url(example.com)", { lifetimeMs: 1 });
    await vi.waitFor(async () => expect(await decision(gate, get("https://example.com"))).toBe("ask"), PATIENT);
    expect(await decision(gate, deploy())).toBe("allow");
  });

  test("the ledger holds each act, who did it, and the true scope of the grant that allowed a call", async () => {
    const gate = await world.open({ approver: scripted("session"), agent: "builder" });
    await gate.execute(deploy());
    await gate.execute(deploy());
    await gate.revoke("tool(deploy)");
    await gate.setTier("read-only", { by: "the owner" });
    expect(world.ledger()).toMatchObject([
      { kind: "call", decision: "ask" },
      { kind: "grant", by: "approver" },
      { kind: "answer", by: "approver", detail: { scope: "session" } },
      { kind: "call", decision: "allow", detail: { scope: "session" } },
      { kind: "revoke", by: "builder" },
      { kind: "tier", by: "the owner" },
    ]);
  });
});

test("a rejection stands at every tier until it is revoked", async () => {
  const approver = scripted("once");
  const gate = await world.open({ approver, policy: { tier: "full-access", mode: "allow" } });
  const { fingerprint } = await gate.evaluate(deploy());
  await gate.reject(fingerprint, { feedback: "not on a Friday" });
  expect(await gate.execute(deploy())).toMatchObject({
    status: "denied",
    message: expect.stringContaining("not on a Friday"),
  });
  expect((await gate.execute(deploy("other"))).status).toBe("done");
  await gate.revoke(fingerprint);
  expect((await gate.execute(deploy())).status).toBe("done");
  expect(approver.asked).toEqual([]);
});

describe("the command line, on a running gate", () => {
  test("pending and approve", async () => {
    expect(cli("pending").stdout).toBe("Nothing is waiting.\n");
    const gate = await world.open({ approver: "queue" });
    const { request } = await gate.execute(deploy("\u001b[2Jstaging\u202e"));
    expect(jsonLines(cli("pending", "--json"))).toMatchObject([
      { fingerprint: request.fingerprint, call: request.call },
    ]);
    const listed = cli("pending").stdout;
    expect(listed).toContain("tool(deploy)");
    for (const control of ["\u001b", "\u202e"]) expect(listed + cli("pending", "--json").stdout).not.toContain(control);

    expect(cli("approve", request.fingerprint.slice(0, 6), "--scope", "session", "--expires", "1h").status).toBe(0);
    expect((await gate.execute(deploy("other"))).status).toBe("done");
    const [grant] = jsonLines(cli("grants", "--json"));
    expect(grant).toMatchObject({ rule: "tool(deploy)", scope: "session", by: expect.stringMatching(/^user:/) });
    expect(grant.expires).toBeLessThanOrEqual(Date.now() + 3_600_000);
    expect(cli("pending", "--json").stdout).toBe("");
  });

  test("reject and revoke", async () => {
    const gate = await world.open({ approver: "queue" });
    const { request } = await gate.execute(read(".env"));
    expect(cli("reject", request.fingerprint, "--feedback", "use the template").status).toBe(0);
    expect((await gate.execute(read(".env"))).message).toContain("use the template");
    expect(cli("revoke", cli("grants").stdout.split(" ")[0]).status).toBe(0);
    expect(await decision(gate, read(".env"))).toBe("ask");
  });

  test("grant, grants and revoke; parallel writers lose none", async () => {
    const gate = await world.open();
    const rules = ["a", "b", "c", "d", "e"].map((name) => `read_url(${name}.example.com)`);
    await Promise.all(rules.map((rule) => node(BIN, "grant", rule)));
    expect(
      jsonLines(cli("grants", "--json"))
        .map(({ rule }) => rule)
        .sort(),
    ).toEqual(rules);
    expect(cli("grants", "--json", "--cwd", world.scratch.root).stdout).toBe("");
    expect(jsonLines(cli("grants", "--json", "--all", "--cwd", world.scratch.root))).toHaveLength(5);
    expect(await decision(gate, get("https://a.example.com"))).toBe("allow");
    cli("revoke", rules[0]);
    expect(await decision(gate, get("https://a.example.com"))).toBe("ask");
  });

  test("tier", async () => {
    const gate = await world.open({ session: "mine" });
    expect(cli("tier").stdout).toBe("workspace-write\n");
    cli("tier", "read-only");
    expect(await decision(gate, write("a.txt"))).toBe("ask");
    cli("tier", "--reset");
    cli("tier", "full-access", "--session", "mine");
    expect(await decision(gate, deploy())).toBe("allow");
    expect(JSON.parse(cli("tier", "--json").stdout).tier).toBe("workspace-write");
  });

  test.each([
    [["approve", "abcdef"], 1, /No request/],
    [["approve", "abcdef", "--scope", "forever"], 2, /once, session, always/],
    [["approve", "permission:abc"], 2, /proposal/],
    [["grant", "launch(x)"], 2, /not an action/],
    [["grant", "tool(x)", "--scope", "session"], 2, /--session/],
    [["grant", "tool(x)", "--expires", "soon"], 2, /duration/],
    [["revoke", "nothing"], 1, /no grant/],
    [["tier", "root"], 2, /read-only/],
  ])("%j is refused", (args, status, message) => {
    expect(cli(...args)).toMatchObject({ status, stderr: expect.stringMatching(message) });
  });

  test("an agent cannot do any of it", async () => {
    const gate = await world.open({ policy: { mode: "allow" } });
    for (const line of ["approve abcdef", "reject abcdef", "grant 'tool(*)'", "revoke x", "tier full-access"]) {
      expect(await decision(gate, bash(`sallyport ${line}`))).toBe("deny");
    }
    expect(await decision(gate, note())).toBe("allow");
  });
});

test("a misspelt option is refused, and grants nothing", async () => {
  const gate = await world.open({ approver: "queue" });
  const { request } = await gate.execute(deploy());
  await expect(gate.grant("tool(deploy)", { expires: 1000 })).rejects.toThrow("lifetimeMs");
  await expect(gate.approve(request.fingerprint, { scope: "always", ttl: 1000 })).rejects.toThrow("lifetimeMs");
  expect(await gate.grants()).toEqual([]);
});
