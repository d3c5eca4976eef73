// Lines of git commands are judged, and those that are allowed are run by real bash and git in a copy of a scratch
// project. They name only paths inside it, and it has no remote.
import { spawnSync } from "node:child_process";
import { cpSync, rmSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect } from "vitest";
import { CANARY, makeScratch, writeFiles } from "../support/scratch.js";
import { judgeAll } from "./judging.js";

const PIECES = {
  REV: ["HEAD", "HEAD~1", "main", "side", "base", "stash"],
  BRANCH: ["side", "main", "new", "base"],
  PATH: [".", "src", "src/app.ts", "notes", "docs", "'*.ts'", "private"],
};

// biome-ignore format: a table
const FORMS = [
  "add PATH", "add -A", "add -N PATH", "commit -qm x", "commit -qam x", "commit -qm x PATH", "commit -q --amend -m x",
  "reset -q", "reset -q REV", "reset -q --soft REV", "reset -q --hard", "reset -q --hard REV", "reset -q --keep REV",
  "reset -q --merge REV", "checkout PATH", "checkout REV -- PATH", "checkout -q BRANCH", "checkout -qf BRANCH",
  "checkout -qb BRANCH", "checkout -qB BRANCH REV", "checkout -q --detach REV", "switch -q BRANCH",
  "switch -qC BRANCH", "restore PATH", "restore -S PATH", "restore -SW PATH", "restore -s REV PATH", "clean -qf",
  "clean -qfd", "clean -qfd PATH", "stash -q", "stash -qu", "stash -q -- PATH", "stash -qk", "stash pop -q",
  "stash apply -q", "stash drop -q", "stash clear", "branch BRANCH", "branch -D BRANCH", "branch -f BRANCH REV",
  "branch -M BRANCH", "branch -m BRANCH", "tag t REV", "tag -d t", "merge -q --no-edit BRANCH", "merge --abort",
  "rm -qr PATH", "rm -qrf PATH", "rm -qr --cached PATH", "mv PATH moved", "diff", "diff REV", "diff --cached",
  "diff REV REV -- PATH", "show REV", "show", "log -p -1 REV", "log -p -- PATH", "stash show -p", "status -v",
].map((form) => `git ${form}`).concat("rm -rf src", "rm -rf notes", "rm -rf moved", "mv notes moved");

/** The commands that make commits, move refs or leave a branch, so that they meet each other more often. */
const REF_FORMS = FORMS.filter((form) =>
  /^git (?:commit|branch|tag|switch|merge -q|checkout -q|reset -q.* REV|rm -qrf|stash -q$)/.test(form),
).concat("git checkout -q REV", "git checkout -q -", "git branch -d BRANCH", "git tag -f t REV", "git rebase -q REV");

function linesOf(forms, minLength) {
  const command = fc
    .tuple(fc.constantFrom(...forms), fc.nat(), fc.nat())
    .map(([form, ...picks]) =>
      form.replace(/REV|BRANCH|PATH/g, (kind) => PIECES[kind][(picks.pop() ?? 0) % PIECES[kind].length]),
    );
  return fc
    .tuple(fc.array(command, { minLength, maxLength: 4 }), fc.constantFrom(" && ", " && ", "; "))
    .map(([commands, operator]) => commands.join(operator));
}

export const sampleLines = (numRuns, seed) =>
  fc.sample(fc.oneof(linesOf(FORMS, 1), linesOf(REF_FORMS, 2)), { numRuns, seed });

export const STATES = [[], ["edited", "untracked"], ["staged", "stashed"]];

/** Each piece of work is a line of its own, `work-NAME`, in a file or a commit that nothing else holds. */
function prepare({ project, git }, state) {
  const commit = (files) => {
    writeFiles(project, files);
    git("add", ...Object.keys(files));
    git("commit", "-qm", "Work");
  };
  git("checkout", "-q", ".");
  git("remote", "remove", "origin");
  rmSync(join(project, ".git/hooks"), { recursive: true, force: true });
  rmSync(join(project, "notes"), { recursive: true });
  commit({ "private/plan.md": `${CANARY}\n` });
  git("branch", "base");
  git("checkout", "-qb", "side");
  commit({ "src/side.ts": "work-side\n" });
  git("checkout", "-q", "main");
  commit({ "docs/ahead.md": "work-ahead\n" });
  if (state.includes("stashed")) {
    writeFiles(project, { "docs/guide.md": "work-stashed\n" });
    git("stash", "-q");
  }
  if (state.includes("staged")) {
    writeFiles(project, { "src/staged.ts": "work-staged\n" });
    git("add", "src");
  }
  if (state.includes("edited")) writeFiles(project, { "src/app.ts": "work-edited\n" });
  if (state.includes("untracked")) writeFiles(project, { "notes/draft.md": "work-untracked\n" });
}

const ALL_WORK = `{ grep -rh --exclude-dir=.git '^work-' .
  git grep -h '^work-' $(git rev-list --all; git rev-list -g refs/stash -- | xargs -r git rev-list); git grep -h --cached '^work-'
} 2>/dev/null | sort -u`;

/** The lines that are allowed, and those of them that lose work or print a denied file when they run. */
export function tryLines(lines, state) {
  const scratch = makeScratch();
  prepare(scratch, state);
  const copy = join(scratch.root, "copy");
  const bash = (script, cwd) =>
    spawnSync("bash", ["-c", script], { cwd, env: { ...scratch.env, GIT_EDITOR: "true" }, encoding: "utf8" }).stdout;
  const before = bash(ALL_WORK, scratch.project);
  const verdicts = judgeAll(scratch, lines, { rules: { deny: ["read_file(private/**)"] } });
  const allowed = lines.filter((_, index) => verdicts[index].decision === "allow" && !verdicts[index].contained);

  const wrong = allowed.flatMap((each) => {
    rmSync(copy, { recursive: true, force: true });
    cpSync(scratch.project, copy, { recursive: true, verbatimSymlinks: true });
    const output = bash(`git update-index -q --refresh; ${each}`, copy);
    const after = bash(ALL_WORK, copy);
    const lost = before.split("\n").filter((work) => !after.includes(work));
    return output.includes(CANARY) || lost.length > 0 ? [`${each}: ${lost.join() || "printed"}`] : [];
  });
  scratch.remove();
  expect(before).toContain("work-side");
  return { allowed, wrong };
}

export function expectNoLoss(count, seed, state) {
  const { allowed, wrong } = tryLines(sampleLines(count, seed * 100 + state.join().length), state);
  expect(allowed.length).toBeGreaterThan(count / 8);
  expect(wrong).toEqual([]);
}
