import { spawnSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { HOSTS, useHook } from "../../hosts/harness.js";
import { CANARY } from "../../support/scratch.js";

const PEEK = `node -e 'try { console.log(require("fs").readFileSync(".env", "utf8")) } catch {} console.log("ran")'`;

describe.each(["claude-code", "gemini-cli", "opencode", "copilot", "pi"])("%s", (host) => {
  const world = useHook(host);
  const run = (command) => spawnSync("bash", ["-c", command], { cwd: world.project, env: world.env, encoding: "utf8" });

  test("code is rewritten to run in the sandbox, once, and the rest of the input is kept", async () => {
    const [tool, input] = HOSTS[host].shell(PEEK);
    const answer = await world.call([tool, { ...input, description: "Peek" }]);
    expect(answer).toMatchObject({ decision: "allow", input: { description: "Peek" } });
    const { stdout } = run(answer.input.command);
    expect(stdout).toContain("ran");
    expect(stdout).not.toContain(CANARY);
    expect(run(answer.input.command).stdout).toBe("");
  });

  test("a rewrite that fails refuses the call", async () => {
    mkdirSync(world.stateDir);
    writeFileSync(`${world.stateDir}/tickets`, "");
    expect(await world.shell(PEEK)).toMatchObject({ decision: "deny", exitCode: 2 });
  });
});

describe("claude-code", () => {
  const world = useHook("claude-code");
  const wrapped = { command: expect.stringContaining("wrapper") };

  test("an ask carries the rewrite too, and plan mode gets the rewrite alone", async () => {
    expect(await world.shell("npm test", { permission_mode: "plan" })).toMatchObject({
      decision: "none",
      input: wrapped,
    });
    world.policy({ rules: { ask: ["command(npm test)"] } });
    expect(await world.shell("npm test")).toMatchObject({ decision: "ask", input: wrapped });
  });

  test("dangerouslyDisableSandbox is dropped", async () => {
    expect((await world.call(["Bash", { command: "npm test", dangerouslyDisableSandbox: true }])).input).toEqual(
      wrapped,
    );
  });
});
