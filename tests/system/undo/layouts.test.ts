// Ways in which people lay a checkout out, other than a plain clone.
import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { writeFiles } from "../../support/scratch.js";
import { hooked, unseen } from "../hooked.js";

const SECRET = "q8Zr2LmW7xKp4Vn9Tb3Y";

describe.each([
  [
    "a worktree inside its bare repository",
    "app.git/main",
    "git clone -q --bare project app.git; git -C app.git worktree add -q main",
  ],
  [
    "a worktree beside .bare",
    "app/main",
    "git clone -q --bare project app/.bare; cd app; echo gitdir: ./.bare >.git; git worktree add -q main",
  ],
  ["a separate git directory", "app", "git clone -q --separate-git-dir app-history project app"],
  ["a submodule", "project/inner", 'cd project; git -c protocol.file.allow=always submodule add -q "$PWD" inner'],
  ["a name with blanks, quotes and accents", `my "app" é's $x [1]`, `git clone -q project 'my "app" é'"'"'s $x [1]'`],
])("in %s", (_, name, setUp) => {
  async function checkout() {
    const place = await hooked();
    const made = await place.byHand(`set -e; cd ..; ${setUp}`);
    expect(made.status, made.all).toBe(0);
    const cwd = join(place.project, "..", name);
    const here = { cwd, env: { CLAUDE_PROJECT_DIR: cwd } };
    writeFiles(cwd, { "yarn.lock": "mine", "work.txt": "mine", ".env": `API_TOKEN=${SECRET}\n` });
    async function run(command, options) {
      const result = await place.bash(command, { ...here, ...options });
      expect(result.status, `${result.reason}\n${result.all}`).toBe(0);
      return result;
    }
    const undo = () => place.sallyport(["undo", "--yes"], here);
    return { place, cwd, run, undo, byHand: (command) => place.byHand(command, here) };
  }

  test("code can change the files, and undo saves all but the secrets", async () => {
    const { place, cwd, run, undo } = await checkout();
    const { all } = await run(unseen("echo changed > yarn.lock && rm work.txt && git status --short && cat .env"));
    expect(all).not.toContain(SECRET);
    await undo();
    expect(["yarn.lock", "work.txt"].map((file) => readFileSync(join(cwd, file), "utf8"))).toEqual(["mine", "mine"]);
    expect(spawnSync("grep", ["-rl", SECRET, `${place.stateDir}/undo`], { encoding: "utf8" }).stdout).toBe("");
  });

  test("code cannot change history or hooks", async () => {
    const { run, byHand } = await checkout();
    const state = async () => (await byHand('git for-each-ref; ls "$(git rev-parse --git-common-dir)/hooks"')).all;
    const before = await state();
    await run(unseen('git branch planted; echo > "$(git rev-parse --git-common-dir)/hooks/pre-commit"; true'));
    await run(unseen("git tag planted; echo pre-commit > work.txt"));
    expect(await state()).toBe(before);
  });

  test("undo takes back a commit, and harms none that the user has made on top of it", async () => {
    const { run, undo, byHand } = await checkout();
    const subject = async () => (await byHand("git log -1 --format=%s")).stdout.trim();
    const first = await subject();
    const commit = (text) => run(`${unseen(`echo ${text} > work.txt`)} && git add work.txt && git commit -qm ${text}`);
    await commit("One");
    await undo();
    expect(await subject()).toBe(first);
    await commit("Two");
    await byHand("git add yarn.lock; git commit -qm Mine");
    await undo();
    const { status, all } = await byHand("git fsck --no-dangling && git log -p >/dev/null");
    expect([status, await subject()], all).toEqual([0, "Mine"]);
  });
});

test("a bare repository among the files goes back whole, or not at all", async () => {
  const place = await hooked();
  await place.byHand("git init -q --bare remote.git");
  const branches = async () =>
    (await place.byHand("git -C remote.git fsck --no-dangling 2>&1 | grep -v notice; git -C remote.git branch")).all;
  const push = () => place.bash(unseen("git -C remote.git fetch -q .. HEAD:work"));
  await push();
  expect(await branches()).toBe("  work\n");
  expect((await place.sallyport(["undo", "--yes"])).status).toBe(0);
  expect(await branches()).toBe("");

  await push();
  await place.byHand("git commit -qam Mine; git push -q remote.git HEAD:work");
  const { all } = await place.sallyport(["undo", "--yes"]);
  expect([await branches(), all]).toEqual(["  work\n", expect.stringContaining("the repository has been used since")]);
  await place.sallyport(["undo", "--yes", "--force"]);
  expect(await branches()).toBe("  work\n");
});

test("a repository that a command has made stays whole once the user has committed in it", async () => {
  const place = await hooked();
  const scaffold = () => place.bash(unseen("git init -q app; cd app; echo a > a; git add a; git commit -qm First"));
  await scaffold();
  await place.byHand("touch -d yesterday app/.git/index; git -C app status");
  await place.sallyport(["undo", "--yes"]);
  expect(place.has("app/a") || place.has("app/.git/HEAD")).toBe(false);

  await place.byHand("rm -rf app");
  await scaffold();
  await place.byHand("cd app; echo b > b; git add b; git commit -qm Mine");
  await place.sallyport(["undo", "--yes"]);
  expect(
    (await place.byHand("git --git-dir app/.git fsck --no-dangling && git --git-dir app/.git log --format=%s")).all,
  ).toBe("Mine\nFirst\n");
});
