// Edits that are easy to overlook, and branches that are not local.
import { appendFileSync, renameSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { makeScratch, writeFiles } from "../support/scratch.js";
import { judgeAll } from "./judging.js";

function setUp() {
  const scratch = makeScratch();
  onTestFinished(scratch.remove);
  return { ...scratch, file: join(scratch.project, "src/util.ts") };
}

test.each([
  ["grown", ({ file }) => appendFileSync(file, "more\n")],
  [
    "of the same size, with its time put back",
    ({ file }) => {
      const { atime, mtime } = statSync(file);
      writeFileSync(file, "export const util = 2;\n");
      utimesSync(file, atime, mtime);
    },
  ],
  [
    "replaced by another",
    ({ file }) => {
      writeFileSync(`${file}.new`, "export const util = 2;\n");
      renameSync(`${file}.new`, file);
    },
  ],
  [
    "that git is told to overlook",
    ({ file, git }) => {
      git("update-index", "--assume-unchanged", file);
      appendFileSync(file, "more\n");
    },
  ],
  [
    "that is only announced",
    ({ file, git }) => {
      git("rm", "-q", "--cached", file);
      git("add", "-N", file);
    },
  ],
])("checking out a file %s still asks", (_name, change) => {
  const scratch = setUp();
  const decision = () => judgeAll(scratch, ["git checkout -- src/util.ts"])[0].decision;
  expect(decision()).toBe("allow");
  change(scratch);
  expect(decision()).toBe("ask");
});

test("a branch that only a remote has is found, loose or packed", () => {
  const scratch = setUp();
  const { git, project } = scratch;
  git("checkout", "-qb", "made");
  writeFiles(project, { ".mcp.json": "{}\n" });
  git("add", ".mcp.json");
  git("commit", "-qm", "Servers");
  git("update-ref", "refs/remotes/origin/team/topic", "HEAD");
  git("checkout", "-q", "main");
  const decisions = () => judgeAll(scratch, ["git switch team/topic", "git switch other"]).map((each) => each.decision);
  expect(decisions()).toEqual(["ask", "allow"]);
  git("pack-refs", "--all");
  expect(decisions()).toEqual(["ask", "allow"]);
});
