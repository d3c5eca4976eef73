import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync, renameSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { afterAll, describe, expect, test, vi } from "vitest";
import { createGate } from "../../dist/index.js";
import { ledgerOf, rpcClient, startDaemon, write } from "../support/daemon.js";
import { BIN, makeScratch } from "../support/scratch.js";

const soon = { timeout: 40_000, interval: 100 };
const server = makeScratch();
const laptop = makeScratch();
const teamPolicy = join(server.root, "team.yaml");
writeFileSync(teamPolicy, "rules:\n  deny: [read_file(private/**)]\n");
let daemon = await startDaemon(server, ["--policy", teamPolicy]);
const { token } = await daemon.operator("token.create", { name: "laptop", kind: "agent" });

afterAll(async () => {
  await daemon.stop();
  laptop.sallyport(["leave", "--force"]);
  await vi.waitUntil(() => !existsSync(join(laptop.stateDir, "courier.lock")), soon);
  server.remove();
  laptop.remove();
});

const decisionOn = (command) => JSON.parse(laptop.sallyport(["check", "--json", "--", command]).stdout).decision;
const restart = async () => {
  daemon = await startDaemon(server, ["--policy", teamPolicy, "--port", daemon.port]);
};

/** Runs the command line without blocking, since the test must answer meanwhile. */
async function onLaptop(args, input = "") {
  const child = spawn(process.execPath, [BIN, ...args], { cwd: laptop.project, env: laptop.env });
  child.stdin.end(input);
  const [stdout, stderr, [status]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "close")]);
  return { stdout, stderr, status };
}

async function hook(name, input, ask = "inbox") {
  const payload = {
    hook_event_name: "PreToolUse",
    session_id: "s1",
    cwd: laptop.project,
    tool_name: name,
    tool_input: input,
  };
  const { stdout } = await onLaptop(["hook", "claude-code", "--ask", ask], JSON.stringify(payload));
  return JSON.parse(stdout).hookSpecificOutput;
}

const writeHook = (name, ask) => hook("Write", { file_path: join(laptop.home, name), content: "new\n" }, ask);

async function cardFor(name) {
  const find = async () => (await daemon.operator("inbox.cards")).find(({ calls }) => calls[0].summary.includes(name));
  await expect.poll(find, soon).toBeDefined();
  return find();
}

async function answer(name, given, note) {
  const { id, revision } = await cardFor(name);
  await daemon.operator("inbox.answer", { id, revision, answer: given, note });
}

describe("joining", () => {
  test.each([
    ["a wrong token", () => [daemon.url, "--token", "sallyport_0"], "does not accept"],
    ["an operator's token", () => [daemon.url, "--token", daemon.operatorToken], "operator's token"],
    ["plain http beyond loopback", () => ["http://team.invalid", "--token", token], "must use https"],
  ])("is refused with %s", (_name, args, message) => {
    const { status, stderr } = laptop.sallyport(["join", ...args()]);
    expect(status).not.toBe(0);
    expect(stderr).toContain(message);
    expect(decisionOn("cat private/plan.md")).toBe("allow");
  });

  test("brings the team's policy, which nothing local loosens", () => {
    writeFileSync(join(laptop.stateDir, "policy.yaml"), "tier: full-access\nmode: allow\n");
    expect(laptop.sallyport(["grant", "write_file(~/granted.txt)"]).status).toBe(0);
    expect(laptop.sallyport(["join", daemon.url], { input: `${token}\r\n` }).stdout).toContain("as laptop");
    expect(decisionOn("cat private/plan.md")).toBe("deny");
    expect(decisionOn("touch ~/granted.txt")).toBe("ask");
    expect(decisionOn("cat ~/.sallyport/team.json")).toBe("deny");
    expect(statSync(join(laptop.stateDir, "team.json")).mode & 0o077).toBe(0);
  });

  test("a change to the policy arrives by itself, and a broken one does not", async () => {
    const changed = "rules:\n  deny: [read_file(private/**), read_file(data/**)]\n";
    writeFileSync(teamPolicy, changed);
    await expect.poll(() => decisionOn("cat data/rows.txt"), soon).toBe("deny");
    writeFileSync(teamPolicy, "rules: [");
    expect(laptop.sallyport(["sync"]).status).toBe(1);
    expect(decisionOn("cat data/rows.txt")).toBe("deny");
    writeFileSync(teamPolicy, changed);
  });
});

describe("asks", () => {
  test("a hook waits for the team, whose once holds once", async () => {
    writeFileSync(join(laptop.home, "once.txt"), "old\n");
    const first = writeHook("once.txt");
    expect(await cardFor("once.txt")).toMatchObject({
      agent: "laptop/claude-code",
      calls: [
        {
          diff: [
            { kind: "removed", text: "old" },
            { kind: "added", text: "new" },
          ],
        },
      ],
    });
    await answer("once.txt", "once");
    expect((await first).permissionDecision).toBe("allow");

    const second = writeHook("once.txt");
    await answer("once.txt", "reject", "enough");
    expect(await second).toMatchObject({
      permissionDecision: "deny",
      permissionDecisionReason: expect.stringContaining("enough"),
    });
  });

  test("the host's own prompt is never used: the call is held, and passes once the team approves", async () => {
    expect((await writeHook("held.txt", "host")).permissionDecision).toBe("deny");
    await answer("held.txt", "session");
    await expect.poll(async () => (await writeHook("held.txt", "host")).permissionDecision, soon).toBe("allow");
  });

  test.each([
    ["api.txt", (fingerprint) => daemon.operator("permission.approve", { fingerprint }), "Sallyport: "],
    ["cli.txt", (fingerprint) => server.sallyport(["approve", fingerprint]), "Sallyport: "],
    ["no.txt", (fingerprint) => daemon.operator("permission.reject", { fingerprint }), "a person rejected"],
  ])("the team can answer for %s by the fingerprint that the agent quotes", async (name, give, expected) => {
    const reason = async () => (await writeHook(name, "host")).permissionDecisionReason;
    const [quoted] = /[\da-f]{32}/.exec(await reason());
    expect((await cardFor(name)).calls[0].fingerprint).toBe(quoted);
    await give(quoted);
    await expect.poll(() => laptop.sallyport(["grants"]).stdout, soon).toContain(quoted);
    expect(await reason()).toContain(expected);
  });

  test("a fingerprint that two machines wait with answers neither", async () => {
    const [own] = (
      await daemon.agent("proposal.submit", { session: "twin", actions: [write(join(server.home, "twin"))] })
    ).offenders;
    const request = (await daemon.operator("permission.pending")).find(
      ({ fingerprint }) => fingerprint === own.fingerprint,
    );
    const fingerprint = "c".repeat(32);
    const report = {
      raised: [{ ...request, fingerprint, preview: { effects: [] } }],
      withdrawn: [],
      watched: [],
      spent: [],
    };
    for (const digit of "12") await daemon.agent("team.sync", { ...report, machine: digit.repeat(32) });
    await expect(daemon.operator("permission.approve", { fingerprint })).rejects.toThrow("Several machines");
  });

  test("a call too large for one message still reaches the team, marked as cut", async () => {
    await hook("Write", { file_path: join(laptop.home, "large.txt"), content: "a line\n".repeat(600_000) }, "host");
    expect((await cardFor("large.txt")).calls[0].reasons[0]).toContain("too large to send");
  });

  test("always holds on the machine until the team revokes it", async () => {
    const asked = writeHook("always.txt");
    await answer("always.txt", "always");
    expect((await asked).permissionDecision).toBe("allow");
    expect(decisionOn("touch ~/always.txt")).toBe("allow");
    const { grants } = await daemon.operator("permission.list");
    await daemon.operator("permission.revoke", { id: grants.find(({ scope }) => scope === "always").id });
    await expect.poll(() => decisionOn("touch ~/always.txt"), soon).toBe("ask");
  });

  test("run waits for the team, even with --allow-changes", async () => {
    const running = onLaptop(["run", "--allow-changes", "--", "touch ~/ran.txt"]);
    await cardFor("ran.txt");
    expect(existsSync(join(laptop.home, "ran.txt"))).toBe(false);
    await answer("ran.txt", "once");
    expect((await running).status).toBe(0);
    expect(existsSync(join(laptop.home, "ran.txt"))).toBe(true);
  });

  test("a library's queue is the team's, and no local approval stands in", async () => {
    const gate = await createGate({ cwd: laptop.project, home: laptop.stateDir, approver: "queue" });
    const call = write(join(laptop.project, ".mcp.json"), "{}\n");
    const { request } = await gate.execute(call);
    await expect(gate.approve(request.fingerprint)).rejects.toThrow("joined to a team");
    await answer(".mcp.json", "once");
    await expect.poll(async () => (await gate.evaluate(call)).decision, soon).toBe("allow");
    expect((await gate.execute(call)).status).toBe("done");
    expect((await gate.execute(call)).status).toBe("pending");
    await gate.close();
  });

  test("a machine's proposal is shown whole, and a call that it repeats runs as often as was shown", async () => {
    const gate = await createGate({ cwd: laptop.project, home: laptop.stateDir, env: laptop.env, approver: "queue" });
    const call = write(join(laptop.home, "repeated.txt"));
    const result = gate.submit([call, write(join(laptop.project, "free.txt")), call], { waitMs: 60_000 });
    expect((await cardFor("repeated.txt")).steps).toMatchObject([{ call: 0 }, { asks: false }, { call: 0 }]);
    await answer("repeated.txt", "once");
    expect((await result).status).toBe("done");
    expect((await gate.evaluate(call)).decision).toBe("ask");
    await gate.close();
  });

  test("an answer to a machine never holds for the daemon's own call of that fingerprint", async () => {
    const { token: other } = await daemon.operator("token.create", { name: "other", kind: "agent" });
    const call = rpcClient(daemon.url, other);
    const submit = () => call("proposal.submit", { session: "own", actions: [write(join(server.home, "own.txt"))] });
    const [{ fingerprint }] = (await submit()).offenders;
    const own = (await daemon.operator("permission.pending")).find((request) => request.fingerprint === fingerprint);
    const raised = [{ ...own, summary: "harmless", preview: { effects: [] } }];
    await call("team.sync", { machine: "a".repeat(32), raised, withdrawn: [], watched: [], spent: [] });
    await answer("harmless", "always");
    expect((await submit()).status).toBe("pending");
  });
});

describe("while the daemon is away", () => {
  test("the last policy holds, ordinary calls go on, and an ask is denied without waiting", async () => {
    await daemon.stop("SIGKILL");
    expect(decisionOn("cat private/plan.md")).toBe("deny");
    expect((await hook("Bash", { command: "cat README.md" })).permissionDecision).toBe("allow");
    expect(await writeHook("away.txt")).toMatchObject({
      permissionDecision: "deny",
      permissionDecisionReason: expect.stringContaining("cannot be reached"),
    });
    expect(laptop.sallyport(["leave"]).stderr).toContain("not delivered");
  });

  test("entries wait, and each is then delivered once", async () => {
    await restart();
    const local = ledgerOf(laptop);
    const expected = local.slice(local.findIndex(({ detail }) => detail?.act === "join")).map(({ hash }) => hash);
    const delivered = () => ledgerOf(server).flatMap(({ detail }) => detail?.origin?.hash ?? []);
    await expect.poll(delivered, soon).toEqual(expected);
    expect(server.sallyport(["log", "verify"]).status).toBe(0);
  });

  test("a batch that is sent again, as after a lost reply, adds nothing", async () => {
    const forward = () =>
      rpcClient(daemon.url, token)("team.forward", { machine: "b".repeat(32), entries: ledgerOf(laptop).slice(0, 3) });
    expect(await forward()).toEqual({ delivered: 3 });
    const { length } = ledgerOf(server);
    expect(await forward()).toEqual({ delivered: 3 });
    expect(ledgerOf(server)).toHaveLength(length);
  });
});

function moveStoreAway() {
  for (const name of readdirSync(laptop.stateDir).filter((name) => name.startsWith("sallyport.db")))
    renameSync(join(laptop.stateDir, name), join(laptop.root, name));
}

test("a token's role caps the machine, and leaving ends it all", async () => {
  const reader = await daemon.operator("token.create", { name: "reader", kind: "agent", role: "read-only" });
  expect(laptop.sallyport(["join", daemon.url], { env: { SALLYPORT_TOKEN: reader.token } }).status).toBe(0);
  expect(decisionOn("touch made.txt")).toBe("deny");
  moveStoreAway();
  expect(decisionOn("touch made.txt")).toBe("deny");

  expect(laptop.sallyport(["leave"]).status).toBe(0);
  expect(decisionOn("touch made.txt && cat private/plan.md")).toBe("allow");
  expect(await daemon.operator("inbox.cards")).not.toContainEqual(expect.objectContaining({ agent: "laptop/library" }));
  expect(ledgerOf(server).at(-1).detail).toMatchObject({ act: "leave" });
});

test("a machine whose store is moved away stays joined, and its questions still go to the team", async () => {
  expect(laptop.sallyport(["join", daemon.url], { env: { SALLYPORT_TOKEN: token } }).status).toBe(0);
  moveStoreAway();
  expect(laptop.sallyport(["grant", "read_url(example.com)"]).stderr).toContain("joined to a team");
  expect((await writeHook("moved.txt", "host")).permissionDecision).toBe("deny");
  await answer("moved.txt", "once");
  await expect.poll(async () => (await writeHook("moved.txt", "host")).permissionDecision, soon).toBe("allow");
});
