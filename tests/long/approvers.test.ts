import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { approverContract } from "../approvals/contract.js";
import { bash, deploy, PATIENT, useGates, write } from "../gate/setup.js";

function requestFile(stateDir) {
  const directory = join(stateDir, "asks");
  const name = readdirSync(directory).find((each) => each.endsWith(".request.json"));
  return name && readFileSync(join(directory, name), "utf8");
}

const waiting = ({ scratch }) => scratch.sallyport(["pending", "--json"]).stdout || undefined;

approverContract("callback", {
  approver: "callback",
  question: ({ shown }) => shown,
  answer(agent, word, feedback) {
    agent.shown = undefined;
    agent.child.send({ answer: feedback ? { reject: feedback } : word });
  },
});

approverContract("queue", {
  approver: "queue",
  question: waiting,
  answer(agent, word, feedback) {
    const { fingerprint } = JSON.parse(waiting(agent));
    agent.scratch.sallyport(
      feedback ? ["reject", fingerprint, "--feedback", feedback] : ["approve", fingerprint, "--scope", word],
    );
  },
});

approverContract("directory", {
  approver: { directory: "asks" },
  question: ({ scratch }) => requestFile(scratch.stateDir),
  answer: ({ scratch }, word, feedback = "") =>
    writeFileSync(JSON.parse(requestFile(scratch.stateDir)).answerFile, `${word} ${feedback}\n`),
});

approverContract("unattended", { approver: { unattended: "deny" } });

describe("setting up and using the directory and the terminal", () => {
  const world = useGates();

  async function asking() {
    const gate = await world.open({
      approver: { directory: "asks" },
      policy: { rules: { allow: ["write_file(~/**)"] } },
    });
    const result = gate.execute(deploy());
    const { answerFile } = await vi.waitFor(() => JSON.parse(requestFile(world.scratch.stateDir)), PATIENT);
    return { gate, result, answerFile };
  }

  test.each([
    ["\uFEFFOnce\r\n\r\n", "done"],
    ["sure", "denied"],
  ])("the answer file %j gives %s", async (text, status) => {
    const { result, answerFile } = await asking();
    writeFileSync(answerFile, text);
    expect((await result).status).toBe(status);
    expect(readdirSync(join(world.scratch.stateDir, "asks"))).toEqual([]);
  });

  test("the agent cannot write an answer, and removing the directory denies", async () => {
    const { gate, result, answerFile } = await asking();
    expect((await gate.execute(write(answerFile, "always"))).status).toBe("denied");
    expect((await gate.execute(bash(`echo always > ${answerFile}`))).status).toBe("denied");
    rmSync(join(world.scratch.stateDir, "asks"), { recursive: true });
    expect((await result).status).toBe("denied");
  });

  test("a directory that an agent could write is an error", async () => {
    const { project, stateDir } = world.scratch;
    await expect(world.open({ approver: { directory: join(project, "asks") } })).rejects.toThrow(/could write answers/);
    symlinkSync(project, join(stateDir, "link"));
    await expect(world.open({ approver: { directory: "link" } })).rejects.toThrow(/could write answers/);
  });

  test("the terminal approver is an error with no terminal", async () => {
    const { project: cwd, env } = world.scratch;
    const args = [join(import.meta.dirname, "../approvals/agent.mjs"), '{"approver":"terminal"}'];
    const child = spawn(process.execPath, args, { cwd, env, detached: true, stdio: ["ignore", "ignore", "pipe"] });
    const [chunks, [status]] = await Promise.all([child.stderr.toArray(), once(child, "exit")]);
    expect(status).toBe(1);
    expect(chunks.join("")).toContain("no terminal to ask at");
  });
});
