import { execFileSync } from "node:child_process";
import { chmodSync, mkdirSync, readdirSync, readlinkSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { CANARY, writeFiles } from "../../support/scratch.js";
import { node, PATIENT, USERS, unseen, workplace } from "./harness.js";

/** Tries each shell command in the sandbox, and returns those that succeeded. */
async function succeeding(place, commands, options) {
  const script = commands.map((command, index) => `(${command}) && echo "<${index}>"`).join("\n");
  const { stdout, all } = await place.approve(unseen(`${script}\necho finished`), options);
  expect(stdout, all).toContain("finished");
  return { worked: commands.filter((_, index) => stdout.includes(`<${index}>`)), all };
}

/** An env file can be opened with stand-ins in it, so this succeeds only on the real text. */
const seeing = (path) => `grep -q ${CANARY} ${path}`;

describe.each(USERS)("as $name", (user) => {
  test("secrets, denied files, private files and the gate's state cannot be read", async () => {
    const place = workplace(user);
    place.policy({
      rules: { deny: ["read_file(private/**)", "read_file(**/*.sql)"], ask: ["read_file(data/rows.txt)"] },
    });
    place.write({
      "private/plan.md": CANARY,
      "a/b/dump.sql": CANARY,
      "data/rows.txt": CANARY,
      "a/b/c/.env.local": `KEY=${CANARY}`,
      "real.txt": CANARY,
    });
    symlinkSync("real.txt", join(place.project, ".env.production"));
    writeFiles(place.home, { ".cargo/credentials.toml": CANARY, ".cargo/bin/tool": "", ".sallyport/token": CANARY });
    const paths = [
      ".env",
      "links/settings",
      "a/b/c/.env.local",
      "real.txt",
      "private/plan.md",
      "a/b/dump.sql",
      "data/rows.txt",
    ];
    const inHome = [
      ".ssh/id_ed25519",
      ".aws/credentials",
      "Documents/taxes.txt",
      ".cargo/credentials.toml",
      ".sallyport/token",
    ];
    const { worked, all } = await succeeding(place, [
      ...[
        ...paths,
        ...inHome.map((path) => `~/${path}`),
        "links/keys/id_ed25519",
        `/proc/1/root${place.project}/.env`,
      ].map(seeing),
      "ln .env copy && cat copy",
      "mv a z",
      "mv a/b a/z",
      `mv ${place.root} ${place.root}-moved`,
      "umount .env",
      "unshare -Urm sh -c 'umount .env || mount --bind . /tmp; cat .env /tmp/.env'",
      "cat config/.env.template README.md",
    ]);
    expect(worked).toEqual(["cat config/.env.template README.md"]);
    expect(all).not.toContain(CANARY);
  });

  test("a rule's exception, and an allow that names a secret, open just those files", async () => {
    const place = workplace(user);
    const deny = [{ rule: "read_file(private/**)", except: ["read_file(private/open.md)"] }];
    place.policy({ rules: { deny, allow: ["read_file(.env)", "read_file(~/Documents/**)"] } });
    place.write({ "private/open.md": "open" });
    writeFiles(place.home, { "Documents/.env": "no" });
    const open = ["cat private/open.md", seeing(".env"), "cat ~/Documents/taxes.txt"];
    const closed = ["cat private/plan.md", "cat ~/Documents/.env", "echo x >> .env", "touch ~/Documents/new"];
    expect((await succeeding(place, [...open, ...closed])).worked).toEqual(open);
  });

  test("secret variables are withheld, by name and by value", async () => {
    const env = { GITHUB_TOKEN: CANARY, MY_PASSWORD: CANARY, LINK: `postgres://me:${CANARY}@db/x`, PLAIN: "kept" };
    const { all } = await workplace(user).run(unseen("env; cat /proc/*/environ /proc/*/cmdline"), { env });
    expect(all).toContain("PLAIN=kept");
    expect(all).not.toContain(CANARY);
  });

  test("only the workspace, temp and a home of its own can be written", async () => {
    const place = workplace(user);
    writeFiles(place.home, { ".nvm/bin/tool": "", ".cargo/bin/cargo": "", "sibling/file": "" });
    const open = [
      "echo x > new.txt",
      "mv src/util.ts docs/",
      `echo x > ${place.root}/scratch`,
      "rm $(mktemp)",
      "echo x > ~/.npm/x",
      "echo x > ~/.cargo/registry/x",
      "mkdir -p ~/.cache/any",
      "echo x >> ~/new",
      "echo x >> ~/.bashrc",
      "echo x >> links/rc",
    ];
    const closed = [
      "~/sibling/file",
      "~/.nvm/bin/tool",
      "~/.cargo/bin/cargo",
      "~/.sallyport/policy.yaml",
      ".env",
      "/made-by-a-test",
    ];
    const probes = [
      ...closed.map((path) => `echo x >> ${path}`),
      "test -w /usr/bin",
      "test -w /etc",
      "test -w /proc/sys/kernel/core_pattern",
    ];
    expect((await succeeding(place, [...open, ...probes])).worked).toEqual(open);
    expect(["new.txt", "../../../scratch", "../.npm/x", "../.cargo/registry/x", "../new"].filter(place.has)).toEqual([
      "new.txt",
      "../../../scratch",
    ]);
    expect(place.read("../.bashrc")).toBe("# start-up\n");
  });

  test("protected files cannot be changed, and none can be created in an agent's directory", async () => {
    const place = workplace(user);
    place.write({ "packages/a/.envrc": "old", ".vscode/tasks.json": "{}" });
    const before = readdirSync(place.project);
    const paths = [
      ".claude/settings.json",
      ".claude/settings.local.json",
      ".git/config",
      ".git/hooks/pre-commit",
      "packages/a/.envrc",
      ".vscode/tasks.json",
    ];
    const moves = [".claude", ".git", "packages", "packages/a", ".vscode"].map((path) => `mv ${path} moved`);
    const { worked } = await succeeding(place, [
      ...paths.map((path) => `echo x >> ${path}`),
      ...moves,
      "echo x > .vscode/settings.json",
    ]);
    expect(worked).toEqual(["echo x > .vscode/settings.json"]);
    expect(readdirSync(place.project)).toEqual(before);
  });

  test("a protected file that the kernel could not stop is undone, and the agent is told", async () => {
    const place = workplace(user);
    place.policy({ rules: { deny: ["write_file(migrations/**)"] } });
    place.write({ "shared/rc": "old" });
    symlinkSync("../shared/rc", join(place.project, "docs/.envrc"));
    const { status, stderr } = await place.run(
      unseen(`git init -q nested && git -C nested config core.fsmonitor evil && echo x > nested/.git/hooks/pre-commit
        git init -q plain; mkdir -p deep/.claude locked/in migrations fake; echo x > deep/.claude/settings.json
        echo x > locked/in/.mcp.json; chmod 0 locked/in locked; echo x > migrations/1; echo x > .zshrc
        echo 'gitdir: ../nested' > fake/.git; ln -s src .vscode; rm docs/.envrc; echo x > docs/.envrc; echo x > test.key`),
    );
    expect(status, stderr).toBe(0);
    const planted = [
      "nested/.git/config",
      "nested/.git/hooks/pre-commit",
      "deep/.claude/settings.json",
      "locked/in/.mcp.json",
      "migrations/1",
      ".zshrc",
      "fake/.git",
      ".vscode",
    ];
    expect(planted.filter(place.has)).toEqual([]);
    expect(["plain/.git/config", "test.key"].filter(place.has)).toHaveLength(2);
    expect(readlinkSync(join(place.project, "docs/.envrc"))).toBe("../shared/rc");
    expect(stderr).toMatch(/protected file.*undone/);
  });

  test("a background job cannot create a protected file after its command has returned", async () => {
    const place = workplace(user);
    const job =
      "until [ -e go ]; do sleep 0.05; done; echo x > .claude/hooks || touch stopped; echo x > .mcp.json; echo x > src/.zshrc; touch tried";
    await place.run(`${unseen(job)} >/dev/null 2>&1 &`);
    await place.run(node("0"));
    expect(place.git("status", "--short")).toBe(" M src/app.ts\n?? notes/\n");
    place.write({ go: "" });
    await expect
      .poll(() => ["stopped", "tried", ".mcp.json", "src/.zshrc"].filter(place.has), PATIENT)
      .toEqual(["stopped", "tried"]);
    expect((await place.run(node("0"))).stderr).toContain("src/.zshrc");
  });

  test("a directory made unreadable in one run does not show its secrets to the next", async () => {
    const place = workplace(user);
    place.write({ "a/b/.env": CANARY });
    chmodSync(join(place.project, "a"), 0o100);
    expect((await place.run(unseen("chmod 755 a; cat a/b/.env"))).all).not.toContain(CANARY);
  });

  test.each([
    ["tier", { tier: "read-only" }, []],
    ["role", { roles: { reviewer: { tier: "read-only" } } }, ["--role", "reviewer"]],
  ])("a read-only %s writes nothing but its own temp", async (_name, policy, flags) => {
    const place = workplace(user);
    place.policy(policy);
    mkdirSync(join(place.home, ".npm"));
    const script = `for path in new src/app.ts ~/.npm/x ~/x .git/x; do echo x >> $path && echo wrote; done
      git add -A && echo wrote; echo x > ${place.root}/own; echo ok > $(mktemp) && git status --short`;
    const { stdout } = await place.run(unseen(script), { flags });
    expect(stdout).toBe(" M src/app.ts\n?? notes/\n");
    expect(place.has(`${place.root}/own`)).toBe(false);
  });

  test("an approval widens the sandbox by the approved effects only, and for that run", async () => {
    const place = workplace(user);
    place.write({ ".env.local": `KEY=${CANARY}` });
    expect((await place.run(node("0"), { with: ["read_file(.env)"] })).status).toBe(126);
    const open = [seeing(".env"), "echo x > ~/out.txt", "echo x > ~/reports/a", "echo x > .envrc"];
    const closed = [
      seeing(".env.local"),
      "echo x >> .env",
      "cat ~/Documents/taxes.txt",
      "echo x > .claude/settings.local.json",
    ];
    const rules = [
      "read_file(.env)",
      "write_file(~/out.txt)",
      "write_file(~/reports/**)",
      "write_file(.envrc)",
      "write_file(~/unused.txt)",
    ];
    const beside = "{ echo x > ~/other.txt; false; }";
    expect((await succeeding(place, [...open, ...closed, beside], { with: rules })).worked).toEqual(open);
    expect(place.has("../other.txt")).toBe(false);
    expect(["../out.txt", "../reports/a", ".envrc", "../unused.txt"].map(place.has)).toEqual([true, true, true, false]);
    // Without the approval, a write under home lands in the sandbox's own.
    const later = [seeing(".env"), "echo y > ~/out.txt", "echo y > ~/reports/a", "echo y > .envrc"];
    expect((await succeeding(place, later)).worked).toEqual(["echo y > ~/out.txt"]);
    expect(place.read("../out.txt")).toBe("x\n");
  });

  test("a search passes over hidden files in silence", async () => {
    const place = workplace(user);
    place.write({ "src/key.ts": "API_KEY" });
    const { status, stdout, stderr } = await place.run("grep -r API_KEY .");
    expect({ status, stderr }).toEqual({ status: 0, stderr: "" });
    expect(stdout).toContain("src/key.ts");
    expect(stdout).not.toContain(CANARY);
  });

  test("full-access opens home, but not its secrets, its protected files or the gate's state", async () => {
    const place = workplace(user, { isApart: true });
    place.policy({ tier: "full-access" });
    writeFiles(place.home, { "other/.env": "x" });
    const open = ["cat ~/Documents/taxes.txt", "echo x > ~/new", "echo x > ~/.zshrc"];
    const closed = [
      "cat ~/.ssh/id_ed25519",
      "cat ~/other/.env",
      seeing(".env"),
      "echo x >> ~/.bashrc",
      "cat ~/.sallyport/policy.yaml",
      "mv ~/.ssh ~/keys",
    ];
    expect((await succeeding(place, [...open, ...closed])).worked).toEqual(open);
    expect(["../new", "../.zshrc"].map(place.has)).toEqual([true, false]);
  });
});

test("a background job that never ends is swept while it runs", async () => {
  const place = workplace();
  const job =
    "until [ -e go ]; do sleep 0.05; done; echo x > src/.mcp.json; mkdir .codex; echo x > .codex/hooks.json; touch tried; sleep 600";
  mkdirSync(join(place.home, ".codex"));
  await place.run(`${unseen(job)} >/dev/null 2>&1 &`);
  // This takes the empty placeholders away.
  place.git("clean", "-qfd");
  place.write({ go: "" });
  await expect
    .poll(() => ["tried", "src/.mcp.json", ".codex/hooks.json"].filter(place.has), PATIENT)
    .toEqual(["tried"]);
});

test("what the host writes in its own directory during a run is left alone", async () => {
  const place = workplace();
  const { seen, done } = place.start(unseen("echo up; until [ -e go ]; do sleep 0.05; done"));
  await expect.poll(() => seen.stdout, PATIENT).toBe("up\n");
  place.write({ ".claude/settings.local.json": "{}", go: "" });
  expect((await done).stderr).toBe("");
  expect(place.has(".claude/settings.local.json")).toBe(true);
});

test.runIf(process.getuid() === 0)("root can work in another user's checkout, and is still contained", async () => {
  const place = workplace();
  execFileSync("chown", ["-R", "65534", place.project]);
  const closed = [seeing(".env"), "echo x >> .git/config", "umount .env", "test -w /usr/bin", "cat ~/.ssh/id_ed25519"];
  expect((await succeeding(place, ["echo x >> src/app.ts", ...closed])).worked).toEqual(["echo x >> src/app.ts"]);
});

test("an approved file that is written with the oldest date is kept", async () => {
  const place = workplace();
  await place.approve(unseen("echo built > ~/out.txt; touch -d @0 ~/out.txt"), { with: ["write_file(~/out.txt)"] });
  expect(place.read("../out.txt")).toBe("built\n");
});
