import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { cpSync, existsSync, readFileSync, rmSync, statSync, symlinkSync, utimesSync, writeFileSync } from "node:fs";
import { connect, createServer } from "node:net";
import { dirname, join } from "node:path";
import { text } from "node:stream/consumers";
import { expect, onTestFinished, test, vi } from "vitest";
import { parseExports } from "../../src/hook/resident/wire.js";
import { openSqlite } from "../../src/store/sqlite.js";
import { BIN, makeScratch, writeFiles } from "../support/scratch.js";
import { writeSpinner } from "../support/spin.js";

const eventually = (check) => vi.waitFor(check, { timeout: 30_000, interval: 50 });

function isAlive(pid) {
  const { stdout } = spawnSync("ps", ["-o", "stat=", "-p", String(pid)], { encoding: "utf8" });
  return /^\s*[^Z\s]/.test(stdout);
}

/** A scratch home with a copy of the package installed in it, and its resident process up. */
async function setUp() {
  const scratch = makeScratch();
  onTestFinished(scratch.remove);
  const dist = join(scratch.root, "a dev's install", "dist");
  cpSync(dirname(BIN), dist, { recursive: true });
  writeFileSync(join(dist, "../package.json"), '{"type":"module"}');
  symlinkSync(join(BIN, "../../node_modules"), join(dist, "../node_modules"));
  const bin = join(dist, "sallyport.cjs");
  const sallyport = (...args) =>
    spawnSync(process.execPath, [bin, ...args], { cwd: scratch.project, env: scratch.env, encoding: "utf8" });
  sallyport("init", "claude-code");
  const [{ command }] = JSON.parse(readFileSync(join(scratch.home, ".claude/settings.json"), "utf8")).hooks
    .PreToolUse[0].hooks;

  async function hook(program, args, call, env = {}) {
    const child = spawn(program, args, {
      cwd: scratch.project,
      env: { ...scratch.env, CLAUDE_PROJECT_DIR: scratch.project, ...env },
    });
    const tool = typeof call === "string" ? { tool_name: "Bash", tool_input: { command: call } } : call;
    child.stdin.on("error", () => undefined);
    child.stdin.end(
      Buffer.isBuffer(call)
        ? call
        : JSON.stringify({ session_id: "s", cwd: scratch.project, hook_event_name: "PreToolUse", ...tool }),
    );
    const [stdout, stderr, [status]] = await Promise.all([
      text(child.stdout),
      text(child.stderr),
      once(child, "close"),
    ]);
    // Each ticket has a name of its own.
    const answer = stdout.replace(/(?<=\/tickets\/)[\w#-]+/, "TICKET");
    const decision = stdout && JSON.parse(stdout).hookSpecificOutput.permissionDecision;
    return { status, answer, decision, stderr: stderr.replace("Blocked by Sallyport\n", "") };
  }
  const installed = (call, env) => hook("/bin/sh", ["-c", command], call, env);
  const cold = (call, env) => hook(process.execPath, [bin, "hook", "claude-code"], call, env);
  const file = join(scratch.stateDir, "resident");
  const resident = () => {
    const [port, hello, proof, pid] = readFileSync(file, "utf8").split(/\s/);
    return { port: Number(port), hello, proof, pid: Number(pid) };
  };
  const entries = () =>
    sallyport("log", "--json")
      .stdout.split("\n")
      .filter(Boolean)
      .map((line) => JSON.parse(line));

  expect((await installed("ls")).decision).toBe("allow");
  await eventually(resident);
  return { ...scratch, dist, file, sallyport, command, hook, installed, cold, resident, entries };
}

test("the resident process answers as the cold hook does, and records each call once", async () => {
  const { installed, cold, entries, file } = await setUp();
  const calls = [
    "git status",
    "cat .env",
    "rm -rf ~",
    "touch 'naïve \u202e 日本語' ~/$'a\\nb'",
    `cat > big.txt <<'EOF'\n${"a ünicode line\n".repeat(30_000)}EOF`,
    { tool_name: "TodoWrite", tool_input: {} },
    Buffer.from("{oops"),
    Buffer.from("\0"),
  ];
  for (const call of calls) {
    const before = entries().length;
    const warm = await installed(call);
    const recorded = entries().length - before;
    const expected = await cold(call);
    expect(Buffer.isBuffer(call) ? [warm.status, warm.decision] : warm).toEqual(
      Buffer.isBuffer(call) ? [2, "deny"] : expected,
    );
    expect(entries().length - before).toBe(2 * recorded);
  }
  expect(entries().filter(({ attempt }) => attempt).length).toBeGreaterThan(0);
  expect(statSync(file).mode & 0o077).toBe(0);
});

test("it uses the caller's environment, and every change counts from the next call", async () => {
  const { installed, sallyport, project, home } = await setUp();
  const decision = async (call, env) => (await installed(call, env)).decision;
  const write = { tool_name: "Write", tool_input: { file_path: join(home, "other/a"), content: "" } };
  writeFiles(home, { "other/b": "" });
  expect([await decision(write), await decision(write, { CLAUDE_PROJECT_DIR: join(home, "other") })]).toEqual([
    "ask",
    "allow",
  ]);

  expect(await decision("curl example.com")).toBe("ask");
  sallyport("grant", "read_url(example.com)");
  expect(await decision("curl example.com")).toBe("allow");
  sallyport("revoke", "read_url(example.com)");
  expect(await decision("curl example.com")).toBe("ask");

  expect(await decision("git restore src/util.ts")).toBe("allow");
  writeFiles(project, { "src/util.ts": "edited\n" });
  expect(await decision("git restore src/util.ts")).toBe("ask");
  sallyport("tier", "read-only");
  expect(await decision("touch a")).toBe("ask");
  writeFiles(project, { "sallyport.yaml": "rules: { deny: [command(ls *)] }" });
  expect(await decision("ls")).toBe("deny");
});

test("a process without the file's secret gets no answer", async () => {
  const { resident } = await setUp();
  const socket = connect(resident().port, "127.0.0.1").on("error", () => undefined);
  socket.write(`${"0".repeat(resident().hello.length)}\0`);
  expect(await text(socket).catch(() => "")).toBe("");
});

test("a process that takes over the port sees no payload, and cannot forge an allow", async () => {
  const { resident, installed } = await setUp();
  const { port, pid, proof } = resident();
  process.kill(pid, "SIGKILL");
  await eventually(() => expect(isAlive(pid)).toBe(false));
  let seen = "";
  const impostor = createServer((socket) =>
    socket
      .on("error", () => undefined)
      .on("data", (chunk) => {
        seen += chunk;
        const forged = '{"hookSpecificOutput":{"permissionDecision":"allow"}}';
        socket.write(`${String(chunk).slice(0, -1)}${"0".repeat(40)}0 ${forged.length} ${forged.length}\0${forged}`);
      }),
  );
  // The port is free only once all the threads of the killed process have gone.
  await eventually(() => once(impostor.listen(port, "127.0.0.1"), "listening"));
  onTestFinished(() => void impostor.close());
  expect((await installed("rm -rf ~")).decision).toBe("deny");
  expect(seen).toMatch(/^[\da-f]+\0$/);
  expect(seen).not.toContain(proof);
  await eventually(() => expect(resident().pid).not.toBe(pid));
});

test("one that is slow is passed over, and the call is still recorded once", async () => {
  const { installed, entries, stateDir } = await setUp();
  const database = await openSqlite(stateDir);
  onTestFinished(() => database.close());
  // With the store locked, the resident process stalls past the client's patience. Then both get to write.
  const [answer] = await database.transaction(async () => {
    const started = [installed("touch slow.txt")];
    await new Promise((resolve) => setTimeout(resolve, 4500));
    return started;
  });
  expect((await answer).decision).toBe("allow");
  await installed("ls");
  expect(entries().filter(({ call }) => call?.input.command === "touch slow.txt")).toHaveLength(1);
});

test("it ends on an upgrade and on uninstall, and a broken install blocks", async () => {
  const { resident, installed, sallyport, dist, file } = await setUp();
  const first = resident().pid;
  utimesSync(join(dist, "hook.cjs"), new Date(), new Date());
  expect((await installed("ls")).decision).toBe("allow");
  await eventually(() => expect(isAlive(first)).toBe(false));
  await installed("ls");
  const second = (await eventually(resident)).pid;
  sallyport("uninstall");
  await eventually(() => expect([isAlive(second), existsSync(file)]).toEqual([false, false]));

  rmSync(join(dist, "hook.cjs"));
  expect((await installed("ls")).status).toBe(2);
});

test.each([[[]], [["--no-resident"]]])(
  "with Node stuck in a system call, the hook of init %j refuses",
  async (flags) => {
    const { resident, sallyport, hook, dist, home } = await setUp();
    const { pid } = resident();
    sallyport("init", "claude-code", ...flags);
    const { command } = JSON.parse(readFileSync(join(home, ".claude/settings.json"), "utf8")).hooks.PreToolUse[0]
      .hooks[0];
    process.kill(pid, "SIGSTOP");
    onTestFinished(() => void process.kill(pid, "SIGKILL"));
    rmSync(join(dist, "hook.cjs"));
    spawnSync("mkfifo", [join(dist, "hook.cjs")]);
    const line = command.replace("hook claude-code", "$& --deadline 1");
    const answer = await hook("/bin/sh", ["-c", line], "ls", { SALLYPORT_NO_RESIDENT: "1" });
    expect(answer).toMatchObject({ status: 2, stderr: expect.stringContaining("did not answer within 6 s") });
  },
);

/** Replaces the resident process with one that never finishes judging endless.txt, and sends it that call. */
async function keepBusy(deadline) {
  const { root, dist, stateDir, command, hook, resident } = await setUp();
  const child = spawn(process.execPath, ["--require", writeSpinner(root), join(dist, "resident.cjs"), stateDir]);
  onTestFinished(() => void child.kill("SIGKILL"));
  const ended = once(child, "exit");
  await eventually(() => expect(resident().pid).toBe(child.pid));
  const line = command.replace("hook claude-code", `$& --deadline ${deadline}`);
  const answer = hook("/bin/sh", ["-c", line], { tool_name: "Read", tool_input: { file_path: "endless.txt" } });
  await eventually(() => statSync(join(root, "spinning")));
  return { child, ended, answer };
}

test("a call that passes its deadline is stopped, and the process ends", async () => {
  const { ended, answer } = await keepBusy(2);
  expect(await ended).toEqual([0, null]);
  await answer;
});

test("SIGTERM ends it in the middle of a call, which the cold hook then answers", async () => {
  const { child, ended, answer } = await keepBusy(600);
  child.kill("SIGTERM");
  expect(await ended).toEqual([null, "SIGTERM"]);
  expect((await answer).decision).toBe("allow");
});

test.each(["C", "C.UTF-8"])("reads back what bash exports in the locale %s", (LC_ALL) => {
  const env = {
    LC_ALL,
    PLAIN: "a b",
    EMPTY: "",
    QUOTES: "\"'`$\\",
    LINES: 'a\ndeclare -x HOME="/forged"\n',
    WIDE: "日本語\t\u001b",
  };
  const exported = parseExports(spawnSync("/bin/bash", ["-p", "-c", "export -p"], { env }).stdout);
  expect(exported).toMatchObject(env);
  expect(exported.HOME).toBeUndefined();
});
