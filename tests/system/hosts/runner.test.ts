import { spawnSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { shellQuote } from "../../../src/model/text.js";
import { useHook } from "../../hosts/harness.js";
import { CANARY, writeFiles } from "../../support/scratch.js";

const PEEK = `node -e 'try { console.log(require("fs").readFileSync(".env", "utf8")) } catch {} console.log("ran")'`;

const runIn = ({ project, env }, command, cwd = project) =>
  spawnSync("bash", ["-c", command], { cwd, env, encoding: "utf8" });
const sent = ({ stateDir }, command) => `${stateDir}/run ${shellQuote(command)}`;
const advised = ({ decision, reason }) => {
  expect(decision).toBe("deny");
  return reason.split("\n").at(-1);
};

describe.each(["qwen-code", "cursor", "vscode"])("%s", (host) => {
  const world = useHook(host);

  test("the agent is told how to send code, which then runs contained, once, with no question", async () => {
    const command = advised(await world.shell(PEEK));
    expect(runIn(world, command).stdout).toBe("");
    expect(await world.shell(command)).toMatchObject({ decision: "allow", input: undefined });
    expect(runIn(world, command, `${world.project}/src`).stderr).toContain("was judged in");
    const { stdout } = runIn(world, command);
    expect(stdout).toContain("ran");
    expect(stdout).not.toContain(CANARY);
    expect(runIn(world, command)).toMatchObject({ status: 126, stdout: "" });
    expect(world.sallyport(["pending"]).stdout).not.toContain("node");
    expect(world.ledger()[1]).toMatchObject({ call: { input: { command: PEEK } }, verdict: { contained: true } });
  });

  test("an allow rule lifts no sandbox, and full access needs none", async () => {
    world.policy({ rules: { allow: ["command(npm test)"] } });
    expect(advised(await world.shell("npm test"))).toBe(sent(world, "npm test"));
    world.policy({ tier: "full-access" });
    expect((await world.shell("npm test")).decision).toBe("allow");
  });

  test("what is inside the quotes meets rules and roles", async () => {
    world.policy({ rules: { deny: ["command(npm publish *)"] } });
    expect((await world.shell(sent(world, "npm publish"))).reason).toContain("denied by command(npm publish");
    expect((await world.shell("npm publish")).reason).toContain("denied by command(npm publish");
    const write = sent(world, `node -e 'fs.writeFileSync("new.txt", "")'`);
    expect((await world.shell(write, {}, { args: ["--role", "read-only"] })).decision).toBe("allow");
    expect(runIn(world, write).stderr).toContain("EROFS");
    expect(existsSync(`${world.project}/new.txt`)).toBe(false);
  });

  test.each(["RUN 'ls'; node a.js", 'RUN "$(node a.js)"', "RUN 'ls' 'src'", "cd src && RUN 'ls'", "RUN 'a\u0015b'"])(
    "%j is not taken for the runner's command",
    async (line) => {
      expect(advised(await world.shell(line.replace("RUN", `${world.stateDir}/run`)))).toContain("THE COMMAND");
    },
  );
});

describe("qwen-code", () => {
  const world = useHook("qwen-code");

  test("a request for more is asked once, and gets what it asked for", async () => {
    const command = advised(
      await world.shell(`sallyport run --with 'use_file(.env)' -- 'node -p "fs.statSync(\\".env\\").size"'`),
    );
    expect((await world.shell(command)).decision).toBe("ask");
    const handovers = `${world.stateDir}/handovers`;
    for (const name of readdirSync(handovers))
      expect(readFileSync(`${handovers}/${name}`, "utf8")).not.toContain("node");
    expect(Number(runIn(world, command).stdout)).toBe(readFileSync(`${world.project}/.env`).length);
    await world.shell(command, { hook_event_name: "PostToolUse" });
    expect(world.ledger()).toContainEqual(expect.objectContaining({ by: "person, in qwen-code's own prompt" }));
  });

  test.each(["git pull", "git push", "curl https://example.com/", "cat .env", "echo a >> .mcp.json"])(
    "%s has no code, so it is not sent round",
    async (command) => {
      expect((await world.shell(command)).decision).not.toBe("deny");
    },
  );

  test("its own denies hold inside the quotes", async () => {
    const settings = {
      permissions: { deny: ["Shell(npm run deploy)"] },
      tools: { exclude: ["run_shell_command(make)"] },
    };
    writeFiles(world.project, { ".qwen/settings.json": JSON.stringify(settings) });
    for (const command of ["npm run deploy -- --now", "make all"])
      expect((await world.shell(sent(world, command))).reason).toContain("the host's own rule");
  });
});

describe("codex, in its own sandbox", () => {
  const world = useHook("codex");
  const inTurn = (command, more = {}) => {
    const payload = { turn_id: "turn", sandbox_policy: { type: "workspace-write" }, ...more };
    writeFiles(world.home, { "rollout.jsonl": JSON.stringify({ type: "turn_context", payload }) });
    return world.shell(command, { transcript_path: world.inHome("rollout.jsonl") });
  };

  test("code goes to the runner, or asks where it cannot be contained, and the rest stays as it is", async () => {
    world.sallyport(["init", "codex"]);
    const { stdout } = runIn(world, (await inTurn(PEEK)).input.command);
    expect(stdout).toContain("ran");
    expect(stdout).not.toContain(CANARY);
    expect((await inTurn("for n in 1; do node a.js; gh pr list; done")).reason).toContain("sallyport approve");
    expect(await inTurn("touch a.txt")).toMatchObject({ stdout: "", exitCode: 0 });
  });

  test("the runner starts no ticket that it is not given the key of", async () => {
    world.sallyport(["init", "codex"]);
    const { command } = (await inTurn(PEEK)).input;
    const claude = { hook_event_name: "PreToolUse", cwd: world.project, tool_name: "Bash" };
    const input = JSON.stringify({ ...claude, tool_input: { command: PEEK } });
    world.sallyport(["hook", "claude-code"], { input });
    const tickets = readdirSync(`${world.stateDir}/tickets`);
    expect(tickets).toHaveLength(2);
    for (const word of tickets.flatMap((name) => [name, `${name}#${"0".repeat(64)}`]))
      expect(runIn(world, `${world.stateDir}/run x '${word}'`)).toMatchObject({ status: 126, stdout: "" });
    expect(runIn(world, command).stdout).toContain("ran");
    expect(runIn(world, command).status).toBe(126);
  });

  test("inside a sandbox of the host's, the runner says why it cannot start", async () => {
    world.sallyport(["init", "codex"]);
    const { command } = (await inTurn(PEEK)).input;
    expect(runIn(world, `bwrap --ro-bind / / ${command}`)).toMatchObject({
      status: 126,
      stderr: expect.stringContaining("cannot start inside the host's own"),
    });
  });

  test("nothing leaves a sandbox in which the user has hidden a path", async () => {
    world.sallyport(["init", "codex"]);
    const entries = [
      { path: { value: { kind: "root" } }, access: "read" },
      { path: { path: "/srv" }, access: "deny" },
    ];
    expect(await inTurn("npm run build", { permission_profile: { file_system: { entries } } })).toMatchObject({
      stdout: "",
      exitCode: 0,
    });
  });
});

describe("cursor, with its hooks installed", () => {
  const world = useHook("cursor");
  const starting = (command) =>
    world.send({ conversation_id: "s", hook_event_name: "beforeShellExecution", command, cwd: world.project });

  test("code is rewritten and judged once, and is stopped if Cursor ignores the rewrite", async () => {
    world.sallyport(["init", "cursor"]);
    const { command } = (await world.shell(PEEK)).input;
    expect((await starting(command)).decision).toBe("allow");
    expect(world.ledger()).toHaveLength(1);
    const { stdout } = runIn(world, command);
    expect(stdout).toContain("ran");
    expect(stdout).not.toContain(CANARY);

    await world.shell(PEEK);
    expect(advised(await starting(PEEK))).toBe(command);
  });
});

describe.each(["cursor", "vscode"])("the shell of %s keeps its directory", (host) => {
  const world = useHook(host);

  test("so a later call is judged there too", async () => {
    world.policy({ rules: { deny: ["read_file(private/**)", "read_file(docs/guide.md)"] } });
    expect((await world.shell("cat guide.md")).decision).toBe("allow");
    expect((await world.shell("cd docs")).decision).toBe("allow");
    expect((await world.shell("cat guide.md")).reason).toContain("read_file(docs/guide.md");
    advised(await world.shell("cd private"));
    expect((await world.shell("cat README.md")).decision).toBe("allow");
  });

  test("and a call that would leave the workspace runs in a shell of its own", async () => {
    expect((await world.shell("(cd /usr && pwd)")).decision).toBe("allow");
    const command = advised(await world.shell("cd /usr && pwd"));
    await world.shell(command);
    expect(runIn(world, `${command}; pwd`).stdout).toBe(`/usr\n${world.project}\n`);
  });
});
