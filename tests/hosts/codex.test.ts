import { expect, test } from "vitest";
import { writeFiles } from "../support/scratch.js";
import { useHook } from "./harness.js";

const world = useHook("codex");

const turn = (turn_id, type) => ({ type: "turn_context", payload: { turn_id, sandbox_policy: { type } } });

function transcript(...records) {
  writeFiles(world.home, { ".codex/rollout.jsonl": records.map((record) => `${JSON.stringify(record)}\n`).join("") });
  return { transcript_path: world.inHome(".codex/rollout.jsonl") };
}

test("an allow is silent, since Codex takes a bare one for a failure", async () => {
  expect(await world.shell("ls")).toMatchObject({ stdout: "", exitCode: 0 });
});

test("code runs only where this turn's sandbox is known to be on", async () => {
  const padding = { type: "response_item", payload: "x".repeat(600_000) };
  const forged = { type: "response_item", payload: turn("turn", "workspace-write") };
  const exitCode = async (fields) => (await world.shell("npm test", fields)).exitCode;
  expect(await exitCode(transcript(turn("turn", "workspace-write"), padding))).toBe(0);
  expect(await exitCode({})).toBe(2);
  expect(await exitCode(transcript(turn("earlier", "workspace-write")))).toBe(2);
  expect(await exitCode(transcript(turn("turn", "external-sandbox"), forged))).toBe(2);
});

test("a command that Codex's rules let out of its sandbox is not taken for contained", async () => {
  writeFiles(world.home, { ".codex/rules/default.rules": 'prefix_rule(pattern=["npm", "test"], decision="allow")\n' });
  const sandboxed = transcript(turn("turn", "workspace-write"));
  expect((await world.shell("'npm'  test -- x", sandboxed)).reason).toContain("unconfined");
  expect((await world.shell("npm run build", sandboxed)).exitCode).toBe(0);
});

test("with its sandbox off, Codex's own forbidden and prompt rules still hold", async () => {
  world.policy({ mode: "allow" });
  const rules = 'prefix_rule(pattern=["make"], decision="forbidden")\nprefix_rule(pattern=["rm"], decision="prompt")\n';
  writeFiles(world.home, { ".codex/rules/default.rules": rules });
  const open = transcript(turn("turn", "danger-full-access"));
  expect((await world.shell("make all", open)).reason).toMatch(/refused.*default\.rules/);
  expect((await world.shell("rm notes/draft.md", open)).reason).toMatch(/holding.*default\.rules/);
});

test("a pager asks, since Codex can type into it unseen", async () => {
  expect((await world.shell("git log | less")).reason).toContain("typed into a pager");
  expect((await world.shell("grep less README.md")).exitCode).toBe(0);
});

test("every file of a patch is judged, and where one is moved to", async () => {
  world.policy({ rules: { deny: ["write_file(docs/**)"] } });
  const apply = (body) => world.call(["apply_patch", { command: `*** Begin Patch\n${body}\n*** End Patch\n` }]);
  expect((await apply("*** Add File: a.txt\n+a\n*** Delete File: docs/guide.md")).decision).toBe("deny");
  expect((await apply("*** Update File: README.md\n*** Move to: docs/a.md\n@@\n-a\n+b")).decision).toBe("deny");
  expect((await apply("*** Update File: README.md\n*** Move to: src/a.md\n@@\n-a\n+b")).exitCode).toBe(0);
});

test("a patch in a shell line is hooked twice, and takes one approval", async () => {
  const patch = "*** Begin Patch\n*** Add File: .envrc\n+b\n*** End Patch";
  const outer = () => world.shell(`apply_patch <<'EOF'\n${patch}\nEOF`);
  world.approve(await outer());
  expect((await outer()).exitCode).toBe(0);
  expect((await world.call(["apply_patch", { command: patch }], { parent_tool_use_id: "t1" })).exitCode).toBe(0);
  expect((await outer()).exitCode).toBe(2);
});

test("a command cannot hide behind a patch", async () => {
  const patch = "*** Begin Patch\n*** Add File: b.txt\n+b\n*** End Patch";
  expect((await world.shell(`apply_patch <<'EOF'\n${patch}\nEOF\nrm -rf ~\nEOF`)).reason).toContain("floor");
  expect((await world.shell(`apply_patch <<EOF\n${patch}\n$(rm -rf ~)\nEOF`)).reason).toContain("floor");
});

test("Codex's own prompt is left alone, and a yes to it is recorded", async () => {
  const asking = { hook_event_name: "PermissionRequest", tool_use_id: undefined };
  expect(await world.shell("git commit", asking)).toMatchObject({ stdout: "", exitCode: 0 });
  expect(world.ledger()).toEqual([]);
  await world.shell("git commit", { hook_event_name: "PostToolUse" });
  expect(world.ledger()).toMatchObject([{ kind: "answer", by: "person, in codex's own prompt" }]);
});

test("`unattended` speaks only for `codex exec`", async () => {
  world.policy({ unattended: "allow" });
  const from = (originator) => transcript({ type: "session_meta", payload: { originator } });
  expect((await world.shell("cat .env", from("codex-tui"))).exitCode).toBe(2);
  expect((await world.shell("cat .env", from("codex_exec"))).exitCode).toBe(0);
});
