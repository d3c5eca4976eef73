import { execFileSync, spawnSync } from "node:child_process";
import { cpSync, existsSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { nameFor } from "../../src/platform/files.js";
import { BIN, makeScratch, writeFiles } from "../support/scratch.js";

// The fixture is a project and its undo store as release 0.1.0 left them, after these two commands:
//   rm notes/draft.md run.sh link; echo lost > src/app.ts     (src/app.ts was as committed)
//   rm README.md                                              (it had been edited)
const FIXTURE = join(import.meta.dirname, "fixtures/format-1.tar.gz");

test("points that the first release took are listed, and restore", () => {
  const { root, project, stateDir, env, remove } = makeScratch();
  onTestFinished(remove);
  execFileSync("tar", ["--no-same-owner", "-xzf", FIXTURE, "-C", root]);
  rmSync(project, { recursive: true });
  renameSync(join(root, "old/project"), project);
  const store = join(stateDir, "undo", nameFor(project));
  cpSync(join(root, "old/store"), store, { recursive: true });
  writeFileSync(join(store, "work-tree"), project);
  writeFiles(project, { later: "mine" });
  const undo = (...args) =>
    spawnSync(process.execPath, [BIN, "undo", ...args], { cwd: project, env, encoding: "utf8" });
  const read = (path) => existsSync(join(project, path)) && readFileSync(join(project, path), "utf8");

  expect(undo("--list").stdout).toMatch(/1 .*rm README.md\n +2 .*rm notes\/draft.md/);
  expect(undo("--yes").status).toBe(0);
  expect([read("README.md"), read("notes/draft.md")]).toEqual(["edited\r\n", false]);
  expect(undo("3", "--yes").status).toBe(0);
  expect(["notes/draft.md", "link", "src/app.ts", "later"].map(read)).toEqual([
    "draft\n",
    "edited\r\n",
    "committed\n",
    "mine",
  ]);
  expect(statSync(join(project, "run.sh")).mode & 0o100).toBe(0o100);
});
