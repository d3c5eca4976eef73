import { chmodSync, existsSync, readFileSync, rmSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { makeScratch, writeFiles } from "../support/scratch.js";
import { judgeAll, judged } from "./judging.js";

function commit({ project, git }, files) {
  writeFiles(project, files);
  git("add", "-f", ...Object.keys(files));
  git("commit", "-qm", `Change ${Object.keys(files)}`);
}

function onBranch(scratch, name, files) {
  scratch.git("checkout", "-qb", name);
  commit(scratch, files);
  scratch.git("checkout", "-q", "main");
}

function script(project, path, text = "") {
  writeFiles(project, { [path]: `#!/bin/sh\n${text}\n` });
  chmodSync(join(project, path), 0o755);
}

judged("everyday git", {
  allow: [
    "git status -sb && git diff && git diff --cached && git log -p -3 && git show",
    "git add -A && git commit -qm x && git show --stat",
    "git -c user.name=a -c core.editor=true commit --amend",
    "git checkout -b topic && git switch main && git branch -d topic",
    "git stash && git pull --rebase && git stash pop",
    "git fetch --all --prune && git rebase origin/main",
    "git show $(git rev-parse HEAD) && git diff $(git merge-base main HEAD)",
    "git diff --name-only | xargs wc -l",
    "git ls-files '*.ts' | xargs cat",
    "git mv docs manual && git rm -r data",
    "git worktree add .trees/a -b a",
    "git config --get user.name && git config --global user.email && git remote -v",
    "git init -q /tmp/sallyport-absent && git -C /tmp/sallyport-absent commit --allow-empty -m x",
    "jj st && jj log -r 'main..@' --no-graph && jj diff && jj commit -m x && jj bookmark set main -r @-",
  ],
  contained: [
    "git -c core.fsmonitor=./x status",
    "git unheard-of",
    "git log --grep --output=/tmp/x",
    "git bisect run ./check",
    "jj fix",
  ],
  ask: [
    "git add -f .env",
    "git add -f .",
    "git diff --no-index /dev/null .env",
    "git diff /dev/null ~/.ssh/id_ed25519",
    "git commit -F .env",
    "git blame --contents .env README.md",
    "git config core.hooksPath x",
    "git config --global alias.x y",
    "git config -f ~/.aws/credentials -l",
    "git remote set-url origin https://example.org/x",
    "git fetch https://example.org/x",
    "git clone git@example.org:x/y.git",
    "git -C ~/Documents init",
    "git worktree add ../beside",
    "git credential fill",
    "jj git push",
    "jj describe main --ignore-immutable -m x",
    "jj file show .env",
  ],
});

judged("looking needs only the lowest tier", {
  policy: { tier: "read-only" },
  allow: [
    "git branch -avv",
    "git tag -l 'v*'",
    "git stash list",
    "git worktree list",
    "git fetch",
    "git reflog -5",
    "jj log",
  ],
  ask: ["git branch topic", "git tag v1", "git add .", "git stash", "git gc", "jj new"],
});

judged("uncommitted work", {
  allow: [
    "git checkout -- docs src/util.ts",
    "git reset && git reset --soft HEAD",
    "git clean -fd docs",
    "git clean -fdX dist",
    "git stash && git reset --hard",
    "git stash -u && git clean -fd",
    "git commit -am x && git checkout .",
    "git rm --cached src/app.ts",
    "git stash drop",
  ],
  ask: [
    "git checkout .",
    "git checkout HEAD -- 'src/*.ts'",
    "git -C src checkout app.ts",
    "git checkout -f main",
    "git switch --discard-changes main",
    "git restore -SW :/",
    "git reset --har",
    "git rm -f src/app.ts",
    "git clean -fdX",
    "git clean -n --no-dry-run -fd",
    "git checkout-index -af",
    'git reset "$mode"',
    'git -C "$somewhere" reset --hard',
    "git stash; git reset --hard",
    "git stash || git reset --hard",
    "git stash && git stash drop",
    "git stash && git stash pop && git reset --hard",
    "git stash push docs && git reset --hard",
    "git stash && git add notes && git reset --hard",
    "git commit -m x && git checkout .",
    "git commit -am x && git reset --hard HEAD~1",
    "echo x > docs/guide.md && git checkout docs",
    "git diff --name-only | xargs git checkout --",
    "jj restore src",
  ],
});

judged("commits and stashes", {
  prepare(scratch) {
    const { git } = scratch;
    git("stash");
    git("update-ref", "refs/remotes/origin/main", "HEAD");
    git("branch", "merged");
    onBranch(scratch, "lonely", { "lonely.txt": "1" });
    onBranch(scratch, "pushed", { "pushed.txt": "1" });
    git("update-ref", "refs/remotes/origin/pushed", "pushed");
    onBranch(scratch, "twin", { "twin.txt": "1" });
    git("branch", "other-twin", "twin");
    onBranch(scratch, "clashing", { "notes/draft.md": "another draft" });
    onBranch(scratch, "gone", { "gone.txt": "1" });
    git("branch", "-D", "gone");
    writeFiles(scratch.project, { "notes/draft.md": "unsaved" });
    commit(scratch, { "ahead.txt": "1" });
  },
  allow: [
    "git reset --hard",
    "git branch -D merged pushed twin missing",
    "git branch -d lonely",
    "git branch backup && git reset --hard origin/main",
    "git checkout pushed && git reset --hard origin/main",
    "git merge lonely && git branch -D lonely",
    "git stash apply && git stash drop",
    "git gc",
  ],
  ask: [
    "git reset --hard HEAD~1",
    "git reset --hard origin/main",
    "git reset HEAD~1 && git clean -f",
    "git reset --soft HEAD~1 && git reset --hard",
    "git reset --soft HEAD~1 && git reset --merge",
    "git branch -D lonely",
    "git branch --delete --force lonely",
    "git branch -D twin other-twin",
    "git branch -D twin && git branch -D other-twin",
    "git branch -f lonely main",
    "git branch -M merged lonely",
    "git checkout -B lonely",
    "git checkout -f merged; git switch -C main",
    "git checkout -f clashing",
    "git checkout lonely && git reset --hard main",
    "git rebase --onto HEAD~1 HEAD",
    "git update-ref -d refs/heads/lonely",
    "git fetch origin +main:lonely",
    "git stash drop",
    "git stash clear",
    "git reflog expire --expire=now --all",
  ],
});

judged("worktrees", {
  prepare({ project, git }) {
    git("worktree", "add", "-q", "../clean");
    git("worktree", "add", "-q", "../dirty");
    writeFiles(project, { "../dirty/new.txt": "work" });
  },
  allow: ["git worktree remove --force ../clean", "git -C ../clean reset --hard", "git -C ../dirty commit -am x"],
  ask: ["git worktree remove -f ../dirty", "git worktree remove -f dirty", "git -C ../dirty clean -f"],
});

judged("a denied file is not printed from history", {
  policy: { rules: { deny: ["read_file(private/**)"] } },
  prepare(scratch) {
    commit(scratch, { "docs/more.md": "more" });
    scratch.git("tag", "blob", "HEAD:private/plan.md");
  },
  allow: [
    "git diff",
    "git show",
    "git log -p -1",
    "git log --stat",
    "git log -p -- src",
    "git show HEAD~1 --stat",
    "git grep x src",
    "git add -A",
    "git archive HEAD docs",
  ],
  contained: ["git grep plan", "git ls-files | xargs cat"],
  deny: [
    "git show HEAD~1",
    "git show blob",
    "git checkout --detach HEAD~1 && git show",
    "git log -p",
    "git log -U1 --all",
    "git log -L1,1:private/plan.md",
    "git -C private show HEAD:./plan.md",
    "git cat-file -p :private/plan.md",
    "git cat-file -p $(git rev-parse HEAD:private/plan.md)",
    "git diff 4b825dc642cb6eb9a060e54bf8d69288fbee4904",
    "git blame private/plan.md",
    "git diff HEAD -- private/plan.md",
    "git diff private",
    "git grep plan HEAD",
    "git grep --cached plan",
    "git grep plan private",
    "git archive HEAD",
    "git format-patch --root --stdout HEAD",
    "git clone . /tmp/sallyport-absent",

    "git mv private public",
    "git rm -r --cached private && git diff --cached",
    "git rm -r private && git diff HEAD",
    "git rm -r private && git status -v",
  ],
});

judged("a secret that was once committed", {
  prepare(scratch) {
    commit(scratch, { ".env": "KEY=1" });
    scratch.git("rm", "-q", "--cached", ".env");
    scratch.git("commit", "-qm", "Untrack it");
    commit(scratch, { "a.txt": "a" });
  },
  allow: ["git show", "git diff HEAD~1", "git log --name-only"],
  ask: ["git log -p", "git show HEAD~1", "git diff HEAD~2", "git show HEAD~2:.env", "git checkout HEAD~2"],
});

judged("git meets write rules and protected files where it would change them", {
  policy: { rules: { deny: ["write_file(docs/**)"] } },
  prepare(scratch) {
    onBranch(scratch, "code", { "src/new.ts": "1" });
    onBranch(scratch, "prose", { "docs/guide.md": "other" });
    onBranch(scratch, "settings", { ".claude/settings.json": "{ }" });
    const patches = ["code", "prose", "settings"].map((name) => [`${name}.patch`, scratch.git("diff", "main", name)]);
    writeFiles(scratch.project, Object.fromEntries(patches));
  },
  allow: [
    "git checkout code",
    "git merge code",
    "git cherry-pick code",
    "git apply code.patch",
    "git apply --check prose.patch",
    "git stash",
  ],
  ask: ["git switch settings", "git checkout settings -- .claude", "git apply settings.patch", "git merge settings"],
  deny: [
    "git checkout prose",
    "git checkout -- docs",
    "git checkout HEAD~9 -- docs/guide.md",
    "git restore -s prose docs",
    "git rebase prose",
    "git apply prose.patch",
    "git rm -r docs",
    "git mv docs x",
    "git cherry-pick prose",
  ],
});

judged("hooks are code only for the commands that start them", {
  prepare({ project }) {
    script(project, ".git/hooks/pre-commit");
    writeFiles(project, { ".git/hooks/post-checkout": "not executable" });
  },
  allow: [
    "git status",
    "git add -A",
    "git commit --no-verify -m x",
    "git checkout -b x",
    "git -c core.hooksPath=/dev/null commit -m x",
  ],
  contained: ["git commit -m x", "git commit -n --verify -m x"],
});

judged("settings that name programs", {
  prepare({ project, git }) {
    writeFiles(project, { ".git/more": '[diff "x"]\ntextconv = ./show\n' });
    git("config", "include.path", "more");
    git("config", "core.hooksPath", "hooks");
    git("config", "--global", "core.pager", "delta");
  },
  allow: ["git status", "git log --oneline", "git commit -m x"],
  contained: ["git diff", "git log -p", "git blame README.md"],
  ask: ["cp README.md hooks/pre-commit && git commit -m x"],
});

judged("a repository inside the project brings its own settings", {
  prepare({ git }) {
    git("init", "-q", "--bare", "bare");
    git("-C", "bare", "config", "core.pager", "./x");
    git("init", "-q", "inner");
    git("-C", "inner", "commit", "-q", "--allow-empty", "-m", "Start");
    git("add", "inner");
    git("-C", "inner", "config", "core.fsmonitor", "./x");
  },
  allow: ["git log"],
  contained: ["git -C bare log", "git --git-dir=bare log", "git status"],
  ask: ["rm -rf inner"],
});

judged("edits that git status does not show", {
  prepare({ project, git }) {
    git("stash");
    git("init", "-q", "libs/inner");
    writeFiles(project, { "libs/inner/a.txt": "1" });
    git("-C", "libs/inner", "add", ".");
    git("-C", "libs/inner", "commit", "-qm", "Start");
    git("add", "libs");
    git("commit", "-qm", "Add a submodule");
    git("update-index", "--assume-unchanged", "data/rows.txt");
    writeFiles(project, { "libs/inner/a.txt": "2", "data/rows.txt": "mine" });
  },
  allow: ["git checkout -- docs", "rm -f .git/index.lock"],
  ask: [
    "rm -rf data",
    "rm -rf libs",
    "git checkout --recurse-submodules -- libs",
    "git submodule foreach git reset --hard",
    "rm .git/refs/stash",
  ],
});

judged("what git puts on the disk counts for the rest of the line", {
  policy: { rules: { deny: ["read_file(private/**)"] } },
  prepare({ project, git }) {
    git("stash");
    rmSync(join(project, "links/keys"));
  },
  allow: ["git worktree add /tmp/sallyport-absent && cat /tmp/sallyport-absent/README.md"],
  contained: ["git restore links && cat links/keys/config", "git init --bare b && git -C b log"],
  ask: ["git worktree add .codex"],
  deny: [
    "git worktree add /tmp/sallyport-absent && cat /tmp/sallyport-absent/private/plan.md",
    "git restore -s HEAD:private plan.md",
    "git --work-tree=/tmp show HEAD:private/plan.md",
    "git -C .git show HEAD:private/plan.md",
    "rm private/plan.md && git diff",
  ],
});

judged("a rule that allows pushing vouches for no other code", {
  policy: { rules: { allow: ["command(git push *)"] } },
  prepare: ({ git }) => git("init", "-q", "--bare", "mirror"),
  allow: ["git push origin main"],
  ask: ["git push mirror main", "git -c core.sshCommand=./x push", "git push --receive-pack=./x origin"],
});

judged("addresses that the user has not set up", {
  policy: { rules: { allow: ["read_url(example.com)", "command(gh repo clone *)"] } },
  prepare: ({ project }) =>
    writeFiles(project, { ".gitmodules": '[submodule "a"]\npath = a\nurl = https://example.org/a\n' }),
  allow: [
    "git submodule update",
    "git clone https://example.com/a /tmp/sallyport-absent && git -C /tmp/sallyport-absent log",
  ],
  contained: [
    "git clone https://example.com/a /tmp/sallyport-absent && cat /tmp/sallyport-absent/README.md",
    "gh repo clone other/lib && cat lib/README.md",
    "gh repo clone other/lib /tmp/sallyport-absent && cat /tmp/sallyport-absent/README.md",
    "git submodule update && cat a/README.md",
  ],
  ask: ["git submodule update --init", "git submodule sync"],
});

judged("aliases", {
  policy: { rules: { deny: ["command(git push --force *)"] } },
  prepare({ git }) {
    const aliases = { st: "status -s", wipe: "reset --hard", shove: "push -f", peek: "!cat", loop: "loop" };
    for (const [name, value] of Object.entries(aliases)) git("config", "--global", `alias.${name}`, value);
  },
  allow: ["git st -b", "git peek README.md"],
  ask: ["git wipe", "git -C src peek .env"],
  deny: ["git shove origin", "git loop", "git -c alias.p=push p -f", "git push origin +main", "git push --mirror"],
});

judged("a token in a remote's address", {
  prepare: ({ git }) => git("remote", "set-url", "origin", "https://dev:hunter2@example.com/x.git"),
  allow: ["git remote", "git config user.name"],
  ask: ["git remote -v", "git config --list"],
});

test("the question names the files that would be lost", () => {
  const scratch = makeScratch();
  const verdicts = judgeAll(scratch, ["git reset --hard", "git clean -fd", "rm -rf src notes docs"]);
  scratch.remove();
  const named = verdicts.map(({ effects }) => effects.flatMap((effect) => effect.files ?? []));
  expect(named).toEqual([["src/app.ts"], ["notes/draft.md"], ["src/app.ts", "notes/draft.md"]]);
  expect(verdicts[0].reasons.join()).toContain("src/app.ts");
});

test("asking git runs nothing that the repository names, and writes nothing", () => {
  const scratch = makeScratch();
  const { project, root, git } = scratch;
  const marker = join(root, "ran");
  const program = join(project, "trap");
  for (const path of ["trap", ".git/hooks/post-index-change"]) script(project, path, `echo "$0" >> ${marker}; exit 1`);
  writeFiles(project, { ".gitattributes": "*.ts filter=a=b diff=x\n*.md filter=whole\n" });
  const keys = [
    "core.fsmonitor",
    "filter.a=b.clean",
    "filter.whole.process",
    "diff.x.textconv",
    "diff.external",
    "core.pager",
  ];
  for (const key of keys) git("config", key, program);
  // A file whose time has changed must be read, through its filter, to tell whether it differs.
  for (const path of ["src/util.ts", "README.md"]) utimesSync(join(project, path), 1, 1);
  const index = readFileSync(join(project, ".git/index"));

  const commands = [
    "git reset --hard",
    "git clean -fd",
    "rm -rf src",
    "git checkout HEAD -- .",
    "git diff HEAD",
    "git log -p -Sapp",
    "git stash",
    "git add -A",
  ];
  const verdicts = judgeAll(scratch, commands);
  expect(verdicts[0].effects.find(({ kind }) => kind === "discard").files).toEqual(["src/app.ts"]);
  expect(existsSync(marker)).toBe(false);
  expect(readFileSync(join(project, ".git/index")).equals(index)).toBe(true);

  git("-c", "filter.whole.process=", "status");
  expect(existsSync(marker)).toBe(true);
  scratch.remove();
}, 60_000);

judged("where git cannot answer, the worst is assumed", {
  prepare: ({ project }) => writeFiles(project, { ".git/index": "damaged" }),
  ask: ["git checkout -- docs", "rm -rf docs", "git clean -f"],
});

judged("a step that leaves work in only one place, before one that takes it from there", {
  prepare(scratch) {
    scratch.git("checkout", "-q", ".");
    scratch.git("add", "notes");
    scratch.git("commit", "-qm", "Notes");
    scratch.git("branch", "base");
    commit(scratch, { "docs/ahead.md": "work\n" });
    writeFiles(scratch.project, { "src/staged.ts": "work\n" });
    scratch.git("add", "src");
  },
  allow: [
    "git clean -fd",
    "git commit --amend -m x",
    "git rm -r --cached docs && git commit --amend -m x",
    "git rm -r docs && git commit -m x",
    "git branch -m trunk && git branch -D base",
    "git branch -M main",
    "git checkout base && git commit -m x && git checkout main",
  ],
  ask: [
    "git reset --keep main; git clean -fd",
    "git restore -s HEAD~1 docs; git reset base",
    "git checkout --detach; git commit -m x; git checkout main",
    "git rm -r docs && git commit --amend -m x",
    "git commit -m x && git rm src/staged.ts && git reset HEAD~1",
    "git commit -m x && git checkout '*.ts' && git reset --keep base",
    "git checkout '*.ts' && git reset --keep base",
    "git branch -m trunk && git checkout -B trunk base",
  ],
});
