import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { bash, connect, startDaemon, write } from "../support/daemon.js";
import { BIN, makeScratch } from "../support/scratch.js";

const soon = { timeout: 60_000, interval: 50 };

/** Starts a hook that waits in the inbox for a call, or for a Write of the file that is named, in home. */
export function waitingHook(machine, call, session, launcher = []) {
  const [program, ...args] = [...launcher, process.execPath, BIN, "hook", "claude-code", "--ask", "inbox"];
  const child = spawn(program, args, { cwd: machine.project, env: machine.env });
  const fields = call.tool_name
    ? call
    : { tool_name: "Write", tool_input: { file_path: join(machine.home, call), content: "new\n" } };
  const event = { hook_event_name: "PreToolUse", session_id: session, cwd: machine.project };
  child.stdin.end(JSON.stringify({ ...event, ...fields }));
  const decision = Promise.all([text(child.stdout), once(child, "close")]).then(
    ([output]) => output && JSON.parse(output).hookSpecificOutput.permissionDecision,
  );
  return { child, decision };
}

/** An answer belongs to the asking that was shown. `createUrl` names a new PostgreSQL database, or none for SQLite. */
export function askingsContract({ createUrl }) {
  const scratch = makeScratch();
  let daemon: Awaited<ReturnType<typeof startDaemon>>;
  beforeAll(async () => {
    const url = await createUrl();
    daemon = await startDaemon(scratch, url ? ["--database", url] : []);
  });
  afterAll(() => daemon.stop().finally(scratch.remove));

  /** A call that asks, and leaves a line for each of its runs. */
  const asking = (name) => bash(`echo ran >> ~/${name}`);
  const runsOf = (name) =>
    existsSync(join(scratch.home, name)) ? readFileSync(join(scratch.home, name), "utf8").split("\n").length - 1 : 0;
  const submit = (session, actions, waitMs?) => daemon.agent("proposal.submit", { session, actions, waitMs });
  const statusOf = async (session, actions) => (await submit(session, actions)).status;
  const answer = ({ id, revision }, given, note?) =>
    daemon.operator("inbox.answer", { id, revision, answer: given, note });
  const cardsFor = async (name) =>
    (await daemon.operator("inbox.cards")).filter(({ calls }) => calls.some(({ summary }) => summary.includes(name)));

  async function shown(name, count) {
    await expect.poll(() => cardsFor(name), soon).toHaveLength(count);
    return cardsFor(name);
  }

  describe("two proposals that hold the same call", () => {
    test.each([
      ["two sessions", "first", "second"],
      ["one session", "both", "both"],
    ])("and wait in %s are two cards, and each answer runs its own proposal whole", async (_what, one, other) => {
      const name = `push-${one}`;
      const first = submit(one, [write(`${name}.1`), asking(name), write(`${name}.2`)], 60_000);
      await shown(name, 1);
      const second = submit(other, [write(`${name}.3`), asking(name), write(`${name}.4`)], 60_000);
      const [earlier, later] = await shown(name, 2);
      const written = () => [1, 2, 3, 4].filter((n) => existsSync(join(scratch.project, `${name}.${n}`)));

      await answer(later, "once");
      expect((await second).status).toBe("done");
      expect([written(), runsOf(name), await cardsFor(name)]).toEqual([[3, 4], 1, [earlier]]);
      await answer(earlier, "reject");
      expect((await first).status).toBe("denied");
      expect([written(), runsOf(name)]).toEqual([[3, 4], 1]);
    });

    test("and are held: the fingerprint is ambiguous, and an approval serves only its own list", async () => {
      const call = asking("held-pair");
      const [one, other] = ["ls", "pwd"].map((command) => [bash(command), call]);
      const [{ fingerprint, asking: id }] = (await submit("pair", one)).offenders;
      await submit("pair", other);
      await expect(daemon.operator("permission.approve", { fingerprint })).rejects.toThrow(
        new RegExp(`ambiguous.*${fingerprint}-${id}`),
      );
      await daemon.operator("permission.approve", { fingerprint: `${fingerprint}-${id}` });
      expect([await statusOf("pair", other), await statusOf("pair", [call])]).toEqual(["pending", "pending"]);
      expect([await statusOf("pair", one), runsOf("held-pair")]).toEqual(["done", 1]);
    });
  });

  test.each([60_000, undefined])("a late second answer does not release the next call (waitMs %s)", async (waitMs) => {
    const name = `late-${waitMs}`;
    const first = submit("late", [asking(name)], waitMs);
    const [card] = await shown(name, 1);
    await answer(card, "once");
    expect(waitMs ? (await first).status : await statusOf("late", [asking(name)])).toBe("done");

    const next = submit("late", [asking(name)], waitMs);
    const [unseen] = await shown(name, 1);
    await expect(answer(card, "once")).rejects.toThrow("already been approved");
    expect([await cardsFor(name), runsOf(name)]).toEqual([[unseen], 1]);
    await answer(unseen, "reject");
    await next;
  });

  test("an agent that hangs up takes its card along, and says why", async () => {
    const agent = await connect(daemon.url, daemon.agentToken);
    const result = agent.call("proposal.submit", { session: "gone", actions: [asking("hung-up")], waitMs: 60_000 });
    const [card] = await shown("hung-up", 1);
    expect(card.expires - card.created).toBeLessThanOrEqual(60_000);
    expect([card.waits, await daemon.operator("inbox.ending", { id: card.id })]).toEqual([true, null]);
    agent.socket.close();
    await expect(result).rejects.toThrow("closed");
    await shown("hung-up", 0);
    expect(await daemon.operator("inbox.ending", { id: card.id })).toMatchObject({ why: "cancelled" });
    await expect(answer(card, "once")).rejects.toThrow("cancelled");
    expect(await statusOf("other", [asking("hung-up")])).toBe("pending");
  });

  test("once on a held call is for the session that asked", async () => {
    await submit("asker", [asking("mine")]);
    await answer((await shown("mine", 1))[0], "once");
    expect([await statusOf("stranger", [asking("mine")]), await statusOf("asker", [asking("mine")])]).toEqual([
      "pending",
      "done",
    ]);
  });

  test("Session on one card grants that session alone", async () => {
    const call = write(join(scratch.home, "shared.txt"));
    const results = ["s1", "s2"].map((session) => submit(session, [call], 60_000));
    const cards = await shown("shared.txt", 2);
    const [own, other] = ["s1", "s2"].map((name) => cards.find(({ session }) => session === name));
    await answer(own, "session");
    expect((await results[0]).status).toBe("done");
    expect((await daemon.operator("permission.evaluate", { session: "s2", call })).decision).toBe("ask");
    expect(await cardsFor("shared.txt")).toMatchObject([{ id: other.id }]);
    await answer(other, "reject");
    expect((await results[1]).status).toBe("denied");
    expect(await statusOf("s1", [call])).toBe("done");
  });

  test("rejecting a proposal refuses that proposal, and bans none of its calls", async () => {
    const [bad, good] = [asking("step-bad"), asking("step-good")];
    await submit("planner", [good, bad]);
    await answer((await shown("step-bad", 1))[0], "reject", "not the second step");
    expect(await submit("planner", [good, bad])).toMatchObject({
      status: "denied",
      message: expect.stringContaining("not the second step"),
    });
    expect([await statusOf("planner", [good]), await statusOf("bystander", [good, bad])]).toEqual([
      "pending",
      "pending",
    ]);
  });

  describe("a hook on a joined machine", () => {
    const laptop = makeScratch();
    beforeAll(async () => {
      const { token } = await daemon.operator("token.create", { name: "laptop", kind: "agent" });
      expect(laptop.sallyport(["join", daemon.url], { input: token }).status).toBe(0);
    });
    afterAll(async () => {
      laptop.sallyport(["leave", "--force"]);
      await vi.waitUntil(() => !existsSync(join(laptop.stateDir, "courier.lock")), soon);
      laptop.remove();
    });

    test("that is killed loses its card, and no other session gets its answer", async () => {
      const killed = waitingHook(laptop, "killed.txt", "one");
      const [card] = await shown("killed.txt", 1);
      killed.child.kill("SIGKILL");
      await killed.decision;
      // The team may not have heard yet.
      await answer(card, "once").catch((error) => expect(error.message).toContain("cancelled"));

      const other = waitingHook(laptop, "killed.txt", "two");
      await expect
        .poll(async () => (await cardsFor("killed.txt")).map(({ session }) => session), soon)
        .toEqual(["laptop/two"]);
      await answer((await cardsFor("killed.txt"))[0], "reject");
      expect(await other.decision).toBe("deny");
    });

    test("that is cancelled says so to the team", async () => {
      const cancelled = waitingHook(laptop, "cancelled.txt", "one");
      const [{ id }] = await shown("cancelled.txt", 1);
      cancelled.child.kill();
      await shown("cancelled.txt", 0);
      expect(await daemon.operator("inbox.ending", { id })).toEqual({ why: "cancelled" });
    });
  });
}
