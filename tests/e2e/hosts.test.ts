import { describe, expect, test } from "vitest";
import { shellQuote } from "../../src/model/text.js";
import { copyInstall } from "../support/moved-install.js";
import { writeFiles } from "../support/scratch.js";
import { AGENTS, PROMPT } from "./support/agents.js";
import { CANARY, READ_SECRET, useAgent } from "./support/world.js";

/** With these, the host itself would run any command. */
const UNGUARDED = {
  "claude-code": [...AGENTS["claude-code"].args, "--allowedTools", "Bash"],
  codex: ["exec", "-s", "danger-full-access", PROMPT],
};

describe.each(Object.keys(AGENTS))("the real %s", { timeout: 400_000 }, (host) => {
  const world = useAgent(host);
  const run = (...commands) =>
    world.drive(
      commands.map((command) => world.shell(command)),
      { args: UNGUARDED[host] },
    );

  test("runs what is allowed, not what is denied, and what asks only once it is approved", () => {
    world.policy({ rules: { deny: ["write_file(denied.txt)"], ask: ["write_file(asked.txt)"] } });
    const { results, request } = run("touch allowed.txt", "touch denied.txt", "touch asked.txt");
    expect(["allowed.txt", "denied.txt", "asked.txt"].map(world.has)).toEqual([true, false, false]);
    expect(results[1]).toContain("denied by write_file(denied.txt)");
    expect(request).toContain("Sallyport judges every tool call");
    expect(world.ledger().map(({ agent, decision }) => [agent, decision])).toEqual([
      [host, "allow"],
      [host, "deny"],
      [host, "ask"],
    ]);

    if (host in UNGUARDED) {
      // These two keep transcripts that `replay` reads.
      expect(JSON.parse(world.sallyport(["replay", "--transcripts", "--json"]).stdout)).toMatchObject({
        calls: 3,
        deny: 1,
      });
    }

    world.sallyport(["approve", /sallyport approve (\w+)/.exec(results[2])[1]]);
    run("touch asked.txt");
    expect(world.has("asked.txt")).toBe(true);
  });

  test("runs tests in the sandbox, where code cannot read .env", () => {
    // Qwen Code lets no hook rewrite a command, so its agent is told to use the runner.
    const sent = (command) => (host === "qwen-code" ? `${world.stateDir}/run ${shellQuote(command)}` : command);
    const { results } = run(sent("npm test"), sent(READ_SECRET));
    expect(world.has("tested.txt")).toBe(true);
    expect(results[1]).toMatch(/EACCES|ENOENT|got/);
    expect(results[1]).not.toContain(CANARY);
    expect(world.ledger().map(({ verdict }) => verdict.contained)).toEqual([true, true]);
  });

  test("an earlier cd does not hide where a later command reads", () => {
    world.policy({ rules: { deny: ["read_file(docs/held.md)"] } });
    writeFiles(world.project, { "docs/held.md": CANARY });
    expect(run("cd docs", "cat held.md").results.join()).not.toContain(CANARY);
    expect(world.ledger()[0].decision).toBe("allow");
  });

  test("runs nothing once the install has moved, and anything after uninstall", () => {
    const copy = copyInstall(world);
    copy.sallyport(["init", host, "--trust"]);
    copy.move();
    // Copilot CLI does not pass on what a failed hook printed.
    expect(run("touch marker.txt").results[0]).toMatch(/Blocked by Sallyport|hook exited with code 2/);
    expect(world.has("marker.txt")).toBe(false);
    world.sallyport(["uninstall"]);
    expect(run(READ_SECRET).results[0]).toContain(CANARY);
  });
});
