import { existsSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { expect, test, vi } from "vitest";
import { CANARY } from "../support/scratch.js";
import { bash, deploy, get, note, PATIENT, read, scripted, useGates, write } from "./setup.js";

const world = useGates();
const site = get("https://example.com");

test("an admitted list runs in order", async () => {
  const gate = await world.open();
  expect(await gate.submit([write("a.txt", "A"), read("a.txt")])).toMatchObject({
    status: "done",
    results: [{ status: "done" }, { status: "done", output: "A" }],
  });
  expect(await gate.submit([])).toEqual({ status: "done", results: [] });
  await expect(gate.submit(note())).rejects.toThrow(/list of calls/);
  await expect(gate.submit(Array(1001).fill(note()))).rejects.toThrow(/at most 1000/);
});

test.each(["queue", scripted("once"), undefined])("one deny sinks it, and nobody is asked", async (approver) => {
  const gate = await world.open({ approver, policy: { rules: { deny: ["read_file(private/**)"] } } });
  const result = await gate.submit([note(), deploy(), read("private/plan.md")]);
  expect(result).toMatchObject({
    status: "denied",
    message: expect.stringContaining("Do not retry"),
    offenders: [
      { index: 1, decision: "ask" },
      { index: 2, decision: "deny" },
    ],
  });
  expect([world.ran, await gate.pending(), approver?.asked ?? []]).toEqual([[], [], []]);
});

test("a held proposal names only its offenders, and its id cannot be approved", async () => {
  const gate = await world.open({ approver: "queue" });
  const [a, b] = [(await gate.evaluate(deploy())).fingerprint, (await gate.evaluate(site)).fingerprint];
  const result = await gate.submit([note(), deploy(), site, deploy()]);
  const tiers = { required: "full-access", granted: "workspace-write" };
  expect(result).toMatchObject({
    status: "pending",
    id: `permission:${[a, b].sort().join(",")}`,
    offenders: [a, b, a].map((fingerprint, index) => ({ index: index + 1, fingerprint, ...tiers })),
  });
  expect((await gate.submit([site, deploy()])).id).toBe(result.id);
  expect((await gate.pending()).map(({ proposal }) => proposal)).toEqual(Array(4).fill(result.id));
  await expect(gate.approve(result.id)).rejects.toThrow(/proposal/);
  expect(world.ran).toEqual([]);
});

test("a held proposal spends no approval, and a run one does", async () => {
  const gate = await world.open({ approver: "queue" });
  const calls = [deploy(), site];
  const { offenders } = await gate.submit(calls);
  await gate.approve(offenders[0].fingerprint);
  expect(await gate.submit(calls)).toMatchObject({ status: "pending", offenders: [{ index: 1 }] });
  await gate.approve(offenders[1].fingerprint);
  expect((await gate.submit(calls)).status).toBe("done");
  expect((await gate.submit(calls)).offenders).toHaveLength(2);
});

test("one approval does not admit a call twice", async () => {
  const gate = await world.open({ approver: "queue" });
  await gate.approve((await gate.evaluate(deploy())).fingerprint);
  expect(await gate.submit([deploy(), deploy()])).toMatchObject({ status: "pending", offenders: [{ index: 1 }] });
  expect(world.ran).toEqual([]);
});

test.each(["once", "session"])("approving each offender (%s) admits a list that repeats a call", async (scope) => {
  const gate = await world.open({ approver: "queue" });
  const calls = [deploy(), site, deploy(), deploy()];
  const { offenders } = await gate.submit(calls);
  for (const { fingerprint } of offenders) await gate.approve(fingerprint, { scope });
  expect(await gate.pending()).toEqual([]);
  await expect(gate.approve(offenders[0].fingerprint, { scope })).rejects.toThrow(/No request/);
  expect((await gate.submit(calls)).status).toBe("done");
  expect(world.ran).toHaveLength(4);
  expect((await gate.execute(deploy())).status).toBe(scope === "once" ? "pending" : "done");
});

test("a repeated call waits until each of its runs is approved", async () => {
  const gate = await world.open({ approver: "queue" });
  const calls = [deploy(), deploy(), deploy()];
  for (const left of [3, 2, 1]) {
    const { offenders } = await gate.submit(calls);
    expect([offenders.length, world.ran]).toEqual([left, []]);
    await gate.approve(offenders[0].fingerprint);
    expect(await gate.pending()).toHaveLength(left > 1 ? 1 : 0);
  }
  expect((await gate.submit(calls)).status).toBe("done");
  expect(await gate.grants()).toEqual([]);
});

test("approving a lone call twice is still one run", async () => {
  const gate = await world.open({ approver: "queue" });
  const { fingerprint } = await gate.evaluate(deploy());
  await gate.approve(fingerprint);
  await gate.approve(fingerprint);
  expect(await gate.grants()).toHaveLength(1);
});

test("a person is asked about all of it before any of it runs, and each question once", async () => {
  const answers = ["once", "session"];
  const approver = async () => (world.ran.length === 0 ? answers.shift() : "reject");
  const gate = await world.open({ approver });
  expect((await gate.submit([note(), deploy(), site, get("https://example.com/b")])).status).toBe("done");
  expect(answers).toEqual([]);
  expect(world.ledger().filter(({ kind }) => kind === "answer")).toHaveLength(2);
});

test("one rejection sinks it, and leaves no approval behind", async () => {
  const gate = await world.open({ approver: scripted("once", "reject") });
  expect(await gate.submit([note(), deploy(), site])).toMatchObject({ status: "denied", offenders: [{ index: 2 }] });
  expect([world.ran, await gate.grants(), await gate.pending()]).toEqual([[], [], []]);
});

test("with nobody to answer, unattended decides for the whole list", async () => {
  const gate = await world.open({ policy: { unattended: "risk-based" } });
  expect(await gate.submit([site, deploy()])).toMatchObject({ status: "denied", offenders: [{ index: 1 }] });
  expect(world.ran).toEqual([]);
  expect((await gate.submit([site, note()])).status).toBe("done");
});

test("each action is judged again as it starts", async () => {
  const gate = await world.open({ approver: "queue" });
  gate.register({
    name: "link",
    tier: "workspace-write",
    run: () => symlinkSync(".env", join(world.scratch.project, "later")),
  });
  const result = await gate.submit([{ tool: "link", input: {} }, read("later"), note()]);
  expect(result).toMatchObject({ status: "pending", offenders: [{ index: 1 }], results: [{ status: "done" }] });
  expect(JSON.stringify(result)).not.toContain(CANARY);
  expect(world.ran).toEqual([]);
});

test.each([read("missing.txt"), bash("exit 1")])(
  "a failure stops the rest, and the result says what ran",
  async (failing) => {
    const gate = await world.open();
    const result = await gate.submit([write("a.txt"), failing, write("b.txt")]);
    expect(result).toMatchObject({ status: "failed", message: expect.stringContaining("first 2 of 3") });
    expect(result.results).toHaveLength(2);
    expect(existsSync(join(world.scratch.project, "b.txt"))).toBe(false);
  },
);

test("a list that would outrun the budget does not start without a person", async () => {
  const policy = { budget: { max_consecutive_auto: 2 } };
  const calls = ["a", "b", "c"].map(note);
  expect(await (await world.open({ policy })).submit(calls)).toMatchObject({
    status: "denied",
    offenders: [{ index: 2 }],
  });
  expect(world.ran).toEqual([]);
  const approver = scripted("always");
  expect((await (await world.open({ policy, approver })).submit(calls)).status).toBe("done");
  expect(approver.asked).toHaveLength(1);
});

test("a rejection while it waits denies it, and takes the rest off the queue", async () => {
  const gate = await world.open({ approver: "queue" });
  const result = gate.submit([deploy(), site], { waitMs: 100_000 });
  await vi.waitFor(async () => expect(await gate.pending()).toHaveLength(2), PATIENT);
  await gate.reject((await gate.evaluate(site)).fingerprint);
  expect((await result).status).toBe("denied");
  expect([world.ran, await gate.pending()]).toEqual([[], []]);
});

test("a wait longer than a timer can hold does not end at once", async () => {
  const gate = await world.open({ approver: "queue" });
  const results = [gate.execute(deploy(), { waitMs: Infinity }), gate.submit([site], { waitMs: 2 ** 31 })];
  await delay(100);
  await vi.waitFor(async () => expect(await gate.pending()).toHaveLength(2), { timeout: 5000 });
  for (const { fingerprint } of await gate.pending()) await gate.approve(fingerprint);
  expect(await Promise.all(results)).toMatchObject([{ status: "done" }, { status: "done" }]);
});

test("cancelling stops it between actions", async () => {
  const gate = await world.open();
  const abort = new AbortController();
  gate.register({ name: "first", tier: "read-only", run: () => void setImmediate(() => abort.abort()) });
  const result = await gate.submit([{ tool: "first", input: {} }, note()], { signal: abort.signal });
  expect(result).toMatchObject({ status: "denied", results: [{ status: "done" }] });
  expect(world.ran).toEqual([]);
});

test("on the queue it can wait for all its answers, up to a time-out that denies", async () => {
  const gate = await world.open({ approver: "queue" });
  expect((await gate.submit([deploy(), site], { waitMs: 20 })).status).toBe("denied");
  expect(await gate.pending()).toEqual([]);
  const result = gate.submit([deploy(), site], { waitMs: 100_000 });
  await vi.waitFor(async () => expect(await gate.pending()).toHaveLength(2), PATIENT);
  for (const { fingerprint } of await gate.pending()) await gate.approve(fingerprint);
  expect((await result).status).toBe("done");
});
