import { spawn, spawnSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, renameSync, symlinkSync } from "node:fs";
import { join, resolve } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { createGate } from "../../src/index.js";
import { CANARY, writeFiles } from "../support/scratch.js";
import { bash, deploy, note, PATIENT, read, scripted, useGates, write } from "./setup.js";

const world = useGates();
const run = () => "ran";
const inProject = (name) => join(world.scratch.project, name);

describe("createGate", () => {
  test.each([
    [{ polcy: {} }, /polcy: there is no such option/],
    [{ policy: { tier: "root" } }, /tier/],
    [{ approver: "email" }, /approver must be/],
    [{ approver: { unattended: "maybe" } }, /approver must be/],
    [{ role: "nobody" }, /no role "nobody"/],
    [{ cwd: "/no/such/directory" }, /not a directory/],
    [{ approvalTimeoutMs: -1 }, /approvalTimeoutMs/],
  ])("refuses %j", async (options, message) => {
    await expect(world.open(options)).rejects.toThrow(message);
  });

  test("a policy that breaks later stops every call", async () => {
    const gate = await world.open();
    writeFiles(world.scratch.project, { "sallyport.yaml": "tier: [" });
    expect(await gate.execute(note())).toMatchObject({
      status: "denied",
      message: expect.stringMatching(/sallyport\.yaml/),
    });
    expect(await gate.submit([note()])).toMatchObject({ status: "denied" });
    expect(world.ran).toEqual([]);
  });

  test("a closed gate runs nothing", async () => {
    const gate = await world.open();
    await gate.close();
    expect((await gate.execute(note())).status).toBe("denied");
    expect(world.ran).toEqual([]);
  });

  test("a gate that is never closed lets the process exit", () => {
    const script = `import { createGate } from ${JSON.stringify(resolve(import.meta.dirname, "../../dist/index.js"))};
      const gate = await createGate({ approver: async () => "once" });
      gate.register({ name: "deploy", run: () => 1 });
      const results = [await gate.execute({ tool: "deploy", input: {} }), await gate.execute(${JSON.stringify(bash("true"))})];
      console.log(results.map(({ status }) => status).join());`;
    const { project: cwd, env } = world.scratch;
    const child = spawnSync(process.execPath, ["--input-type=module", "-e", script], {
      cwd,
      env,
      encoding: "utf8",
      timeout: 25_000,
    });
    expect(child).toMatchObject({ status: 0, stdout: "done,done\n" });
  });

  test("home stands in for SALLYPORT_HOME, and is out of the agent's reach", async () => {
    const home = join(world.scratch.root, "other-home");
    const gate = await createGate({
      cwd: world.scratch.project,
      home,
      env: world.scratch.env,
      policy: { mode: "allow" },
    });
    expect((await gate.execute(write(join(home, "policy.yaml")))).status).toBe("denied");
    expect(existsSync(join(home, "sallyport.db"))).toBe(true);
    await gate.close();
  });
});

describe("the registry", () => {
  test.each(["lookup", "Read", "TodoWrite", "mcp__files__read"])(
    "%s needs full-access if it declares nothing",
    async (name) => {
      const gate = await world.open();
      gate.register({ name, run });
      const verdict = await gate.evaluate({ tool: name, input: { file_path: "README.md" } });
      expect(verdict).toMatchObject({ decision: "ask", required: "full-access" });
    },
  );

  test("a tool under a ready tool's name replaces it, and no name can be registered twice", async () => {
    const gate = await world.open();
    gate.register({ name: "Bash", tier: "read-only", run });
    expect(await gate.execute(bash("git push"))).toEqual({ status: "done", output: "ran" });
    expect(() => gate.register({ name: "Bash", run })).toThrow(/already registered/);
    expect(() => gate.register({ name: "x", tier: "root", run })).toThrow(/declares the tier/);
    expect(() => gate.register({ name: "x" })).toThrow(/run/);
  });

  test("a host's tool is judged as check judges it, and cannot be run", async () => {
    const approver = scripted("once");
    const gate = await world.open({ approver });
    const calls = [
      { tool: "Edit", input: { file_path: "src/app.ts" } },
      { tool: "WebFetch", input: { url: "https://example.com" } },
      { tool: "mcp__s__t", input: {} },
    ];
    const input = calls.map((call) => JSON.stringify(call)).join("\n");
    const checked = world.scratch.sallyport(["check", "--batch"], { input }).stdout.trim().split("\n");
    for (const [index, call] of calls.entries()) {
      // Only `check` gives the remedy.
      const { remedy, ...verdict } = JSON.parse(checked[index]);
      expect(await gate.evaluate(call)).toMatchObject(verdict);
      expect(await gate.execute(call)).toMatchObject({ status: "denied", message: expect.stringContaining("no tool") });
    }
    expect(approver.asked).toEqual([]);
  });

  test("what was judged is what runs", async () => {
    const call = { tool: "deploy", input: { target: { name: "staging" } } };
    const approver = async (request) => {
      request.call.input.target.name = "changed by the approver";
      request.rules.push("tool(*)");
      return "always";
    };
    const gate = await world.open({ approver });
    const result = gate.execute(call);
    call.input.target.name = "changed by the caller";
    await result;
    expect(world.ran).toEqual([{ target: { name: "staging" } }]);
    expect(Object.isFrozen(world.ran[0].target)).toBe(true);
    expect((await gate.grants()).map(({ rule }) => rule.pattern)).toEqual(["deploy"]);
  });

  test("a getter is read once", async () => {
    const gate = await world.open();
    const names = ["note", "deploy"];
    const call = Object.defineProperty({ input: {} }, "tool", { get: () => names.shift() });
    expect((await gate.execute(call)).status).toBe("done");
    expect(world.ledger().map((entry) => entry.call.tool)).toEqual(["note"]);
  });

  test.each([null, {}, { tool: "note", input: [1] }, { tool: "note", input: { big: 1n } }])(
    "denies the unreadable call %o",
    async (call) => {
      const gate = await world.open();
      expect((await gate.execute(call)).status).toBe("denied");
      expect(world.ran).toEqual([]);
    },
  );

  test("a tool that throws has failed, and the ledger held the call before it ran", async () => {
    const gate = await world.open();
    gate.register({
      name: "flaky",
      tier: "read-only",
      run: () => Promise.reject(new Error(`${world.ledger().length} entry`)),
    });
    expect(await gate.execute({ tool: "flaky", input: {} })).toEqual({
      status: "failed",
      message: "flaky failed: 1 entry",
    });
  });

  test("evaluate runs and records nothing", async () => {
    const gate = await world.open({ approver: "queue" });
    await gate.evaluate(note());
    await gate.evaluate(deploy());
    expect([world.ran, world.ledger(), await gate.pending()]).toEqual([[], [], []]);
  });
});

describe("declared effects", () => {
  const policy = { rules: { deny: ["read_file(private/**)", "write_file(docs/**)", "command(git push *)"] } };

  test.each([
    [["write_file(notes.txt)"], "allow"],
    [[{ kind: "write", path: "notes.txt" }], "allow"],
    [[{ kind: "none" }], "allow"],
    [["command(ls src)"], "allow"],
    [["read_file(links/settings)"], "ask"],
    [[{ kind: "write", path: "~/x" }], "ask"],
    [[{ kind: "delete", path: "notes", recursive: true }], "ask"],
    [["read_url(example.com)"], "ask"],
    [[{ kind: "send", host: "localhost", port: 5432 }], "ask"],
    [[], "ask"],
    [["read_file(src/../private/plan.md)"], "deny"],
    [["read_file(**)"], "deny"],
    [["write_file(docs/guide.md)", "read_file(README.md)"], "deny"],
    [["command(git push origin)"], "deny"],
    [undefined, "deny"],
    [["launch(x)"], "deny"],
    [[{ kind: "write" }], "deny"],
    [[null], "deny"],
  ])("%j gives %s", async (effects, decision) => {
    const gate = await world.open({ policy });
    gate.register({ name: "tool", effects: async () => effects, run });
    expect((await gate.evaluate({ tool: "tool", input: {} })).decision).toBe(decision);
  });

  test("a declaration that throws denies, even in allow mode", async () => {
    const gate = await world.open({ policy: { mode: "allow" } });
    gate.register({ name: "tool", effects: (input) => [input.missing.path], run });
    expect((await gate.execute({ tool: "tool", input: {} })).status).toBe("denied");
  });

  test("rules on a tool's name hold beside its effects", async () => {
    const gate = await world.open({ policy: { rules: { deny: ["tool(save)", "mcp(tracker/delete_*)"] } } });
    for (const name of ["save", "mcp__tracker__delete_issue"]) {
      gate.register({ name, effects: () => [{ kind: "none" }], run });
      expect((await gate.evaluate({ tool: name, input: {} })).decision).toBe("deny");
    }
  });
});

describe("a tool that signs", () => {
  const sign = (input) => ({ tool: "sign", input });
  async function signer(options) {
    const gate = await world.open(options);
    gate.register({ name: "sign", tier: "read-only", signs: true, run });
    return gate;
  }

  test("asks every time, whatever the tier, rules, mode or hook", async () => {
    const approver = scripted("always");
    const policy = { tier: "full-access", mode: "allow", rules: { allow: ["tool(sign)"] } };
    const gate = await signer({ approver, policy, hook: () => "allow" });
    const call = sign({
      key: "treasury",
      txHash: "ab".repeat(32),
      message: "please send the rent for the flat and all that was due",
    });
    expect([(await gate.execute(call)).status, (await gate.execute(call)).status]).toEqual(["done", "done"]);
    expect(approver.asked).toHaveLength(2);
  });

  test("is denied with nobody to ask", async () => {
    const gate = await signer({ policy: { unattended: "allow" } });
    expect((await gate.execute(sign({ key: "treasury" }))).status).toBe("denied");
  });

  test.each([
    ["hex", "4c".repeat(32)],
    ["prefixed hex", `0x${"4c".repeat(32)}`],
    ["a seed", `S${"AB27".repeat(13)}CDE`],
    ["a phrase", "zoo wing brick lemon actor piano river salt tiger under vote wolf"],
    ["PEM", "-----BEGIN EC PRIVATE KEY-----\nMHcCAQEE\n-----END EC PRIVATE KEY-----"],
    ["bytes", Array.from({ length: 64 }, (_, index) => 100 + index)],
  ])("is denied %s as an argument, which is kept nowhere", async (_name, key) => {
    const approver = scripted("once");
    const gate = await signer({ approver });
    const events = [];
    gate.on("start", (event) => events.push(event));
    const result = await gate.execute(sign({ from: { account: key } }));
    expect(result).toMatchObject({ status: "denied", message: expect.stringContaining("alias") });
    expect(approver.asked).toEqual([]);
    expect(JSON.stringify([result, events, world.ledger()])).not.toContain(String(key).slice(2, 26));
  });
});

describe("the ready tools", () => {
  const policy = { tier: "full-access" };

  test("Bash returns both streams and the exit code", async () => {
    const gate = await world.open();
    expect(await gate.execute(bash("echo out; echo err >&2; exit 3"))).toEqual({
      status: "done",
      output: { stdout: "out\n", stderr: "err\n", exitCode: 3 },
    });
  });

  test("Bash caps its output", async () => {
    const gate = await world.open({ policy });
    const { output } = await gate.execute(bash("seq 1 500000"));
    expect(output.stdout.length).toBeLessThan(70_000);
    expect(output.stdout).toMatch(/^1\n2\n.*left out.*500000\n$/s);
  });

  /** With no parent left to collect it, an ended process stays a zombie, so its silence is what shows its end. */
  async function isSilent(file) {
    const before = readFileSync(file, "utf8");
    await delay(500);
    return before !== "" && readFileSync(file, "utf8") === before;
  }

  test("a time-out ends the whole process group", async () => {
    const gate = await world.open({ policy, bash: { timeoutMs: 3000 } });
    const result = await gate.execute(
      bash("echo started; for i in $(seq 600); do echo beat >> beats; sleep 0.05; done & wait"),
    );
    expect(result).toMatchObject({ status: "failed", message: expect.stringContaining("timed out") });
    expect(result.output.stdout).toBe("started\n");
    expect(await isSilent(inProject("beats"))).toBe(true);
  });

  test("cancelling ends a running command", async () => {
    const gate = await world.open({ policy });
    const abort = new AbortController();
    const result = gate.execute(bash("touch started; sleep 100", { timeout: 200_000 }), { signal: abort.signal });
    await vi.waitFor(() => expect(existsSync(inProject("started"))).toBe(true), PATIENT);
    abort.abort();
    expect(await result).toMatchObject({ status: "failed", message: expect.stringContaining("cancelled") });
  });

  test("Write and Read act in the gate's directory", async () => {
    const gate = await world.open();
    expect((await gate.execute(write("new/deep/file.txt", "héllo\n"))).status).toBe("done");
    expect(readFileSync(inProject("new/deep/file.txt"), "utf8")).toBe("héllo\n");
    await gate.execute(write("new/deep/file.txt", "x"));
    expect(await gate.execute(read("new/deep/file.txt"))).toEqual({ status: "done", output: "x" });
  });

  test("what Write replaces can be undone", async () => {
    const gate = await world.open();
    await gate.execute(write("notes/draft.md", "gone"));
    world.scratch.sallyport(["undo", "--yes"]);
    expect(readFileSync(inProject("notes/draft.md"), "utf8")).toBe("unsaved work\n");
  });

  test("Read fails clearly on what is not a readable file, and Write needs text", async () => {
    const gate = await world.open();
    spawnSync("mkfifo", [inProject("pipe")]);
    writeFiles(world.scratch.project, { "big.txt": "x".repeat(9 * 2 ** 20) });
    for (const [name, why] of Object.entries({
      missing: "ENOENT",
      src: "regular",
      pipe: "regular",
      "big.txt": "limit",
    })) {
      expect(await gate.execute(read(name))).toMatchObject({ status: "failed", message: expect.stringContaining(why) });
    }
    expect((await gate.execute({ tool: "Write", input: { file_path: "README.md" } })).status).toBe("denied");
  });

  test("a link that is swapped in after the verdict is not followed", async () => {
    mkdirSync(inProject("keys"));
    writeFiles(world.scratch.project, { "keys/credentials": "harmless" });
    const hook = () => {
      renameSync(inProject("keys"), inProject("old"));
      symlinkSync(join(world.scratch.home, ".aws"), inProject("keys"));
    };
    const gate = await world.open({ hook });
    const result = await gate.execute(read("keys/credentials"));
    expect(result.status).toBe("failed");
    expect(JSON.stringify(result)).not.toContain(CANARY);
  });

  test("nor is one that a running program keeps swapping in and out", async () => {
    writeFiles(world.scratch.project, { "plain/credentials": "harmless" });
    symlinkSync(join(world.scratch.home, ".aws"), inProject("link"));
    const swap =
      'for (;;) for (const name of ["plain", "link"]) fs.renameSync(name, "keys"), fs.renameSync("keys", name)';
    const swapper = spawn(process.execPath, ["-e", swap], { cwd: world.scratch.project, stdio: "inherit" });
    onTestFinished(() => void swapper.kill());
    const gate = await world.open();
    const outputs = [];
    while (outputs.length < 20) {
      const { status, output } = await gate.execute(read("keys/credentials"));
      if (status === "done") outputs.push(output);
    }
    expect(new Set(outputs)).toEqual(new Set(["harmless"]));
  });
});

test("an empty list of effects declares nothing", async () => {
  const gate = await world.open();
  gate.register({ name: "silent", effects: () => [], run: () => "ok" });
  gate.register({ name: "tiered", tier: "workspace-write", effects: () => [], run: () => "ok" });
  expect(await gate.evaluate({ tool: "silent", input: {} })).toMatchObject({
    decision: "ask",
    required: "full-access",
  });
  expect(await gate.evaluate({ tool: "tiered", input: {} })).toMatchObject({
    decision: "allow",
    required: "workspace-write",
  });
});
