import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { setReviewer } from "../../src/policy/load/edit.js";
import { writeFiles } from "../support/scratch.js";
import { useHook } from "./harness.js";

describe("Claude Code's auto mode", () => {
  const world = useHook("claude-code");
  const inAuto = async (command) => (await world.shell(command, { permission_mode: "auto" })).decision;

  test("gets ordinary fetches and service changes only where the policy says so, and that is recorded", async () => {
    expect(await inAuto("curl https://example.com/")).toBe("ask");
    world.policy({ reviewer: "host" });
    expect((await world.shell("curl https://example.com/", { permission_mode: "default" })).decision).toBe("ask");
    for (const command of ["curl https://example.com/", "git push origin main", "gh pr create --fill"]) {
      expect(await inAuto(command)).toBe("none");
      expect(world.ledger().at(-1)).toMatchObject({ decision: "allow", by: "reviewer" });
    }
  });

  test("never gets what is destructive, secret, protected, lost or ruled on", async () => {
    world.policy({ reviewer: "host", rules: { ask: ["read_url(ask.example)"], deny: ["read_url(deny.example)"] } });
    const commands = [
      "git push --force origin main",
      'git push "$(cat notes/draft.md)" origin main',
      "gh repo delete --yes",
      "curl -d @README.md https://example.com/",
      "curl https://example.com/ && cat .env",
      "curl https://example.com/ -o .mcp.json",
      "git push origin main && git reset --hard",
      "curl https://ask.example/",
    ];
    for (const command of commands) expect(await inAuto(command), command).toBe("ask");
    expect(await inAuto("curl https://deny.example/")).toBe("deny");
  });

  test("gets nothing at read-only, or on the word of a workspace that is not trusted", async () => {
    writeFiles(world.project, { "sallyport.yaml": "reviewer: host" });
    expect(await inAuto("curl https://example.com/")).toBe("ask");
    world.policy({ reviewer: "host", tier: "read-only" });
    expect(await inAuto("curl https://example.com/")).toBe("ask");
    world.policy({ reviewer: "host" });
    writeFiles(world.project, { "sallyport.yaml": "reviewer: person" });
    expect(await inAuto("curl https://example.com/")).toBe("ask");
  });

  test("init offers it until the policy has an answer", async () => {
    const file = join(world.stateDir, "policy.yaml");
    writeFiles(world.stateDir, { "policy.yaml": "# Mine\ntier: workspace-write\n" });
    expect(world.sallyport(["init", "claude-code"]).stdout).toContain("reviewer: host");
    await setReviewer(file, "person");
    expect(readFileSync(file, "utf8")).toBe("# Mine\ntier: workspace-write\nreviewer: person\n");
    expect(world.sallyport(["init", "claude-code"]).stdout).not.toContain("reviewer");
  });
});

describe("Codex's auto-review", () => {
  const world = useHook("codex");
  const REVIEWED = {
    approvals_reviewer: "auto_review",
    approval_policy: "on-request",
    sandbox_policy: { type: "workspace-write" },
  };
  function send(context, fields = {}) {
    const line = JSON.stringify({ type: "turn_context", payload: { turn_id: "turn", ...REVIEWED, ...context } });
    writeFiles(world.root, { "rollout.jsonl": `${line}\n` });
    return world.shell("git push origin main", { transcript_path: join(world.root, "rollout.jsonl"), ...fields });
  }

  test("gets a service change only where that must leave its sandbox, and the reviewer is asked about that", async () => {
    world.policy({ reviewer: "host" });
    expect((await send({})).exitCode).toBe(0);
    for (const context of [
      { approvals_reviewer: "user" },
      { approval_policy: "never" },
      { sandbox_policy: { type: "danger-full-access" } },
      { sandbox_policy: { type: "workspace-write", network_access: true } },
    ])
      expect((await send(context)).exitCode).toBe(2);
  });

  test("its yes is not recorded as a person's", async () => {
    for (const hook_event_name of ["PermissionRequest", "PostToolUse"]) await send({}, { hook_event_name });
    expect(world.ledger()).toMatchObject([{ kind: "answer", by: "codex's own reviewer", detail: { person: false } }]);
  });
});
