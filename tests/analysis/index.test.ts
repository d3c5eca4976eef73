// What is read from the index must agree with git, and must really spare its process.
import { appendFileSync, renameSync, statSync, symlinkSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import { Git } from "../../src/analysis/git/client.js";
import { reachNoEdits, reachNothing, reachNothingTracked } from "../../src/analysis/git/pathspecs.js";
import { findCheckout, locateSite } from "../../src/analysis/site.js";
import { makeScratch, writeFiles } from "../support/scratch.js";
import { judgeAll } from "./judging.js";

/** A project whose index is newer than its files, with a way to ask about it as one call would. */
async function setUp() {
  const scratch = makeScratch();
  onTestFinished(scratch.remove);
  const { project, env, stateDir, git } = scratch;
  await sleep(30);
  git("update-index", "--force-write-index");
  const ask = (question, ...pathspecs) => {
    const context = { site: locateSite(project, env, stateDir), env, cwd: project };
    return question(new Git(findCheckout(project), context, { spentMs: 0 }), pathspecs, project);
  };
  return { ...scratch, ask, file: join(project, "src/util.ts") };
}

test("plain pathspecs are answered from the index, and others are left to git", async () => {
  const { ask } = await setUp();
  expect(ask(reachNoEdits, "src/util.ts", "docs/", "./README.md")).toBe(true);
  for (const edited of [["src"], ["."], [], ["src/app.ts"]]) expect(ask(reachNoEdits, ...edited)).toBe(false);
  expect(ask(reachNothing, "absent", ":(literal)src/util")).toBe(true);
  expect([ask(reachNothing, "notes"), ask(reachNothingTracked, "notes")]).toEqual([false, true]);
  for (const odd of ["*.ts", ":/", "links/keys/x", "absent/../src", "/", "src/util.ts/x", "é"]) {
    expect(ask(reachNothingTracked, odd), odd).toBe(false);
  }
});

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
])("checking out a file %s still asks", async (_name, change) => {
  const scratch = await setUp();
  const decision = () => judgeAll(scratch, ["git checkout -- src/util.ts"])[0].decision;
  expect(decision()).toBe("allow");
  change(scratch);
  expect(scratch.ask(reachNoEdits, "src/util.ts")).toBe(false);
  expect(decision()).toBe("ask");
});

test("a file as new as the index, or behind a link, is not vouched for", async () => {
  const { ask, project, file } = await setUp();
  renameSync(join(project, "docs"), join(project, "moved"));
  symlinkSync("moved", join(project, "docs"));
  expect(ask(reachNoEdits, "docs/guide.md")).toBe(false);

  expect(ask(reachNoEdits, "src/util.ts")).toBe(true);
  const second = Math.floor(statSync(file).mtimeMs / 1000);
  utimesSync(join(project, ".git/index"), second, second);
  expect(ask(reachNoEdits, "src/util.ts")).toBe(false);
});

test("a branch that only a remote has is found, loose or packed", async () => {
  const scratch = await setUp();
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
