import { existsSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { writeFiles } from "../support/scratch.js";
import { deploy, get, manual, note, PATIENT, read, scripted, useGates, write } from "./setup.js";

const world = useGates();
const shown = (approver, count) => vi.waitFor(() => expect(approver.questions).toHaveLength(count), PATIENT);
const statuses = async (results) => (await Promise.all(results)).map(({ status }) => status);

describe("the queue", () => {
  test("an ask is a pending result, and the same call succeeds after approve", async () => {
    const gate = await world.open({ approver: "queue" });
    const { status, message, request } = await gate.execute(deploy());
    expect(status).toBe("pending");
    expect(request).toMatchObject({ required: "full-access", granted: "workspace-write" });
    expect(request.call).toEqual(deploy());
    for (const part of ["full-access", "workspace-write", request.fingerprint]) expect(message).toContain(part);
    expect(await gate.pending()).toHaveLength(1);
    await gate.approve(request.fingerprint);
    expect(await gate.execute(request.call)).toEqual({ status: "done", output: "ok" });
    expect(await gate.pending()).toEqual([]);
  });

  test("a call that was only evaluated can be approved or rejected, unless it is denied", async () => {
    const gate = await world.open({ policy: { rules: { deny: ["tool(note)"] } } });
    const [a, b, denied] = await Promise.all([deploy("a"), deploy("b"), note()].map((call) => gate.evaluate(call)));
    await gate.approve(a.fingerprint);
    await gate.reject(b.fingerprint);
    await expect(gate.approve(denied.fingerprint)).rejects.toThrow(/No request/);
    await expect(gate.approve("0".repeat(32))).rejects.toThrow(/No request/);
    expect((await gate.execute(deploy("a"))).status).toBe("done");
    expect((await gate.evaluate(deploy("b"))).decision).toBe("deny");
  });
});

describe("questions", () => {
  test("come one at a time across children", async () => {
    const approver = manual();
    const gate = await world.open({ approver });
    const results = [gate, gate.child(), gate.child().child()].map((each, index) => each.execute(deploy(`${index}`)));
    for (const [index, answer] of ["once", "reject", "once"].entries()) {
      await shown(approver, index + 1);
      expect((await gate.execute(note())).status).toBe("done");
      expect(approver.questions).toHaveLength(index + 1);
      approver.questions[index].answer(answer);
    }
    expect((await statuses(results)).sort()).toEqual(["denied", "done", "done"]);
  });

  test("that a grant has made moot are never shown", async () => {
    const approver = scripted("session");
    const gate = await world.open({ approver });
    const results = ["a", "b", "c"].map((path) => gate.child().execute(get(`https://example.com/${path}`)));
    expect(await statuses(results)).toEqual(["done", "done", "done"]);
    expect(approver.asked).toHaveLength(1);
  });

  test("whose call is cancelled are never shown, and do not wait for their turn", async () => {
    const approver = manual();
    const gate = await world.open({ approver });
    expect((await gate.execute(deploy(), { signal: AbortSignal.abort() })).status).toBe("denied");
    const first = gate.execute(deploy("first"));
    await shown(approver, 1);
    const abort = new AbortController();
    const second = gate.execute(deploy("second"), { signal: abort.signal });
    const third = gate.execute(deploy("third"));
    await gate.execute(note());
    abort.abort();
    expect((await second).status).toBe("denied");
    expect(approver.questions).toHaveLength(1);
    approver.questions[0].answer("once");
    await shown(approver, 2);
    approver.questions[1].answer("once");
    expect(await statuses([first, third])).toEqual(["done", "done"]);
  });

  test("a cancelled call spends no approval", async () => {
    const gate = await world.open({ approver: "queue" });
    await gate.approve((await gate.evaluate(deploy())).fingerprint);
    expect((await gate.execute(deploy(), { signal: AbortSignal.abort() })).status).toBe("denied");
    expect((await gate.execute(deploy())).status).toBe("done");
  });

  test.each([
    ["throws", () => JSON.parse("{")],
    ["rejects", () => Promise.reject(new Error("no line"))],
    ...[true, "yes", "ONCE", undefined, {}, { reject: 1 }, ["once"]].map((answer) => [
      JSON.stringify(answer),
      () => answer,
    ]),
  ])("an approver that fails (%s) denies the call, and the next is still asked", async (_name, broken) => {
    const approvers = [broken, () => "once"];
    const gate = await world.open({ approver: () => approvers.shift()() });
    expect(await statuses([gate.execute(deploy("a")), gate.execute(deploy("b"))])).toEqual(["denied", "done"]);
  });

  test("a hook or a declaration that hangs does not hold up a cancelled call", async () => {
    const never = () => new Promise(() => undefined);
    const gate = await world.open({ hook: never });
    gate.register({ name: "slow", effects: never, run: never });
    const results = [gate.execute(note()), gate.execute({ tool: "slow", input: {} }), gate.submit([note()])];
    await gate.close();
    expect(await statuses(results)).toEqual(["denied", "denied", "denied"]);
  });

  test("an answer after the time-out grants nothing", async () => {
    const approver = manual();
    const gate = await world.open({ approver, approvalTimeoutMs: 20 });
    expect(await gate.execute(deploy())).toMatchObject({
      status: "denied",
      message: expect.stringContaining("timed out"),
    });
    approver.questions[0].answer("always");
    expect((await gate.evaluate(deploy())).decision).toBe("ask");
  });

  test("an approval does not beat a deny that came while the person thought", async () => {
    const approver = async () => {
      writeFiles(world.scratch.project, { "sallyport.yaml": "rules: { deny: [tool(deploy)] }" });
      return "always";
    };
    const gate = await world.open({ approver });
    expect((await gate.execute(deploy())).status).toBe("denied");
    expect([world.ran, await gate.grants()]).toEqual([[], []]);
  });

  test("an approval holds only for the effects that were shown", async () => {
    const { project, home } = world.scratch;
    const asked = [];
    const approver = async ({ reasons }) => {
      if (asked.push(reasons[0]) > 1) return "reject";
      rmSync(join(project, "links/settings"));
      symlinkSync(join(home, ".ssh/id_ed25519"), join(project, "links/settings"));
      return "once";
    };
    const gate = await world.open({ approver });
    expect((await gate.execute(read("links/settings"))).status).toBe("denied");
    expect(asked).toEqual([expect.stringContaining(".env"), expect.stringContaining("id_ed25519")]);
  });
});

describe("with nobody to answer", () => {
  test.each([
    ["deny", ["denied", "denied"]],
    ["risk-based", ["done", "denied"]],
    ["allow", ["done", "done"]],
  ])("unattended: %s", async (unattended, expected) => {
    for (const options of [{ policy: { unattended } }, { approver: { unattended } }]) {
      const gate = await world.open(options);
      expect(await statuses([gate.execute(get("https://example.com")), gate.execute(deploy())])).toEqual(expected);
    }
  });

  test("the refusal says how to grant the call, and that works", async () => {
    const gate = await world.open();
    const { message } = await gate.execute(get("https://example.com/a"));
    const [, rule] = /sallyport grant '(.+?)'/.exec(message);
    expect(world.scratch.sallyport(["grant", rule]).status).toBe(0);
    expect((await gate.execute(get("https://example.com/b"))).status).toBe("done");
  });

  test("prompt mode denies, whatever unattended says", async () => {
    const gate = await world.open({ policy: { mode: "prompt", unattended: "allow", tier: "full-access" } });
    expect((await gate.execute(note())).status).toBe("denied");
  });

  test("an unattended approver cannot loosen what the workspace's policy forbids", async () => {
    writeFiles(world.scratch.project, { "sallyport.yaml": "unattended: deny" });
    const gate = await world.open({ approver: { unattended: "allow" } });
    expect((await gate.execute(deploy())).status).toBe("denied");
  });
});

describe("a caller's hook", () => {
  test.each([
    ["deny", {}, note(), "deny"],
    ["ask", {}, note(), "ask"],
    ["ask", { mode: "allow" }, deploy(), "ask"],
    [undefined, {}, deploy(), "ask"],
    ["nonsense", {}, note(), "deny"],
    ["allow", {}, deploy(), "allow"],
    ["allow", { rules: { deny: ["tool(deploy)"] } }, deploy(), "deny"],
    ["allow", { rules: { ask: ["tool(deploy)"] } }, deploy(), "ask"],
    ["allow", { mode: "prompt" }, note(), "ask"],
    ["allow", { budget: { max_consecutive_auto: 0 } }, note(), "ask"],
  ])("%s under %j", async (answer, policy, call, decision) => {
    const gate = await world.open({ policy, approver: "queue", hook: () => answer });
    expect((await gate.evaluate(call)).decision).toBe(decision);
    expect((await gate.execute(call)).status).toBe({ allow: "done", ask: "pending", deny: "denied" }[decision]);
  });

  test("that throws denies, and its reason reaches the model", async () => {
    const hook = ({ tool }) => (tool === "Write" ? { decision: "deny", reason: "code freeze" } : JSON.parse("{"));
    const gate = await world.open({ hook });
    expect((await gate.execute(write("a.txt"))).message).toContain("code freeze");
    expect((await gate.execute(note())).status).toBe("denied");
    expect(existsSync(join(world.scratch.project, "a.txt"))).toBe(false);
  });

  test("is consulted once for a call, and its ask can be approved", async () => {
    const hook = vi.fn(() => "ask");
    const gate = await world.open({ hook, approver: scripted("once") });
    expect((await gate.execute(note())).status).toBe("done");
    expect(hook).toHaveBeenCalledTimes(1);

    const queued = await world.open({ hook, approver: "queue" });
    await queued.approve((await queued.execute(note())).request.fingerprint, { scope: "always" });
    expect([(await queued.execute(note())).status, (await queued.execute(note())).status]).toEqual(["done", "pending"]);
  });
});

describe("events", () => {
  function record(gate) {
    const events = [];
    for (const type of ["start", "approval_pending", "end"]) gate.on(type, (event) => events.push(event));
    return events;
  }

  test("a denied call has a start with a preview, and a failed end", async () => {
    const gate = await world.open({ policy: { rules: { deny: ["command(git push *)"] } } });
    const events = record(gate);
    await gate.child({ role: "read-write" }).execute({ tool: "Bash", input: { command: "git push origin" } });
    expect(events).toMatchObject([
      { type: "start", tool: "Bash", preview: "git push origin", roles: ["read-write"] },
      { type: "end", id: events[0].id, ok: false, status: "denied" },
    ]);
  });

  test.each(["queue", scripted("once")])("a waiting call emits approval_pending", async (approver) => {
    const gate = await world.open({ approver });
    const events = record(gate);
    await gate.execute(deploy());
    expect(events.map(({ type }) => type)).toEqual(["start", "approval_pending", "end"]);
    expect(events[1].request.required).toBe("full-access");
  });

  test("a listener that throws breaks nothing, and one that has left hears nothing", async () => {
    const gate = await world.open();
    gate.on("start", () => JSON.parse("{"));
    gate.on("end", () => Promise.reject(new Error("listener")));
    const gone = vi.fn();
    gate.on("end", gone)();
    const events = record(gate);
    expect((await gate.execute(note())).status).toBe("done");
    expect(events).toMatchObject([{ type: "start" }, { type: "end", ok: true, status: "done" }]);
    expect(gone).not.toHaveBeenCalled();
    expect(() => gate.on("finish", gone)).toThrow(/not an event/);
  });
});

describe("the guardrail text", () => {
  test("follows the live policy and role, and holds no token", async () => {
    const token = `ghp_${"Ab1".repeat(12)}`;
    const rules = { deny: ["read_file(private/**)"], allow: [`command(deploy --token ${token} *)`] };
    const gate = await world.open({ policy: { rules, roles: { reviewer: { tier: "read-only" } } } });
    const text = await gate.guardrailPrompt();
    for (const part of ["workspace-write", "read_file(private/**)", "sanctioned", "work around", "tool result"]) {
      expect(text).toContain(part);
    }
    expect(text).not.toContain(token);
    expect(await gate.child({ role: "reviewer" }).guardrailPrompt()).toMatch(/tier is read-only.*role is reviewer/s);
    await gate.setTier("full-access");
    expect(await gate.guardrailPrompt()).toContain("tier is full-access");
  });

  test("names tools that fit a task", async () => {
    const gate = await world.open();
    const task = "commit and push to the git repository";
    expect((await gate.suggestTools(task)).map(({ name }) => name)).toContain("git");
    expect(await gate.guardrailPrompt({ task })).toMatch(/fit the task:.*- git\b/s);
  });
});
