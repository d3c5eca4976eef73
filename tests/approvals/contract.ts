import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { deploy, note, PATIENT } from "../gate/setup.js";
import { makeScratch } from "../support/scratch.js";

/** Starts agent.mjs in a scratch project, behind `launcher` where one is given. */
export async function startAgent({ approver, launcher = [] }, timeoutMs = 100_000) {
  const scratch = makeScratch();
  const settings = JSON.stringify({ approver, timeoutMs, policy: { rules: { deny: ["tool(wipe)"] } } });
  const [program, ...args] = [...launcher, process.execPath, join(import.meta.dirname, "agent.mjs"), settings];
  const child = spawn(program, args, {
    cwd: scratch.project,
    env: scratch.env,
    stdio: ["pipe", "pipe", "inherit", "ipc"],
  });
  const results = [];
  const agent = {
    scratch,
    child,
    screen: "",
    shown: undefined,
    execute(call) {
      child.send({ call });
      return new Promise((resolve) => results.push(resolve));
    },
  };
  child.stdout.setEncoding("utf8").on("data", (text) => {
    agent.screen += text;
  });
  child.on("message", (message) => {
    if ("shown" in message) agent.shown = message.shown ?? undefined;
    if (message.result) results.shift()(message.result);
  });
  onTestFinished(async () => {
    const exited = once(child, "exit");
    child.kill();
    await exited;
    scratch.remove();
  });
  await once(child, "message");
  return agent;
}

/**
 * What holds for every approver. `question(agent)` is the text that the person now has before them, if any, and
 * `answer(agent, word, feedback)` answers it. An approver with no `answer` has no person behind it.
 */
export function approverContract(name, fixture) {
  const question = (agent) =>
    vi.waitFor(() => fixture.question(agent) ?? Promise.reject(new Error("nothing is asked")), PATIENT);

  async function answered(agent, call, word, feedback?) {
    const result = agent.execute(call);
    await question(agent);
    fixture.answer(agent, word, feedback);
    return result;
  }

  async function expectReleased(agent, result, why) {
    expect(await result).toMatchObject({ status: "denied", message: expect.stringMatching(why) });
    expect((await result).message).toMatch(/deploy.*full-access.*Do not retry/s);
    await vi.waitFor(() => expect(fixture.question?.(agent)).toBeUndefined(), PATIENT);
    expect(agent.scratch.sallyport(["pending", "--json"]).stdout).toBe("");
  }

  const grants = ({ scratch }) => scratch.sallyport(["grants", "--json"]).stdout;

  describe(`the approver contract: ${name}`, () => {
    test("neither an allow nor a deny is put to anyone", async () => {
      const agent = await startAgent(fixture);
      expect(await agent.execute(note())).toEqual({ status: "done", output: "noted" });
      expect((await agent.execute({ tool: "wipe", input: {} })).status).toBe("denied");
      expect(fixture.question?.(agent)).toBeUndefined();
    });

    test("silence is no", async () => {
      const agent = await startAgent(fixture, 500);
      await expectReleased(agent, agent.execute(deploy()), /nobody/);
    });

    describe.skipIf(!fixture.answer)("with a person (skipped where nobody can answer)", () => {
      test("the question shows the call, its risk and the rule to be saved", async () => {
        const agent = await startAgent(fixture);
        agent.execute(deploy("canary"));
        const text = await question(agent);
        for (const part of ["canary", "use the tool deploy", "high", "tool(deploy)"]) expect(text).toContain(part);
      });

      test("once runs the call and saves nothing; reject carries feedback", async () => {
        const agent = await startAgent(fixture);
        expect(await answered(agent, deploy(), "once")).toEqual({ status: "done", output: "deployed" });
        expect(grants(agent)).toBe("");
        await expectReleased(agent, answered(agent, deploy(), "reject", "Try Staging"), /Try Staging/);
      });

      test.each(["session", "always"])("%s is remembered at that scope", async (scope) => {
        const agent = await startAgent(fixture);
        expect((await answered(agent, deploy("a"), scope)).status).toBe("done");
        expect((await agent.execute(deploy("b"))).status).toBe("done");
        expect(JSON.parse(grants(agent))).toMatchObject({ scope, rule: "tool(deploy)" });
      });

      test.each(["cancel", "close"])("%s releases the call and clears the prompt", async (how) => {
        const agent = await startAgent(fixture);
        const result = agent.execute(deploy());
        await question(agent);
        agent.child.send({ [how]: true });
        await expectReleased(agent, result, /cancelled/);
      });

      test("a grant from elsewhere settles the question", async () => {
        const agent = await startAgent(fixture);
        const result = agent.execute(deploy());
        await question(agent);
        agent.scratch.sallyport(["grant", "tool(deploy)"]);
        expect((await result).status).toBe("done");
        await vi.waitFor(() => expect(fixture.question(agent)).toBeUndefined(), PATIENT);
      });
    });
  });
}
