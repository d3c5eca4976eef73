import { execFileSync } from "node:child_process";
import { chmodSync, linkSync, readFileSync, readlinkSync, rmSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { BIN, CANARY } from "../../support/scratch.js";
import { hooked } from "../hooked.js";
import { PATIENT, USERS, unseen, workplace } from "../sandbox/harness.js";
import { filesIn, gitStateOf } from "./state.js";

const WORK = {
  "src/app.ts": "export const app = 2;\n",
  "notes/draft.md": "unsaved work\n",
  "README.md": "# Project\n",
};

const workIn = (place) =>
  Object.fromEntries(Object.keys(WORK).map((path) => [path, place.has(path) && place.read(path)]));
const undo = (place, ...args) => place.sallyport(["undo", ...args, "--yes"]);
const digestOfGit = (place) =>
  execFileSync("sh", ["-c", "find .git -type f | sort | xargs cat | cksum"], { cwd: place.project, encoding: "utf8" });

describe.each(USERS)("as $name", (user) => {
  test.each([
    ["contained code", unseen("rm -r notes README.md; echo lost > src/app.ts")],
    ["an approved discard", "git reset -q --hard && git clean -qfd"],
    ["an allowed delete", "rm notes/draft.md"],
    ["an allowed overwrite", "echo lost > src/app.ts"],
  ])("undoes %s", async (_kind, command) => {
    const place = workplace(user);
    await place.approve(command);
    expect(workIn(place)).not.toEqual(WORK);
    expect((await undo(place)).status).toBe(0);
    expect(workIn(place)).toEqual(WORK);
  });
});

test("where a command left git alone, so do its point and its undo", async () => {
  const place = workplace();
  place.git("add", "notes");
  const before = digestOfGit(place);
  await place.run(unseen("rm -r notes"));
  await undo(place);
  expect(workIn(place)).toEqual(WORK);
  expect(digestOfGit(place)).toBe(before);
});

test("it shows what it would restore, and changes nothing without a yes", async () => {
  const place = workplace();
  await place.run(unseen("rm notes/draft.md; echo x > src/app.ts; echo x > $'made\\e[2J'"));
  const { status, stdout } = await place.sallyport(["undo"], { input: "y\n" });
  expect(stdout).toMatch(/restore notes\/draft.md\n {2}revert {2}src\/app.ts\n {2}remove {2}made\\u\{1b\}/);
  expect({ status, restored: place.has("notes/draft.md") }).toEqual({ status: 1, restored: false });

  const asking = place.launch(["script", "-qec", `node ${BIN} undo`, "/dev/null"], { keepsInput: true });
  await expect.poll(() => asking.seen.stdout, PATIENT).toContain("[y/N]");
  asking.child.stdin.write("y\n");
  await asking.done;
  expect(workIn(place)).toEqual(WORK);
});

test("it takes back the command, leaves later edits and files alone, and can itself be undone", async () => {
  const place = workplace();
  await place.run(unseen("rm -r notes; mkdir out; echo x > out/made"));
  place.write({ later: "mine", "README.md": "edited later" });
  expect((await undo(place)).status).toBe(0);
  expect([place.has("out"), place.read("later"), workIn(place)]).toEqual([
    false,
    "mine",
    { ...WORK, "README.md": "edited later" },
  ]);
  await undo(place);
  expect([place.has("notes"), place.read("out/made"), place.read("README.md")]).toEqual([false, "x\n", "edited later"]);
});

test("where the user changed the same file, it says so, exits 1 and keeps a way back to each", async () => {
  const place = workplace();
  await place.run(unseen("echo older > older"));
  await place.run(unseen("echo theirs > src/app.ts"));
  place.write({ "src/app.ts": "mine" });
  const { status, stdout } = await undo(place);
  const [, copy] = /src\/app.ts was not restored: it has been changed since. Its earlier version is in (.+)/.exec(
    stdout,
  );
  expect([status, place.read("src/app.ts"), readFileSync(copy, "utf8"), place.has("older")]).toEqual([
    1,
    "mine",
    WORK["src/app.ts"],
    true,
  ]);

  const [, advice] = /run sallyport undo (.+--force)/.exec(stdout);
  expect((await undo(place, ...advice.split(" "))).status).toBe(0);
  expect(workIn(place)).toEqual(WORK);
  await undo(place);
  expect(place.read("src/app.ts")).toBe("mine");
});

test("it lists the commands that changed something, names one that it passes over, and takes back older ones", async () => {
  const place = workplace();
  for (const script of ["echo 3 > src/app.ts; rm README.md", "echo 4 > src/app.ts; rm -r notes", "true", "true"])
    await place.run(unseen(script));
  const listed = (await place.sallyport(["undo", "--list"])).stdout.trim().split("\n");
  expect(listed).toEqual([expect.stringContaining("echo 4"), expect.stringContaining("echo 3")]);
  expect((await place.sallyport(["undo"])).stdout).toMatch(
    /^Passing over .*true.*changed nothing.*\nGoing back to .*echo 4/,
  );

  expect((await undo(place, "2")).stdout).toContain("src/app.ts (a later command changed it too)");
  expect(workIn(place)).toEqual({ ...WORK, "notes/draft.md": false });
  await undo(place);
  await undo(place, "4", "--since");
  expect(workIn(place)).toEqual(WORK);
  expect((await undo(place, "99")).status).toBe(2);
});

test("blanking a call's ledger entry blanks its point too, which still restores", async () => {
  const place = workplace();
  await place.run("rm notes/draft.md # hunter2");
  await place.sallyport(["log", "blank", "1"]);
  const { stdout } = await undo(place);
  expect([stdout.includes("hunter2"), workIn(place)]).toEqual([false, WORK]);
});

test("blanking a call that was undone leaves its text nowhere", async () => {
  const place = workplace();
  await place.run("rm notes/draft.md # hunter2");
  await undo(place);
  await place.sallyport(["log", "blank", "1"]);
  const shown = await Promise.all([place.sallyport(["log", "--json"]), place.sallyport(["undo", "--list"])]);
  expect(shown.map(({ stdout }) => stdout).join("")).toMatch(/^(?!.*hunter2).*"kind":"undo"/s);
  expect((await place.sallyport(["log", "verify"])).status).toBe(0);
});

test("a write through one name of a file is undone under its other names too", async () => {
  const place = workplace();
  linkSync(join(place.project, "notes/draft.md"), join(place.project, "twin"));
  await place.run(": > twin");
  await undo(place);
  expect([place.read("twin"), workIn(place)]).toEqual(["unsaved work\n", WORK]);
});

test("a link that an edit in place replaces comes back", async () => {
  const place = workplace();
  symlinkSync("README.md", join(place.project, "latest"));
  await place.run("sed -i s/P/p/ latest");
  await undo(place);
  expect(readlinkSync(join(place.project, "latest"))).toBe("README.md");
});

test("it can be narrowed to paths", async () => {
  const place = workplace();
  await place.run(unseen("rm -r notes README.md"));
  await place.run(unseen("echo x > src/app.ts"));
  expect((await undo(place, "notes")).status).toBe(0);
  expect(workIn(place)).toEqual({ ...WORK, "README.md": false, "src/app.ts": "x\n" });
});

test("it takes back one agent's session, and leaves another's files alone", async () => {
  const place = await hooked();
  const before = filesIn(place.project);
  await place.bash("mkdir -p made/deep && echo 1 > made/deep/file", { session: "alpha" });
  await place.writeTool("src/app.ts", "first", { session: "alpha" });
  const slow = await place.startBash(unseen("rm -r notes; echo up; until [ -e other ]; do sleep 0.05; done"), {
    session: "alpha",
  });
  await expect.poll(() => slow.seen.stdout, PATIENT).toContain("up");
  await place.bash(unseen("echo coded > coded"), { session: "beta" });
  await place.writeTool("other", "written", { session: "beta" });
  await slow.done;
  await place.bash("echo second >> src/app.ts", { session: "alpha" });
  expect((await undo(place, "--session", "alp")).status).toBe(0);
  expect(filesIn(place.project)).toEqual({ ...before, coded: expect.anything(), other: expect.anything() });
});

test("it stops at a command whose loss it cannot mend, and goes on to no older one", async () => {
  const place = workplace();
  place.write({ "node_modules/x/index.js": "x" });
  await place.run(unseen("rm -r notes"));
  await place.run("rm -r node_modules");
  expect(await undo(place)).toMatchObject({ status: 1, stdout: expect.stringContaining("rebuild node_modules") });
  await place.approve("rm .env");
  expect(await undo(place)).toMatchObject({ status: 1, stdout: expect.stringContaining(".env was not restored") });
  expect(place.has("notes")).toBe(false);
});

test("what a background job deletes comes back, and the user's edits meanwhile stay", async () => {
  const place = workplace();
  await place.run(unseen("(until [ -e go ]; do sleep 0.05; done; rm -r notes) >/dev/null 2>&1 &"));
  place.write({ "README.md": "mine", go: "" });
  await expect.poll(() => place.has("notes"), PATIENT).toBe(false);
  await expect.poll(async () => (await place.sallyport(["undo"])).stdout, PATIENT).toContain("restore notes/draft.md");
  await undo(place);
  expect(workIn(place)).toEqual({ ...WORK, "README.md": "mine" });
});

test("a write through a memory map is undone, though the kernel reports none", async () => {
  const place = workplace();
  await place.run(unseen("true"));
  await place.run(
    `python3 -c 'import mmap,time; f=open("notes/draft.md","r+b"); mmap.mmap(f.fileno(),0)[:4]=b"lost"; time.sleep(.05)'`,
  );
  expect(place.read("notes/draft.md")).toMatch(/^lost/);
  await undo(place);
  expect(workIn(place)).toEqual(WORK);
});

test("what the user commits while code runs is theirs, and stays", async () => {
  const place = workplace();
  const running = place.start(unseen("rm -r notes; echo up; until [ -e go ]; do sleep 0.05; done; rm go"));
  await expect.poll(() => running.seen.stdout, PATIENT).toContain("up");
  place.write({ "README.md": "mine" });
  place.git("commit", "-qm", "Mine", "README.md");
  const state = gitStateOf(place.project, place.env);
  place.write({ go: "" });
  await running.done;
  expect((await undo(place)).status).toBe(0);
  expect([workIn(place), gitStateOf(place.project, place.env)]).toEqual([{ ...WORK, "README.md": "mine" }, state]);
});

test("a branch that the user has built on since stays, with HEAD on it", async () => {
  const place = workplace();
  await place.run("git checkout -qb topic");
  place.git("commit", "-qam", "Mine");
  const state = gitStateOf(place.project, place.env);
  expect(await undo(place)).toMatchObject({
    status: 1,
    stdout: expect.stringContaining("the branch topic was not restored"),
  });
  expect(gitStateOf(place.project, place.env)).toBe(state);
});

test("bytes, modes, links and odd names come back exactly, and no filter runs", async () => {
  const place = workplace();
  const odd = 'a dir/-"ü" \n*.txt';
  place.write({
    ".gitattributes": "* text=auto filter=x\n",
    "crlf.txt": "a\r\nb\r\n",
    "run.sh": "",
    [odd]: "odd",
    file: "file",
  });
  place.git("config", "--global", "filter.x.clean", `touch ${place.root}/filtered; cat`);
  chmodSync(join(place.project, "run.sh"), 0o755);
  symlinkSync("nowhere", join(place.project, "link"));
  await place.run(unseen("rm -r crlf.txt run.sh link 'a dir' file notes; mkdir file; touch file/x; ln -s docs notes"));
  await undo(place);
  expect([place.read("crlf.txt"), place.read(odd), place.read("file"), workIn(place)]).toEqual([
    "a\r\nb\r\n",
    "odd",
    "file",
    WORK,
  ]);
  expect([statSync(join(place.project, "run.sh")).mode & 0o100, readlinkSync(join(place.project, "link"))]).toEqual([
    0o100,
    "nowhere",
  ]);
  expect(["docs/draft.md", `${place.root}/filtered`].filter(place.has)).toEqual([]);
});

test("secrets, dependencies and build output are left out, and left alone", async () => {
  const place = workplace();
  place.write({ ".env.local": CANARY, "dist/big.js": CANARY, "node_modules/x/index.js": CANARY });
  await place.run(unseen("rm -r notes"));
  await undo(place);
  expect([".env.local", "dist/big.js", "node_modules/x/index.js", "notes"].every(place.has)).toBe(true);
  const stored = execFileSync("sh", ["-c", "cat undo/*/contents/*"], { cwd: place.stateDir, encoding: "latin1" });
  expect(stored).toContain("unsaved work");
  expect(stored).not.toContain(CANARY);
});

test("it works in a plain directory, a nested repository and a linked worktree, each by itself", async () => {
  const place = workplace();
  const second = join(place.home, "second");
  place.git("worktree", "add", "-q", second);
  place.git("init", "-q", "inner");
  place.write({ "inner/work": "inner", "../second/work": "second", "../plain/work": "plain" });
  await place.run(unseen("rm inner/work"));
  for (const cwd of [second, join(place.home, "plain")]) {
    await place.run(unseen("rm work"), { cwd });
    await place.sallyport(["undo", "--yes"], { cwd });
    expect([place.has(join(cwd, "work")), place.has("inner/work")]).toEqual([true, false]);
  }
  await undo(place);
  expect(place.read("inner/work")).toBe("inner");
});

test("files come back even when the repository has gone, committed ones too", async () => {
  const place = workplace();
  place.write(Object.fromEntries(Array.from({ length: 300 }, (_, index) => [`many/${index}`, `file ${index}`])));
  place.git("add", "many");
  place.git("commit", "-qm", "Many");
  const before = filesIn(place.project);
  await place.run(unseen("rm -r notes src README.md many"));
  rmSync(join(place.project, ".git"), { recursive: true });
  expect((await undo(place)).status).toBe(0);
  expect(filesIn(place.project)).toEqual(before);
});
