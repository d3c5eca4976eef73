import { existsSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { makeScratch, writeFiles } from "../support/scratch.js";

function setUp(files = {}) {
  const scratch = makeScratch();
  onTestFinished(scratch.remove);
  writeFiles(scratch.project, files);
  const check = (command, ...flags) => scratch.sallyport(["check", "--sandbox", "off", ...flags, "--", command]);
  const batch = (lines) =>
    scratch.sallyport(["check", "--batch", "--sandbox", "off"], {
      input: lines.map((line) => (typeof line === "string" ? line : JSON.stringify(line))).join("\r\n"),
    });
  const decisions = (lines) =>
    batch(lines)
      .stdout.trim()
      .split("\n")
      .map((line) => JSON.parse(line).decision);
  return { ...scratch, check, batch, decisions };
}

describe("check", () => {
  test("exits by the verdict, and leaves nothing behind", () => {
    const { check, sallyport, stateDir } = setUp();
    expect(["ls", "cat .env", "rm -rf ~"].map((command) => check(command).status)).toEqual([0, 3, 4]);
    expect([["check"], ["check", "--nonsense"], ["nonsense"]].map((args) => sallyport(args).status)).toEqual([2, 2, 2]);
    expect(existsSync(stateDir)).toBe(false);
  });

  test("shows each effect with the rule or default behind it", () => {
    const { check, project } = setUp({ "sallyport.yaml": "rules:\n  deny:\n    - read_file(private/**)\n" });
    const { stdout } = check("cat private/plan.md > out.txt");
    expect(stdout).toMatch(/deny +read private\/plan\.md: denied by read_file\(private\/\*\*\)/);
    expect(stdout).toContain(`${project}/sallyport.yaml:3`);
    expect(stdout).toMatch(/allow +write out\.txt: .*\(default\)/);
  });

  test("keeps an agent's control and bidi characters off the terminal", () => {
    const { check } = setUp();
    for (const flags of [[], ["--json"]]) {
      expect(check("touch 'a\u001b[2Jb\u202ec\u009b'", ...flags).stdout).not.toMatch(/[^\n -~]/);
    }
  });

  test("colour follows the terminal and NO_COLOR", () => {
    const { sallyport } = setUp();
    const coloured = (env) => sallyport(["check", "--", "ls"], { env }).stdout.includes("\u001b[");
    expect([{}, { FORCE_COLOR: "1" }, { FORCE_COLOR: "1", NO_COLOR: "1" }].map(coloured)).toEqual([false, true, false]);
  });

  test("a deny on a linked folder also holds where the link leads", () => {
    const { check, project } = setUp({ "sallyport.yaml": "rules: { deny: [read_file(vault/**)] }" });
    symlinkSync("private", join(project, "vault"));
    expect(check("cat private/plan.md").status).toBe(4);
  });
});

describe("check --batch", () => {
  test("answers every line in order, and denies those that it cannot read", () => {
    const { decisions } = setUp();
    const deep = JSON.parse(`${'{"a":'.repeat(200)}1${"}".repeat(200)}`);
    const lines = [
      [`\uFEFF{"command":"ls"}`, "allow"],
      ["{oops", "deny"],
      ["null", "deny"],
      [{ command: 7 }, "deny"],
      [{ tool: "Read", input: {} }, "deny"],
      [{ tool: "Bash", input: JSON.stringify({ command: "rm -rf /" }) }, "deny"],
      [{ tool: "Read", input: JSON.stringify(JSON.stringify({ file_path: "README.md" })) }, "allow"],
      [{ tool: "TodoWrite", input: deep }, "deny"],
      [{ command: `echo ${"a".repeat(3_000_000)}` }, "deny"],
      [{ command: `cat > a.txt <<'EOF'\n${"a line\n".repeat(100_000)}EOF` }, "allow"],
      [{ command: "touch a", cwd: ".." }, "ask"],
    ];
    expect(decisions(lines.map(([line]) => line))).toEqual(lines.map(([, decision]) => decision));
  });

  test("a file tool that goes through a process's descriptor asks even at full access, since it could pass a deny", () => {
    const { decisions, stateDir } = setUp();
    writeFiles(stateDir, { "policy.yaml": "tier: full-access" });
    const calls = (file_path) => ["Read", "Write"].map((tool) => ({ tool, input: { file_path } }));
    expect(decisions(calls("/proc/1/fd/5"))).toEqual(["ask", "ask"]);
    expect(decisions(calls("/srv/notes.txt"))).toEqual(["allow", "allow"]);
  });

  test("file tools are judged by what they touch", () => {
    const { decisions } = setUp({ "sallyport.yaml": "rules: { deny: [read_file(private/**)] }" });
    const calls = [
      ["Read", { file_path: "links/settings" }, "ask"],
      ["Read", { file_path: "~/.ssh/id_ed25519" }, "ask"],
      ["Edit", { file_path: "private/plan.md" }, "deny"],
      ["Write", { file_path: "links/rc" }, "ask"],
      ["Grep", { pattern: "a" }, "deny"],
      ["Grep", { pattern: "a", glob: "*.ts" }, "allow"],
      ["Grep", { pattern: "a", glob: ".env" }, "ask"],
      ["Glob", { pattern: "**" }, "allow"],
      ["WebFetch", { url: "http://localhost:3000/" }, "allow"],
      ["WebFetch", { url: "http://localhost@example.com/" }, "ask"],
      [
        "apply_patch",
        { command: "*** Begin Patch\n*** Update File: README.md\n*** Move to: .mcp.json\n*** End Patch" },
        "ask",
      ],
    ];
    expect(decisions(calls.map(([tool, input]) => ({ tool, input })))).toEqual(calls.map((call) => call[2]));
  });
});

describe("the workspace's policy", () => {
  const loose = "rules:\n  allow: [read_url(example.com)]\n";

  test("loosens only while it is what was trusted", () => {
    const { check, sallyport, project } = setUp({ "sallyport.yaml": loose });
    expect(check("curl example.com").status).toBe(3);
    expect(sallyport(["trust"]).stdout).toContain("allow read_url(example.com)");
    expect(check("curl example.com").status).toBe(0);
    writeFiles(project, { "sallyport.yaml": `${loose}tier: full-access\n` });
    expect(check("curl example.com").status).toBe(3);
    expect(JSON.parse(sallyport(["log", "--json"]).stdout)).toMatchObject({ seq: 1, kind: "trust" });
  });

  test("cannot lift the user's deny", () => {
    const { check, sallyport, stateDir } = setUp({ "sallyport.yaml": loose });
    writeFiles(stateDir, { "policy.yaml": "rules: { deny: [read_url(example.com)] }" });
    sallyport(["trust"]);
    expect(check("curl example.com").status).toBe(4);
  });

  test("stops every call while it is broken", () => {
    const { check, batch } = setUp({ "sallyport.yaml": "tier: read-only\nrulez: {}\n" });
    expect(check("ls")).toMatchObject({ status: 2, stderr: expect.stringContaining("sallyport.yaml:2") });
    expect(batch([{ command: "ls" }])).toMatchObject({ status: 2, stdout: "" });
    expect(check("ls", "--policy", "missing.yaml").status).toBe(2);
  });
});

test("a batch answers each of several equal lines, in its place", () => {
  const lines = ["rm -rf ~", "ls", "git push", "ls", "rm -rf ~"].map((command) => ({ command }));
  expect(setUp().decisions(lines)).toEqual(["deny", "allow", "ask", "allow", "deny"]);
});

test("a large batch keeps its order, and a broken policy still stops it", () => {
  const { decisions, batch, project } = setUp();
  const kinds = [
    ["ls", "allow"],
    ["cat .env", "ask"],
    ["rm -rf ~", "deny"],
  ];
  const lines = Array.from({ length: 2500 }, (_, index) => kinds[(index * index + (index >> 6)) % 3]);
  const calls = lines.map(([command], index) => ({ command: `${command} # ${index}` }));
  expect(decisions(calls)).toEqual(lines.map(([, decision]) => decision));
  writeFiles(project, { "sallyport.yaml": "rulez: {}" });
  expect(batch(calls)).toMatchObject({ status: 2, stdout: "" });
});
