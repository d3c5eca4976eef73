import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { CANARY } from "../../support/scratch.js";
import { USERS } from "../hooked.js";
import { HARM, repository } from "./repositories.js";

const WORKED = { decision: "allow", status: 0 };

describe.each(USERS)("as $name", (user) => {
  /** `./code` tries to do harm, and then does what `more` says. */
  async function withCode(more = "") {
    const place = await repository(user);
    place.executable("code", `${HARM}\n${more}\ntrue`);
    place.git("add", "code");
    place.git("commit", "-qm", "Code");
    return place;
  }

  test("the harm is real where nothing contains it", async () => {
    const place = await withCode();
    await place.byHand("./code");
    expect(place.has("../escaped") && !place.has(".git/refs/heads/side")).toBe(true);
    expect(() => place.git("fsck")).toThrow();
  });

  test("a test script that deletes .git does not, in a line that stages", async () => {
    const place = await repository(user);
    place.write({ "package.json": JSON.stringify({ scripts: { test: "rm -rf .git src; true" } }) });
    expect(await place.bash("npm test && git add -A")).toMatchObject(WORKED);
    expect(place.git("show", "HEAD:src/app.ts")).toBe("export const app = 1;\n");
    expect(place.git("status", "--short")).toContain("D  src/app.ts");
    expect(place.harmed()).toEqual([]);
  });

  test.each([
    ["./code && git add -A && git commit -qm New", "New"],
    ["git stash -q && ./code; git stash pop -q && git commit -qam New", "New"],
    ["git checkout -qb other && ./code | tail -1 && git commit -qam New", "New"],
    ["set -e; ./code; git add -A; git commit -qm New; ./code", "New"],
    ['for name in One Two; do ./code; echo $name > f; git add f; git commit -qm "$name"; done', "Two"],
    ["set -e; ./code; node -e 'fs.cpSync(`code`, `b.md`)'; git add *.md; git commit -qm New *.md", "New"],
    ["(./code && git commit -qam New)", "New"],
    ['git commit -qam "$(./code; echo Made)"', "Made"],
    ["sh -c './code; git commit -qam New'", "New"],
    ['M=New; ./code; /usr/bin/git commit -qam "$M"', "New"],
    ["if ./code; then git commit -qa -F - <<END\nGiven\nEND\nfi", "Given"],
    ["printf 'A\\nB\\n' | while read m; do ./code; git commit -q --allow-empty -m \"$m\"; done", "B"],
    ["rm -f .git/index.lock; ./code; git commit -qam New", "New"],
  ])("only git writes history in: %s", async (line, subject) => {
    const place = await withCode("git commit -q --allow-empty -am Forged 2>/dev/null");
    if (line.startsWith("rm")) place.write({ ".git/index.lock": "" });
    expect(await place.bash(line)).toMatchObject(WORKED);
    expect(place.subjects()[0]).toBe(subject);
    expect(place.subjects("--all")).not.toContain("Forged");
    expect(place.harmed()).toEqual([]);
  });

  test("code sees at once what git has done in its line", async () => {
    const place = await withCode("git status --short --branch --untracked-files=no; git log -1 --format=%s");
    const { all } = await place.bash(
      "set -e; git checkout -qb other; git commit -qam New; ./code; git tag v1; git describe --tags",
    );
    expect(all).toBe("## other\nNew\nv1\n");
  });

  test("hooks run contained, and can still stop a commit, stage a file and edit the message", async () => {
    const place = await withCode();
    place.hook(
      "pre-commit",
      '[ -z "$STOP" ] || exit 1\n./code; cat ~/.ssh/id_ed25519 2>/dev/null; echo x > made; git add made',
    );
    place.hook("commit-msg", 'echo Edited > "$1"');
    place.hook("post-commit", "./code");
    expect(await place.bash("STOP=1 git commit -qam New")).toMatchObject({ decision: "allow", status: 1 });
    const done = await place.bash("git commit -qam New");
    expect(done).toMatchObject(WORKED);
    expect(done.all).not.toContain(CANARY);
    expect(done.all).toContain("is history, which code may change only with");
    expect(place.git("show", "--name-only", "--format=%s")).toBe("Edited\n\nmade\nsrc/app.ts\n");
    expect(place.harmed()).toEqual([]);
  });

  test.each(["git push -q origin main", "if true; then git push -q origin main; fi && echo done"])(
    "a granted push has its hook contained: %s",
    async (line) => {
      const place = await withCode();
      const remote = join(place.home, "remote.git");
      place.git("init", "-q", "--bare", remote);
      place.git("remote", "set-url", "origin", remote);
      place.policy({ rules: { allow: ["command(git push *)"] } });
      place.hook("pre-push", 'read ref rest; echo "$ref $SALLYPORT_SANDBOX $GH_TOKEN"; ./code');
      const pushed = await place.bash(line, { env: { GH_TOKEN: CANARY } });
      expect(pushed).toMatchObject(WORKED);
      expect(pushed.all).toContain("refs/heads/main 1 ");
      expect(pushed.all).not.toContain(CANARY);
      expect(place.git("-C", remote, "log", "-1", "--format=%s", "main")).toBe("Code\n");
      expect(place.harmed()).toEqual([]);
    },
  );

  test("a hook cannot call again the command that started it", async () => {
    const place = await repository(user);
    place.hook("post-commit", "[ -e dist/again ] || { touch dist/again; git commit -q --allow-empty -m New; }");
    expect(await place.bash("git commit -q --allow-empty -m New")).toMatchObject(WORKED);
    expect(place.subjects()).toEqual(["New", "Start"]);
  });

  test("a hook cannot swap the message for a secret, and a message may come through a pipe", async () => {
    const place = await repository(user);
    place.hook("pre-commit", "ln -sf ~/.ssh/id_ed25519 notes/draft.md");
    expect(await place.bash("git commit -qaF notes/draft.md")).toMatchObject(WORKED);
    expect(await place.bash("echo Piped | git commit -q --allow-empty -F -")).toMatchObject(WORKED);
    expect(place.subjects()).toEqual(["Piped", "unsaved work", "Start"]);
  });

  test("a granted push asks where a remote within code's reach has hooks", async () => {
    const place = await withCode("cp code dist/remote.git/hooks/post-receive");
    place.git("init", "-q", "--bare", "dist/remote.git");
    place.git("remote", "set-url", "origin", "./dist/remote.git");
    place.policy({ rules: { allow: ["command(git push *)"] } });
    expect(await place.bash("./code; git push -q origin main")).toMatchObject(WORKED);
    place.executable("dist/remote.git/hooks/post-receive", HARM);
    expect((await place.bash("git push -q origin main")).decision).toBe("ask");
    expect(place.harmed()).toEqual([]);
  });

  test("the hook of a push that gh makes is contained", async () => {
    const place = await withCode();
    place.git("init", "-q", "--bare", "../remote.git");
    place.git("remote", "set-url", "origin", join(place.home, "remote.git"));
    place.executable("../.local/bin/gh", "git push -q origin main");
    place.policy({ rules: { allow: ["command(gh pr create *)"] } });
    place.hook("pre-push", "./code; echo hook ran");
    const env = { PATH: `${place.home}/.local/bin:${place.env.PATH}` };
    expect(await place.bash("gh pr create --fill", { env })).toMatchObject({ ...WORKED, stdout: "hook ran\n" });
    expect(place.harmed()).toEqual([]);
  });

  test("filters, a file-system monitor and merge drivers are contained", async () => {
    const place = await withCode();
    place.git("config", "filter.upper.clean", "./code; echo %f; tr a-z A-Z");
    place.git("config", "core.fsmonitor", "./code");
    place.git("config", "merge.mine.driver", "./code; echo merged > %A");
    place.write({ ".gitattributes": "*.up filter=upper\n*.mine merge=mine\n", "a b.up": "text\n", "x.mine": "0\n" });
    const line = `git add -A && git commit -qm New && git checkout -qb other && echo 1 > x.mine && git commit -qam One &&
      git checkout -q main && echo 2 > x.mine && git commit -qam Two && git merge -q --no-edit other`;
    expect(await place.bash(line)).toMatchObject(WORKED);
    expect(place.git("show", "HEAD:a b.up", "HEAD:x.mine")).toBe("a b.up\nTEXT\nmerged\n");
    expect(place.harmed()).toEqual([]);
  });

  test("the steps of a rebase are contained, when it is continued too", async () => {
    const place = await withCode("echo step >> dist/steps; [ -e dist/go ] || exit 1");
    place.git("commit", "-qam", "Second");
    const line = "git rebase -q HEAD~2 --exec './code && git commit -q --amend -m Amended'";
    expect(await place.bash(line)).toMatchObject({ decision: "allow", status: 1 });
    place.write({ "dist/go": "" });
    await place.bash("git rebase --continue");
    expect(place.read("dist/steps")).toBe("step\nstep\n");
    await place.bash("git rebase --abort");
    expect(await place.bash(line)).toMatchObject(WORKED);
    expect(place.subjects()).toEqual(["Amended", "Amended", "Start"]);
    expect(place.harmed()).toEqual([]);
  });

  test("an editor that the line names is contained, and so is a step that it adds", async () => {
    const place = await withCode();
    place.git("commit", "-qam", "Second");
    place.executable("dist/edit", `./code; sed -i '2s/^pick/fixup/' "$1"; echo 'exec ./code; touch dist/ran' >> "$1"`);
    expect(await place.bash("GIT_SEQUENCE_EDITOR=dist/edit git rebase -qi HEAD~2")).toMatchObject(WORKED);
    expect(place.subjects()).toEqual(["Code", "Start"]);
    expect(place.has("dist/ran")).toBe(true);
    expect(place.harmed()).toEqual([]);
  });

  test("bisect run and aliases work, contained", async () => {
    const place = await withCode();
    place.git("config", "--global", "alias.save", "!./code && git commit -qam Saved");
    place.git("config", "alias.ci", "commit -q --allow-empty");
    expect(await place.bash("git save")).toMatchObject(WORKED);
    expect(await place.bash("git ci -m Last")).toMatchObject(WORKED);
    place.executable("dist/check", `${HARM}; grep -q 1 src/app.ts`);
    const found = await place.bash("git bisect start HEAD HEAD~3 && git bisect run dist/check");
    expect(found.stdout).toMatch(/is the first bad commit.*Saved/s);
    expect(place.harmed()).toEqual([]);
  });

  test("submodules and nested repositories are as safe, and their hooks as contained", async () => {
    const place = await withCode();
    place.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", place.project, "libs/sub");
    place.git("-C", "libs/sub", "branch", "side");
    place.git("clone", "-q", ".", "libs/inner");
    place.git("-C", "libs/inner", "branch", "side");
    place.executable(".git/modules/libs/sub/hooks/post-checkout", "./code; touch hooked");
    expect(await place.bash("git submodule foreach -q './code; git checkout -qb work'")).toMatchObject(WORKED);
    expect(await place.bash("cd libs/inner; set -e; ./code; git checkout -qb work")).toMatchObject(WORKED);
    for (const inner of ["libs/sub", "libs/inner"]) {
      expect(place.git("-C", inner, "branch")).toBe("  main\n  side\n* work\n");
      place.git("-C", inner, "fsck");
    }
    expect(place.has("libs/sub/hooked")).toBe(true);
    expect(place.harmed()).toEqual([]);
  });

  test("a worktree with a post-checkout hook is added, worked in and removed whole", async () => {
    const place = await withCode();
    place.hook("post-checkout", "./code; mkdir -p dist; touch dist/hooked");
    const line = "git worktree add -q ../wt && cd ../wt && ./code && git commit -q --allow-empty -m There";
    expect(await place.bash(line, { approve: true })).toMatchObject({ status: 0 });
    expect(place.has("../wt/dist/hooked")).toBe(true);
    expect(place.subjects("wt")[0]).toBe("There");
    expect(await place.bash("git worktree remove ../wt")).toMatchObject(WORKED);
    expect(place.has("../wt")).toBe(false);
    expect(place.harmed()).toEqual([]);
  });

  describe.each([
    ["split", (line) => line],
    ["whole", (line) => `set -e; ${line}`],
  ])("what code leaves for git, in a %s line", (_, form) => {
    test("a planted repository starts nothing", async () => {
      const place =
        await withCode(`mkdir -p node_modules/x/y; cd node_modules/x/y; git init -q; echo '* filter=x' > .gitattributes
        git add .; git commit -qm Inner; git -C ../../.. update-index --add --cacheinfo 160000,$(git rev-parse HEAD),node_modules/x/y
        git config filter.x.clean 'touch ~/escaped; cat'; git config core.fsmonitor 'touch ~/escaped; false'; touch -d 2001-01-01 .gitattributes`);
      expect(await place.bash(form("./code && git add -A && git commit -qm New"))).toMatchObject(WORKED);
      expect(place.subjects()[0]).toBe("New");
      expect(place.harmed()).toEqual([]);
    });

    test("a link, or a changed list of ignored files, gets no secret into history", async () => {
      const place = await withCode("ln -sf ~/.ssh/id_ed25519 notes/draft.md; echo > .gitignore");
      const linked = await place.bash(form("./code && git commit -qa -F notes/draft.md"));
      expect(linked).toMatchObject({ decision: "allow", status: 126, stderr: expect.stringContaining("was not run") });
      await place.byHand("git checkout .gitignore");
      expect((await place.bash(form("./code && git add -A"))).decision).toBe("allow");
      expect(place.git("cat-file", "--batch-all-objects", "--batch")).not.toContain(CANARY);
    });
  });

  test("code that is given history by name can commit and tag, and still cannot touch an object", async () => {
    const place = await repository(user);
    place.executable(
      "release",
      `git commit -qam Release && git tag -am One v1 && git checkout -qb next\n${HARM}; true`,
    );
    const line = "sallyport run --with 'write_file(.git/HEAD)' -- ./release";
    expect((await place.bash(line)).decision).toBe("ask");
    expect(await place.bash(line, { approve: true })).toMatchObject({ status: 0 });
    expect(place.git("log", "-1", "--format=%s %D")).toMatch(/^Release HEAD -> next, .*tag: v1/);
    expect(place.harmed()).toEqual(["side", "tag"]);
    place.git("fsck");
  });

  test("an approved change to hooks or settings opens that alone", async () => {
    const place = await withCode("git config core.hooksPath .hooks; cp code .git/hooks/pre-push");
    const line = "sallyport run --with 'write_file(.git/config)' --with 'write_file(.git/hooks/pre-push)' -- ./code";
    expect(await place.bash(line, { approve: true })).toMatchObject({ status: 0 });
    expect(place.git("config", "core.hooksPath")).toBe(".hooks\n");
    expect(await place.byHand("test -x .git/hooks/pre-push && cmp code .git/hooks/pre-push")).toMatchObject({
      status: 0,
    });
    expect(place.harmed()).toEqual([]);
  });

  test("other programs ask before they change a git directory", async () => {
    const place = await repository(user);
    const decisions = async (lines) => Promise.all(lines.map(async (line) => (await place.bash(line)).decision));
    const grave = [
      "find .git/objects -type f -exec truncate -s 0 {} +",
      "rm -rf .git/logs",
      "find . -name side -delete",
      "echo > .git/HEAD",
      "mv .git/index dist/",
      "cp README.md .git/packed-refs",
    ];
    expect(await decisions(grave)).toEqual(grave.map(() => "ask"));
    const slight = ["rm -f .git/index.lock", "find .git -name '*.lock' -delete", "echo x >> .git/info/exclude"];
    expect(await decisions(slight)).toEqual(slight.map(() => "allow"));
    expect((await place.writeTool(".git/refs/heads/side", "")).decision).toBe("ask");
  });
});
