import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, describe, expect, test } from "vitest";
import { bash, connect, ledgerOf, startDaemon, write } from "../support/daemon.js";
import { makeScratch } from "../support/scratch.js";

const soon = { timeout: 20_000 };
const scratch = makeScratch();
let daemon = await startDaemon(scratch);

afterAll(async () => {
  await daemon.stop();
  scratch.remove();
});

const inHome = (name) => join(scratch.home, name);
const submit = (actions, more = {}) => daemon.agent("proposal.submit", { session: "main", actions, ...more });
const evaluate = (call, session = "main") => daemon.agent("permission.evaluate", { session, call });
const waiting = async () => (await daemon.operator("permission.pending")).map(({ fingerprint }) => fingerprint);

/** Submits a write that asks, and gives its fingerprint. */
async function raise(name) {
  const { status, offenders } = await submit([write(inHome(name))]);
  expect(status).toBe("pending");
  return offenders[0].fingerprint;
}

test("it is ready on loopback, with two different tokens", () => {
  expect(daemon.url).toMatch(/^http:\/\/127\.0\.0\.1:\d+$/);
  expect(new Set([daemon.agentToken, daemon.operatorToken]).size).toBe(2);
});

describe("permission.evaluate", () => {
  test.each([
    ["cat README.md", "allow"],
    ["cat .env", "ask"],
    ["sallyport token create mine", "deny"],
  ])("gives the command line's verdict on %s", async (command, decision) => {
    const checked = JSON.parse(scratch.sallyport(["check", "--json", "--", command]).stdout);
    const { fingerprint, risk, required, reasons } = checked;
    expect(await evaluate(bash(command))).toMatchObject({ decision, fingerprint, risk, required, reasons });
  });

  test("queues nothing, yet its ask can be approved", async () => {
    const call = write(inHome("evaluated.txt"));
    const { fingerprint } = await evaluate(call);
    expect(await waiting()).not.toContain(fingerprint);
    await daemon.operator("permission.approve", { fingerprint });
    expect((await submit([call])).status).toBe("done");
  });
});

describe("proposal.submit", () => {
  test("runs the built-in tools in order", async () => {
    const actions = [
      write("made.txt", "one\n"),
      bash("cat made.txt"),
      { tool: "Read", input: { file_path: "made.txt" } },
    ];
    expect(await submit(actions)).toMatchObject({
      status: "done",
      results: [{ status: "done" }, { output: { stdout: "one\n", exitCode: 0 } }, { output: "one\n" }],
    });
  });

  test("runs nothing while one action asks, and all of it once that is approved", async () => {
    const actions = [write("first.txt"), write(inHome("second.txt"))];
    const held = await submit(actions);
    const [{ fingerprint }] = held.offenders;
    expect(held).toMatchObject({
      status: "pending",
      id: `permission:${fingerprint}`,
      offenders: [{ index: 1, required: "full-access", granted: "workspace-write" }],
    });
    expect(existsSync(join(scratch.project, "first.txt"))).toBe(false);

    await daemon.operator("permission.approve", { fingerprint, scope: "once" });
    expect((await submit(actions)).status).toBe("done");
    expect(readFileSync(inHome("second.txt"), "utf8")).toBe("text\n");
    expect((await submit(actions)).status).toBe("pending");
  });

  test("one deny sinks it", async () => {
    const sunk = await submit([write("never.txt"), write(join(scratch.stateDir, "note.txt"))]);
    expect(sunk).toMatchObject({ status: "denied", offenders: [{ index: 1 }] });
    expect(existsSync(join(scratch.project, "never.txt"))).toBe(false);
  });

  test("runs nothing from a directory outside its workspace", async () => {
    const call = { ...write("elsewhere.txt"), cwd: scratch.root };
    expect(await submit([call])).toMatchObject({
      status: "denied",
      message: expect.stringContaining("only in the workspace"),
    });
    expect((await evaluate(call)).decision).toBe("deny");
    expect(existsSync(join(scratch.root, "elsewhere.txt"))).toBe(false);
    expect((await submit([{ ...call, cwd: "docs" }])).status).toBe("done");
  });

  test("a rejection stands, with its note", async () => {
    await daemon.operator("permission.reject", {
      fingerprint: await raise("rejected.txt"),
      note: "use the docs folder",
    });
    const refused = await submit([write(inHome("rejected.txt"))]);
    expect(refused).toMatchObject({ status: "denied", message: expect.stringContaining("use the docs folder") });
  });
});

describe("waiting", () => {
  test("an answer on one connection releases an agent on another, and both are told", async () => {
    const agent = await connect(daemon.url, daemon.agentToken);
    const operator = await connect(daemon.url, daemon.operatorToken);
    const actions = [write(inHome("awaited.txt"))];
    const result = agent.call("proposal.submit", { session: "main", actions, waitMs: 60_000 });
    const { fingerprint } = await evaluate(actions[0]);
    for (const client of [agent, operator]) {
      await expect
        .poll(() => client.paramsOf("permission.requested"), soon)
        .toContainEqual(expect.objectContaining({ fingerprint }));
    }
    await operator.call("permission.approve", { fingerprint });
    expect((await result).status).toBe("done");
    const settled = { fingerprint, session: "main", outcome: "approved", by: "token:operator" };
    for (const client of [agent, operator]) {
      await expect.poll(() => client.paramsOf("permission.settled"), soon).toContainEqual(settled);
    }
  });

  test("the time-out denies, and takes the request off the queue", async () => {
    const result = await submit([write(inHome("late.txt"))], { waitMs: 200 });
    expect(result.status).toBe("denied");
    expect(await waiting()).not.toContain(result.offenders[0].fingerprint);
    expect(existsSync(inHome("late.txt"))).toBe(false);
  });

  test("a waiting proposal is one card, and one answer releases it", async () => {
    const result = submit([write(inHome("pair-1.txt")), write(inHome("pair-2.txt"))], { waitMs: 60_000 });
    const find = async () =>
      (await daemon.operator("inbox.cards")).find(({ calls }) => calls[0].summary.includes("pair-"));
    await expect.poll(async () => (await find())?.calls.length, soon).toBe(2);
    const { id, revision } = await find();
    await daemon.operator("inbox.answer", { id, revision, answer: "once" });
    expect((await result).status).toBe("done");
  });

  test("an agent that hangs up leaves no request behind", async () => {
    const agent = await connect(daemon.url, daemon.agentToken);
    const actions = [write(inHome("abandoned.txt"))];
    const { fingerprint } = await evaluate(actions[0]);
    const result = agent.call("proposal.submit", { session: "main", actions, waitMs: 60_000 });
    await expect.poll(waiting, soon).toContain(fingerprint);
    agent.socket.close();
    await expect(result).rejects.toThrow("closed");
    await expect.poll(waiting, soon).not.toContain(fingerprint);
  });
});

test("the command line answers what the daemon raised", async () => {
  expect(scratch.sallyport(["approve", await raise("by-hand.txt")]).status).toBe(0);
  expect((await submit([write(inHome("by-hand.txt"))])).status).toBe("done");
});

test("requests, answers, sessions and tokens survive a kill, and the ledger names who answered", async () => {
  const [answered, unanswered] = [await raise("answered.txt"), await raise("unanswered.txt")];
  await daemon.operator("permission.approve", { fingerprint: answered });
  const { agentToken } = daemon;
  await daemon.stop("SIGKILL");
  daemon = await startDaemon(scratch);

  expect(await waiting()).toContain(unanswered);
  expect((await submit([write(inHome("answered.txt"))])).status).toBe("done");
  const earlier = await connect(daemon.url, agentToken);
  expect(await earlier.call("permission.evaluate", { session: "main", call: bash("ls") })).toMatchObject({
    decision: "allow",
  });
  expect(ledgerOf(scratch)).toContainEqual(
    expect.objectContaining({ kind: "answer", fingerprint: answered, by: "token:operator" }),
  );
  expect(scratch.sallyport(["log", "verify"]).status).toBe(0);
});

test.each([
  ["permission.grant", { rule: "read_url(wide.example)", scope: "session" }, "needs a session"],
  ["permission.grant", { rule: "read_url(wide.example)", scope: "once" }, "scope"],
  ["permission.grant", { rule: "read_url(wide.example)", expires: 1000 }, "expires: there is no such parameter"],
  ["permission.set_tier", { sessionId: "main", tier: "full-access" }, "sessionId: there is no such parameter"],
  ["permission.set_tier", { session: "main" }, "tier: is missing"],
  ["token.create", { name: "wide", kind: "agent", roles: ["read-only"] }, "roles: there is no such parameter"],
])("%s refuses %j rather than give more than was meant", async (method, params, message) => {
  const before = await daemon.operator("permission.list");
  await expect(daemon.operator(method, params)).rejects.toMatchObject({
    code: -32602,
    message: expect.stringContaining(message),
  });
  expect(await daemon.operator("permission.list")).toEqual(before);
});

test("DELETE /api/permissions takes back a rejection by its fingerprint", async () => {
  const call = bash("echo rejected");
  const { fingerprint } = await evaluate(call);
  await daemon.operator("permission.reject", { fingerprint });
  expect((await evaluate(call)).decision).toBe("deny");
  await fetch(`${daemon.url}/api/permissions?fingerprint=${fingerprint}`, {
    method: "DELETE",
    headers: { authorization: `Bearer ${daemon.operatorToken}` },
  });
  expect((await evaluate(call)).decision).toBe("allow");
});

test("a stop denies what waits, and exits cleanly", async () => {
  const call = write(inHome("stopped.txt"));
  const { fingerprint } = await evaluate(call);
  const result = submit([call], { waitMs: 60_000 }).catch(() => "cut off");
  await expect.poll(waiting, soon).toContain(fingerprint);
  expect(await daemon.stop()).toBe(0);
  await result;
  expect(daemon.stderr()).toBe("");
  expect(ledgerOf(scratch).at(-1)).toMatchObject({ fingerprint, decision: "deny" });
});
