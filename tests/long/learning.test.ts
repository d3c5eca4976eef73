import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { acceptEntries } from "../../src/daemon/team/accept-entries.js";
import { Keeper } from "../../src/gate/keeper.js";
import { openSqlite } from "../../src/store/sqlite.js";
import { readLedger } from "../support/ledger.js";
import { makeScratch, writeFiles } from "../support/scratch.js";

function setUp(files = {}) {
  const scratch = makeScratch();
  onTestFinished(scratch.remove);
  writeFiles(scratch.project, files);
  async function record(...commands) {
    const keeper = await Keeper.open(scratch.stateDir);
    const caller = { agent: "test", session: "s", startDir: scratch.project, env: scratch.env, sandbox: "none" };
    const admissions = [];
    for (const command of commands) {
      admissions.push(await keeper.admit(await keeper.evaluate(caller, { tool: "Bash", input: { command } })));
    }
    await keeper.close();
    return admissions;
  }
  return { ...scratch, record, json: (...args) => JSON.parse(scratch.sallyport([...args, "--json"]).stdout) };
}

const thrice = (command) => [command, command, command];
const lines = (records) =>
  records.map((record) => (typeof record === "string" ? record : JSON.stringify(record))).join("\r\n");

describe("replay", () => {
  test("shows what a new policy would change, what newly runs first, and records nothing", async () => {
    const { record, json, sallyport } = setUp({
      "sallyport.yaml": "rules: { deny: [command(npm publish *)] }",
      "new.yaml": "rules:\n  allow: [read_url(example.com), command(npm publish *)]\n  deny: [read_file(docs/**)]\n",
    });
    await record(...thrice("curl example.com"), "npm publish", "cat docs/guide.md", "cat .env", "ls");
    const { changes, ...counts } = json("replay", "--policy", "new.yaml");
    expect(counts).toMatchObject({ calls: 7, saved: 3, newlyRun: 4, questions: { before: 4, after: 1 } });
    expect(changes.deniedNowRuns.calls).toMatchObject([{ text: "npm publish", count: 1 }]);
    expect(changes.nowDenied.calls).toMatchObject([{ text: "cat docs/guide.md" }]);
    expect(sallyport(["replay", "--policy", "new.yaml"]).stdout).toMatch(
      /npm publish.*curl example\.com.*docs\/guide/s,
    );
    expect(sallyport(["replay"]).stdout).toContain("Nothing would change");
    expect(json("stats")).toMatchObject({ calls: 7, allow: 2, ask: 4, deny: 1, asked: [{ count: 3 }, { count: 1 }] });
    expect(sallyport(["stats"]).stdout).toContain("7 calls; 28.6% passed without a question");
  });

  test("a call that a person let through is not a new question", async () => {
    const { record, json, sallyport } = setUp();
    const [{ request }] = await record("git push");
    sallyport(["approve", request.fingerprint]);
    expect((await record("git push"))[0].status).toBe("cleared");
    expect(json("replay").questions).toEqual({ before: 1, after: 1 });
    expect(json("stats")).toMatchObject({ calls: 1, ask: 1, allow: 0 });
  });

  test("reports no change under an unchanged policy, whatever else has changed", async () => {
    const { record, json, sallyport, git } = setUp({ "strict.yaml": "rules: { deny: [write_file(b)] }" });
    await record("git worktree add ../fix");
    git("worktree", "add", "-q", "../fix");
    await record("touch ../fix/a");
    sallyport(["tier", "read-only"]);
    await record("touch a");
    sallyport(["tier", "workspace-write"]);
    expect(sallyport(["run", "--policy", "strict.yaml", "--", "touch b"]).status).toBe(126);
    const { calls, changes } = json("replay");
    expect([calls, Object.values(changes).filter(({ count }) => count > 0)]).toEqual([4, []]);
  });

  test("names the rule that lets a call through", async () => {
    const { record, json } = setUp({ "new.yaml": "rules: { allow: [command(git push *)] }" });
    await record("cat README.md && git push");
    const [{ note }] = json("replay", "--policy", "new.yaml").changes.askedNowRuns.calls;
    expect(note).toContain("allowed by command(git push *)");
  });

  test("goes on past calls whose role is gone, and says so", async () => {
    const { record, json, sallyport } = setUp({
      "sallyport.yaml": "roles: { reviewer: { tier: read-only } }",
      "new.yaml": "rules: { allow: [read_url(example.com)] }",
    });
    expect(sallyport(["run", "--role", "reviewer", "--", "true"]).status).toBe(0);
    await record("curl example.com");
    expect(json("replay", "--policy", "new.yaml")).toMatchObject({ calls: 1, skipped: 1, saved: 1 });
    expect(sallyport(["replay", "--policy", "new.yaml"]).stdout).toMatch(/Could not be replayed: 1.*reviewer/s);
  });

  test("judges a joined machine's call in its own workspace", async () => {
    const { record, json, stateDir } = setUp();
    await record("touch a.txt");
    const [entry] = readLedger(stateDir);
    const database = await openSqlite(stateDir);
    const effects = [{ kind: "write", how: "write", path: "/srv/shop/a.txt" }];
    await acceptEntries(database, { name: "laptop", machine: "m" }, [{ ...entry, workspace: "/srv/shop", effects }]);
    await database.close();
    expect(json("replay")).toMatchObject({ calls: 2, questions: { before: 0, after: 0 } });
  });

  test("reads Claude Code and Codex transcripts before anything is installed", () => {
    const { home, project, stateDir, json } = setUp();
    const use = (name, input, cwd = project) => ({
      type: "assistant",
      cwd,
      message: { content: [{ type: "text" }, { type: "tool_use", name, input }] },
    });
    const item = (payload) => ({ type: "response_item", payload });
    const fn = (name, args) => item({ type: "function_call", name, arguments: JSON.stringify(args) });
    writeFiles(home, {
      ".claude/projects/p/a.jsonl": `\uFEFF${lines([use("Bash", { command: "ls" }), use("TodoWrite", {}), "", '{"cut', use("Write", { file_path: "a" }, home), use("Bash", { command: "rm -rf ~" })])}`,
      ".codex/sessions/2026/01/02/rollout-a.jsonl": lines([
        { type: "session_meta", payload: { cwd: project } },
        fn("exec_command", { cmd: "npm test" }),
        fn("shell", { command: ["bash", "-lc", "cat .env"], workdir: project }),
        fn("update_plan", {}),
        item({
          type: "custom_tool_call",
          name: "apply_patch",
          input: "*** Begin Patch\n*** Add File: b\n+b\n*** End Patch",
        }),
      ]),
    });
    expect(json("replay", "--sandbox", "on")).toMatchObject({
      transcripts: 2,
      unread: 1,
      calls: 6,
      allow: 2,
      contained: 1,
      ask: 2,
      deny: 1,
    });
    expect(json("replay", join(home, ".codex")).calls).toBe(3);
    expect(existsSync(stateDir)).toBe(false);
  });
});

describe("suggest", () => {
  test("offers narrow rules by the questions saved, and nothing unsafe", async () => {
    const { record, json, sallyport } = setUp();
    const unsafe = [
      "cat .env",
      "echo > .mcp.json",
      "python3 < data/rows.txt",
      "git reset --hard",
      "sudo true",
      "docker compose down -v",
    ];
    await record(
      ...thrice("curl https://example.com/a"),
      "npm test",
      "npm test -- a",
      "make once",
      ...unsafe.flatMap(thrice),
      ...thrice("git push"),
    );
    const [{ request }] = await record("git push --force");
    sallyport(["reject", request.fingerprint]);
    expect(json("suggest")).toMatchObject([
      { rule: "read_url(example.com)", count: 3, examples: ["curl https://example.com/a"] },
      { rule: "change(push example.com/dev/project branch main)", count: 3, examples: ["git push"] },
      { rule: "command(npm test *)", count: 2, examples: ["npm test", "npm test -- a"] },
    ]);
  });

  test("a call that was rejected after it left the queue rules out its rule too", async () => {
    const { record, json, sallyport } = setUp();
    const [{ request }] = await record(...thrice("curl example.com"));
    sallyport(["approve", request.fingerprint]);
    expect(json("suggest")).toHaveLength(1);
    sallyport(["reject", request.fingerprint]);
    expect(json("suggest")).toEqual([]);
  });

  test.each([
    [true, 0],
    [false, 3],
  ])("--apply keeps comments, and keeps a file as trusted as it was: %s", async (trusted, status) => {
    const { record, sallyport, project } = setUp({ "sallyport.yaml": "# ours\nrules:\n  deny: [tool(a)] # why\n" });
    if (trusted) sallyport(["trust"]);
    await record(...thrice("curl example.com"));
    sallyport(["suggest", "--apply"]);
    expect(readFileSync(join(project, "sallyport.yaml"), "utf8")).toMatch(/# ours.*# why.*read_url\(example\.com\)/s);
    expect(sallyport(["check", "--", "curl example.com"]).status).toBe(status);
  });
});

describe("policy", () => {
  test("test names the line of an example that fails", () => {
    const { sallyport } = setUp({
      "sallyport.yaml": `rules: { allow: [read_url(example.com)] }
tests:
  - { command: curl example.com, expect: allow }
  - { command: npm test, expect: contained }
  - { command: npm test, sandbox: off, expect: ask }
  - { tool: Write, input: { file_path: a }, role: read-only, expect: deny }
  - { command: git push, expect: allow }
`,
    });
    const { status, stdout } = sallyport(["policy", "test"]);
    expect(status).toBe(1);
    expect(stdout).toMatch(/sallyport\.yaml:7: git push: ask, expected allow.*4 passed, 1 failed/s);
  });

  test("lint finds dead, shadowed and broad rules, and leaves sound ones", () => {
    const sound = [
      "command(npm test *)",
      "read_url(example.com)",
      "read_file(.env)",
      "read_file(~/notes/**)",
      "mcp(db/*)",
      "command(git push *)",
      "command(git push --delete *)",
    ];
    const flawed = {
      "command(cat *)": "never matches",
      "write_file(.mcp.json)": "never matches",
      "command(CI=1 make)": "never matches",
      "read_file(/docs/**)": "never matches",
      "command(npm test --watch)": "shadowed",
      "read_file(private/a/*.md)": "shadowed",
      "mcp(db/drop_table)": "shadowed",
      "command(python3 *)": "broad",
      "command(git diff*)": "broad",
      "read_url(*.github.io)": "broad",
      "write_file(~/**)": "broad",
    };
    const deny = ["read_file(private/**)", "mcp(db/drop_*)", "command(git push --force *)", "command(curl * | sh)"];
    const { json, sallyport } = setUp({
      "flawed.yaml": JSON.stringify({ rules: { allow: [...sound, ...Object.keys(flawed)], deny } }),
      "sound.yaml": JSON.stringify({ rules: { allow: sound, deny: deny.slice(0, -1) } }),
    });
    const found = Object.fromEntries(json("policy", "lint", "flawed.yaml").map(({ rule, kind }) => [rule, kind]));
    expect(found).toEqual({
      ...flawed,
      "command(curl * | sh)": "never matches",
      "command(git push *)": "note",
      "command(git push --delete *)": "note",
    });
    expect(["flawed.yaml", "sound.yaml"].map((file) => sallyport(["policy", "lint", "--policy", file]).status)).toEqual(
      [1, 0],
    );
  });

  test("an allow that does not count shadows nothing", () => {
    const { json, stateDir } = setUp({ "sallyport.yaml": "rules: { allow: [command(npm test *)] }" });
    writeFiles(stateDir, { "policy.yaml": "rules: { allow: [command(npm test --watch)] }" });
    expect(json("policy", "lint")).toMatchObject([{ kind: "never matches", rule: "command(npm test *)" }]);
  });

  test("the schema knows the keys and their words", () => {
    const schema = JSON.parse(setUp().sallyport(["policy", "schema"]).stdout);
    expect(schema.additionalProperties).toBe(false);
    expect(JSON.stringify(schema.properties.tier)).toContain('["read-only","workspace-write","full-access"]');
  });
});
