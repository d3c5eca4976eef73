// What a person is told, through the built command line. Commands are only judged.
import { spawn } from "node:child_process";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { makeScratch, writeFiles } from "../support/scratch.js";

const { git, sallyport, project, remove } = makeScratch();
afterAll(remove);
git("update-ref", "refs/remotes/origin/main", "HEAD");
git("switch", "-qc", "fix");
for (const name of ["a", "b", "c"]) git("commit", "-q", "--allow-empty", "-m", name);
git("update-ref", "refs/remotes/origin/old", git("commit-tree", "-p", "main", "-m", "d", "main^{tree}").trim());

function promptFor(command) {
  const payload = {
    hook_event_name: "PreToolUse",
    session_id: "s",
    cwd: project,
    tool_name: "Bash",
    tool_input: { command },
  };
  const { stdout } = sallyport(["hook", "claude-code"], { input: JSON.stringify(payload) });
  return JSON.parse(stdout).hookSpecificOutput.permissionDecisionReason;
}

test.each([
  ["git push", "Push 3 commits of fix to origin (example.com/dev/project). Nothing is overwritten."],
  [
    "git push -f origin main:old",
    "⚠ DESTRUCTIVE. This overwrites the commits on the remote that are not here. " +
      "Push main to old on origin (example.com/dev/project), dropping 1 commit there.",
  ],
  [
    "psql -h db.example shop -c 'DROP TABLE users'",
    "⚠ DESTRUCTIVE. This drops table users, with all that it holds. Run psql on the database db.example/shop.",
  ],
  ["open 'a b.txt'", "Run `open 'a b.txt'`"],
])("the host's prompt for `%s`", (command, opening) => {
  const [first, detail] = promptFor(command).split("\n");
  expect(first).toContain(`Sallyport asks: ${opening}`);
  expect(detail).toContain("needs full-access");
});

test("a question names the process", () => {
  const child = spawn("sleep", ["60"]);
  onTestFinished(() => void child.kill());
  expect(sallyport(["check", "--sandbox", "off", "--", `kill ${child.pid}`]).stdout).toContain(
    `Signal the process ${child.pid} (sleep 60).`,
  );
});

test("a waiting question sets a loss apart", () => {
  const payload = { hook_event_name: "PreToolUse", session_id: "s", cwd: project, tool_name: "Bash" };
  sallyport(["hook", "codex"], {
    input: JSON.stringify({ ...payload, tool_input: { command: "docker compose down -v" } }),
  });
  const { stdout } = sallyport(["pending"], { env: { FORCE_COLOR: "1" } });
  expect(stdout).toContain("\x1b[31m⚠ DESTRUCTIVE: This deletes volumes and the data in them.");
});

test("a waiting question gives only the reasons that ask", () => {
  const payload = { hook_event_name: "PreToolUse", session_id: "s", cwd: project, tool_name: "Bash" };
  sallyport(["hook", "codex"], {
    input: JSON.stringify({ ...payload, tool_input: { command: "cat README.md > copy.md && cat ~/notes.txt" } }),
  });
  const reasons = sallyport(["pending"]).stdout.match(/^ *- .*(?:\.md|notes\.txt).*/gm);
  expect(reasons).toEqual([expect.stringContaining("~/notes.txt")]);
});

test.each(["command(git push && npm publish)", "command(make | tee log)", "command(CI=1 make)", "command(./run ~/x)"])(
  "grant refuses %s",
  (rule) => {
    expect(sallyport(["grant", rule])).toMatchObject({
      status: 2,
      stderr: expect.stringContaining("could never match"),
    });
  },
);

test("a granted port makes a wipe ask, and a granted wildcard keeps its ordinary reach", () => {
  const check = (command) => sallyport(["check", "--sandbox", "on", "--", command]).status;
  expect(check("php artisan db:wipe")).toBe(0);
  sallyport(["grant", "write_url(localhost:3306)", "command(git push *)"]);
  expect(["php artisan db:wipe", "git push origin main", "git push -f origin main"].map(check)).toEqual([3, 0, 3]);
});

test("import points out the destructive forms that a host's wildcard allowed", () => {
  writeFiles(project, { ".claude/settings.json": JSON.stringify({ permissions: { allow: ["Bash(git push:*)"] } }) });
  expect(sallyport(["import", "--dry-run"]).stdout).toContain('destructive forms, so "git push -f" asks');
});
