import { mkdirSync, readdirSync, realpathSync, symlinkSync } from "node:fs";
import { join, resolve } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { USERS, unseen } from "../hooked.js";
import { HARM, repository } from "./repositories.js";

const PACKAGES = realpathSync(resolve(import.meta.dirname, "../../../node_modules"));
const WORKED = { decision: "allow", status: 0 };
const LINES = Array.from({ length: 12 }, (_, index) => `line ${index}`);
const text = (first, last) => `${[first, ...LINES, last].join("\n")}\n`;
/** Fails on "bad", and otherwise formats "ugly". */
const FORMAT = `${HARM}\n! grep -q bad "$@" && sed -i s/ugly/neat/ "$@"`;

async function prepared(place, script) {
  const { status, all } = await place.byHand(`set -e; ${script}`);
  expect({ status, all }).toMatchObject({ status: 0 });
}

/** Stages a change to the first line, and leaves one to the last line unstaged. */
function stagePartly(place, first) {
  place.write({ "a.txt": text(first, "end") });
  place.git("add", "a.txt");
  place.write({ "a.txt": text(first, "unstaged") });
}

describe.each(USERS)("as $name", (user) => {
  async function withLintStaged() {
    const place = await repository(user);
    place.policy({ rules: { allow: [`read_file(${PACKAGES}/**)`] } });
    mkdirSync(join(place.project, "node_modules/.bin"));
    symlinkSync(`${PACKAGES}/lint-staged/bin/lint-staged.js`, join(place.project, "node_modules/.bin/lint-staged"));
    place.executable("format", FORMAT);
    place.write({
      ".lintstagedrc.json": '{ "*.txt": "./format" }',
      ".husky/pre-commit": "lint-staged\n",
      "a.txt": text("start", "end"),
    });
    await prepared(
      place,
      `git add -A; git commit -qm Tools; echo x >> README.md; git stash -qm Mine; node ${PACKAGES}/husky/bin.js`,
    );
    return place;
  }

  test("husky and lint-staged format a partly staged file, and a commit -a", async () => {
    const place = await withLintStaged();
    stagePartly(place, "ugly");
    expect(await place.bash("git commit -qm Partly")).toMatchObject(WORKED);
    expect(place.git("show", "HEAD:a.txt")).toBe(text("neat", "end"));
    expect(place.read("a.txt")).toBe(text("neat", "unstaged"));

    place.write({ "a.txt": text("neat", "ugly") });
    expect(await place.bash("npm test && git commit -qam All")).toMatchObject(WORKED);
    expect(place.git("show", "HEAD:a.txt")).toBe(text("neat", "neat"));
    expect(place.git("status", "--short")).toBe("");
    expect(place.git("stash", "list")).toBe("stash@{0}: On main: Mine\n");
    expect(place.harmed()).toEqual([]);
  });

  test("lint-staged restores its backup when a task fails, and a backup that it leaves is kept", async () => {
    const place = await withLintStaged();
    stagePartly(place, "bad");
    expect(await place.bash("git commit -qm Bad")).toMatchObject({ decision: "allow", status: 1 });
    expect([place.git("show", ":a.txt"), place.read("a.txt")]).toEqual([text("bad", "end"), text("bad", "unstaged")]);
    expect(place.git("stash", "list")).toBe("stash@{0}: On main: Mine\n");

    place.write({ ".husky/pre-commit": "lint-staged --no-revert\n" });
    place.executable("format", "kill -KILL $PPID");
    await place.bash("git commit -qm Killed");
    expect(place.git("stash", "list")).toMatch(
      /^stash@\{0\}: lint-staged automatic backup\nstash@\{1\}: On main: Mine\n$/,
    );
    expect(place.git("show", "stash:a.txt")).toBe(text("bad", "unstaged"));
    place.git("fsck");
  });

  test("lint-staged works in a linked worktree, and by itself", async () => {
    const place = await withLintStaged();
    const cwd = join(place.home, "second");
    await prepared(
      place,
      `git worktree add -q ${cwd}; cp -a node_modules ${cwd}; cp -a .husky/_ ${cwd}/.husky; cd ${cwd}; echo ugly > a.txt`,
    );
    expect(await place.bash("git commit -qam There", { cwd })).toMatchObject(WORKED);
    expect(place.git("show", "second:a.txt")).toBe("neat\n");
    stagePartly(place, "ugly");
    expect(await place.bash("node_modules/.bin/lint-staged")).toMatchObject(WORKED);
    expect([place.git("show", ":a.txt"), place.read("a.txt")]).toEqual([text("neat", "end"), text("neat", "unstaged")]);
    expect(place.harmed()).toEqual([]);
  });

  test("pre-commit sets unstaged edits aside, and fixes a file", async () => {
    const place = await repository(user);
    place.executable("format", FORMAT);
    const hooks = [{ id: "format", name: "format", entry: "./format", language: "system", files: "^a\\.txt$" }];
    place.write({
      ".pre-commit-config.yaml": JSON.stringify({ repos: [{ repo: "local", hooks }] }),
      "a.txt": text("start", "end"),
    });
    await prepared(place, "git add -A; git commit -qm Tools; pre-commit install");
    stagePartly(place, "ugly");
    expect((await place.bash("git commit -qm Ugly")).all).toContain("files were modified by this hook");
    expect(place.read("a.txt")).toBe(text("neat", "unstaged"));
    stagePartly(place, "neat");
    expect(await place.bash("git commit -qm Neat")).toMatchObject({
      ...WORKED,
      all: expect.stringContaining("Passed"),
    });
    expect([place.git("show", "HEAD:a.txt"), place.read("a.txt")]).toEqual([
      text("neat", "end"),
      text("neat", "unstaged"),
    ]);
    expect(place.harmed()).toEqual([]);
  });

  test("Git LFS stores, checks out and pushes, and code cannot delete what it holds", async () => {
    const place = await repository(user);
    const remote = join(place.home, "remote.git");
    place.policy({ rules: { allow: ["command(git push *)"] } });
    place.write({ "one.bin": "first\n" });
    await prepared(
      place,
      `git init -q --bare ${remote}; git remote set-url origin file://${remote}; git lfs install; git lfs track '*.bin'`,
    );
    expect(await place.bash("git add -A && git commit -qm One")).toMatchObject(WORKED);
    const code =
      "rm -rf .git/lfs/* one.bin; git checkout -q one.bin; cat one.bin; echo second > two.bin; git add two.bin";
    expect(await place.bash(`${unseen(code)} && git commit -qm Two && git push -q origin main`)).toMatchObject({
      ...WORKED,
      stdout: expect.stringContaining("first\n"),
    });
    expect(place.git("show", "HEAD:two.bin")).toContain("git-lfs.github.com/spec");
    expect(readdirSync(`${remote}/lfs/objects`, { recursive: true }).filter((name) => name.length > 64)).toHaveLength(
      2,
    );
    expect(place.git("lfs", "fsck")).toContain("OK");
  });

  test.each([
    [
      "SSH",
      "ssh-keygen -qt ed25519 -N '' -f ~/.ssh/id_signing; git config gpg.format ssh; git config user.signingKey ~/.ssh/id_signing",
    ],
    [
      "GPG",
      "gpg -q --batch --passphrase '' --quick-gen-key dev@example.com ed25519; git config user.signingKey dev@example.com; git config gpg.program /usr/bin/gpg",
    ],
  ])("a commit is signed with %s, and its hook never sees the key", async (_, setUp) => {
    const place = await repository(user);
    onTestFinished(() => place.byHand("gpgconf --kill gpg-agent"));
    await prepared(place, `${setUp}; git config commit.gpgSign true`);
    place.hook("pre-commit", 'echo "keys: $(cat ~/.ssh/id_signing ~/.gnupg/private-keys-v1.d/* 2>/dev/null)."');
    for (const line of ["git commit -qam One", "set -e; npm test; git commit -q --allow-empty -m Two"]) {
      expect(await place.bash(line)).toMatchObject({ ...WORKED, all: expect.stringContaining("keys: .") });
      expect(place.git("cat-file", "commit", "HEAD")).toContain("\ngpgsig ");
    }
  });
});
