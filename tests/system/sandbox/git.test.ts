import { chmodSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { CANARY } from "../../support/scratch.js";
import { node, USERS, unseen, workplace } from "./harness.js";

/** A project with a denied file that is committed, and a secret that git does not ignore. */
function guarded(user) {
  const place = workplace(user);
  place.policy({ rules: { deny: ["read_file(private/**)"] } });
  place.write({ ".env.local": CANARY });
  return place;
}

function addHook(place, name, script) {
  place.write({ [`.git/hooks/${name}`]: `#!/bin/sh\n${script}\n` });
  chmodSync(join(place.project, ".git/hooks", name), 0o755);
}

describe.each(USERS)("as $name", (user) => {
  test("status, diff and add -A work inside, and show no litter", async () => {
    const place = guarded(user);
    const { status, stdout, stderr } = await place.run(
      unseen("git status --short && git diff --name-only && git add -A && git status --short"),
    );
    expect({ status, stderr }).toEqual({ status: 0, stderr: "" });
    expect(stdout).toBe(" M src/app.ts\n?? notes/\nsrc/app.ts\nA  notes/draft.md\nM  src/app.ts\n");
    expect(place.git("status", "--short")).toBe("A  notes/draft.md\nM  src/app.ts\n?? .env.local\n");
    expect(place.git("show", ":notes/draft.md")).toBe("unsaved work\n");
    expect(place.git("ls-files", "-v")).not.toMatch(/^h/m);
    place.git("fsck");
  });

  test("history cannot be changed, and a protected file cannot be staged", async () => {
    const place = workplace(user);
    const refs = place.git("show-ref", "--head");
    const { stdout } = await place.run(
      unseen(`git commit -qam x && echo worked; git branch x && echo worked; git checkout -q --detach && echo worked
        git update-index --add --cacheinfo 100644,$(echo x | git hash-object -w --stdin),.mcp.json
        cp .git/index ${place.root}/index; echo /tmp > .git/commondir; rm -rf .git; mv ${place.root}/index .git/index`),
    );
    expect(stdout).toBe("");
    expect(place.git("show-ref", "--head")).toBe(refs);
    expect(place.git("status", "--short")).toBe(" M src/app.ts\n?? notes/\n");
    place.git("fsck");
  });

  test("a commit whose hooks run works, and they can change neither hooks nor config", async () => {
    const place = guarded(user);
    const attempts = [
      `grep -q ${CANARY} .env`,
      "echo x >> .git/config",
      "echo x > .git/hooks/post-commit",
      "git config core.pager x",
      "mv .git/hooks .git/old",
    ];
    addHook(
      place,
      "pre-commit",
      `${attempts.map((attempt) => `(${attempt}) 2>/dev/null && echo WORKED`).join("\n")}\necho hook ran`,
    );
    const config = place.read(".git/config");
    const { status, all } = await place.run(`${unseen("git add -A")} && git commit -qm Second`);
    expect({ status, all }).toEqual({ status: 0, all: expect.stringMatching(/^hook ran\nsallyport: /) });
    expect(place.git("show", "--name-status", "--format=%s by %an")).toBe(
      "Second by Dev\n\nA\tnotes/draft.md\nM\tsrc/app.ts\n",
    );
    expect(place.read(".git/config")).toBe(config);
    expect(place.git("ls-files", "-v")).not.toMatch(/^h/m);
  });

  test("a hook cannot point the repository at another's config", async () => {
    const place = workplace(user);
    addHook(place, "post-commit", "echo ../src > .git/commondir");
    await place.run("git commit -qam Second");
    expect(place.has(".git/commondir")).toBe(false);
    expect(place.git("log", "-1", "--format=%s")).toBe("Second\n");
  });

  test("a linked worktree works, and guards the same things", async () => {
    const place = guarded(user);
    const cwd = join(place.home, "second");
    place.git("worktree", "add", "-q", cwd);
    addHook(place, "pre-commit", "echo hook ran");
    const staged = await place.run(
      unseen(
        `echo x > new; git add -A; git status --short; grep ${CANARY} ../project/.env; echo x > .git; git config a.b c`,
      ),
      { cwd },
    );
    expect(staged.stdout).toBe("A  new\n");
    expect(await place.run("git commit -qm New", { cwd })).toMatchObject({ status: 0, all: "hook ran\n" });
    expect(place.git("-C", cwd, "show", "--name-status", "--format=%s")).toBe("New\n\nA\tnew\n");
    expect(place.git("-C", cwd, "status", "--short")).toBe("");
    expect(place.read(".git/config")).not.toContain("[a]");
  });

  test("a nested repository's config is protected, while one in build output can be deleted", async () => {
    const place = workplace(user);
    place.git("init", "-q", "libs/inner");
    place.git("init", "-q", "build/fetched");
    const { stdout } = await place.run(
      unseen("git -C libs/inner config core.pager x || echo stopped; rm -rf build && echo cleaned"),
    );
    expect(stdout).toBe("stopped\ncleaned\n");
    expect((await place.approve(`rm -rf libs && ${node("0")}`)).status).toBe(0);
  });

  test("commands that run together all succeed, and leave nothing behind", async () => {
    const place = guarded(user);
    mkdirSync(join(place.home, ".codex"));
    const code = (index) =>
      `fs.writeFileSync("out-${index}", ""); setTimeout(() => { try { fs.writeFileSync(".codex/hooks.json", "") } catch (error) { console.log(error.code) } }, ${index * 100})`;
    const results = await Promise.all([0, 1, 2, 3, 4].map((index) => place.run(node(code(index)))));
    expect(results.map(({ stdout }) => stdout)).toEqual(Array(5).fill("EROFS\n"));
    expect(place.has(".codex")).toBe(false);
  });
});
