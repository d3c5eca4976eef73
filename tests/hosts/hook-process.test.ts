import { spawn } from "node:child_process";
import { once } from "node:events";
import { expect, test } from "vitest";
import { BIN } from "../support/scratch.js";
import { writeSpinner } from "../support/spin.js";
import { HOSTS, useHook } from "./harness.js";

const world = useHook("claude-code");
const payload = (call) => JSON.stringify(HOSTS["claude-code"].payload(call, world.project));
const hook = (input, ...args) => world.sallyport(["hook", ...args], { input });

test("the built hook prints one answer and nothing else", () => {
  const { status, stdout, stderr } = hook(`\uFEFF${payload(["Bash", { command: "ls" }])}\r\n`, "claude-code");
  expect([status, stderr, JSON.parse(stdout).hookSpecificOutput.permissionDecision]).toEqual([0, "", "allow"]);
});

test.each([
  [[]],
  [["vim"]],
  [["claude-code", "--frob"]],
  [["claude-code", "--cwd", "/no/such"]],
  [["claude-code", "--policy", "none.yaml"]],
])("the arguments %j block the call", (args) => {
  expect(hook(payload(["Bash", { command: "ls" }]), ...args)).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("could not judge"),
  });
});

test("a large file passes, and a payload over the limit is refused", () => {
  const write = (size) => hook(payload(["Write", { file_path: "big.txt", content: "x".repeat(size) }]), "claude-code");
  expect(write(2 ** 22).status).toBe(0);
  expect(write(2 ** 25)).toMatchObject({ status: 2, stderr: expect.stringContaining("size limit") });
});

test("a standard input that never closes ends in a refusal", async () => {
  const child = spawn(process.execPath, [BIN, "hook", "gemini-cli", "--deadline", "1"], {
    cwd: world.project,
    env: world.env,
  });
  child.stdin.write("{");
  const [[status], printed] = await Promise.all([once(child, "exit"), child.stdout.toArray()]);
  expect([status, JSON.parse(Buffer.concat(printed).toString()).decision]).toEqual([2, "deny"]);
});

test("work that never yields ends in a refusal", () => {
  const result = world.sallyport(["hook", "claude-code", "--deadline", "3"], {
    input: payload(["Read", { file_path: "endless.txt" }]),
    env: { NODE_OPTIONS: `--require ${writeSpinner(world.root)}` },
    timeout: 60_000,
  });
  expect(result).toMatchObject({ status: 2, stderr: expect.stringContaining("deadline") });
});
