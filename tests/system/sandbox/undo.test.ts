import { execFileSync } from "node:child_process";
import { chmodSync, readdirSync, readlinkSync, rmSync, statSync, symlinkSync, truncateSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { Keeper } from "../../../src/gate/keeper.js";
import { takeUndoPoint } from "../../../src/sandbox/ticket.js";
import { BIN, CANARY } from "../../support/scratch.js";
import { node, PATIENT, USERS, unseen, workplace } from "./harness.js";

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

test("neither a point nor an undo touches the user's index, stash or refs", async () => {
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

test("it removes what the command made, keeps what was made later, and can itself be undone", async () => {
  const place = workplace();
  await place.run(unseen("rm -r notes; mkdir out; echo x > out/made"));
  await new Promise((resolve) => setTimeout(resolve, 50));
  place.write({ later: "mine", "README.md": "edited later" });
  await undo(place);
  expect([place.has("out"), place.read("later"), workIn(place)]).toEqual([false, "mine", WORK]);
  await undo(place);
  expect([place.has("notes"), place.read("out/made"), place.read("README.md")]).toEqual([false, "x\n", "edited later"]);
});

test("it passes over commands that changed nothing, lists points, and goes back to an older one", async () => {
  const place = workplace();
  for (const script of ["echo 3 > src/app.ts", "echo 4 > src/app.ts", "true", "true"]) await place.run(unseen(script));
  const listed = (await place.sallyport(["undo", "--list"])).stdout.trim().split("\n");
  expect(listed).toEqual([
    expect.stringContaining("true"),
    expect.stringContaining("echo 4"),
    expect.stringContaining("echo 3"),
  ]);
  await undo(place);
  expect(place.read("src/app.ts")).toBe("3\n");
  await undo(place, "3");
  expect(workIn(place)).toEqual(WORK);
  expect((await undo(place, "99")).status).toBe(2);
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

test("secrets, ignored files and very large files are left out, and left alone", async () => {
  const place = workplace();
  place.write({ ".env.local": CANARY, "dist/big.js": CANARY, "video.bin": CANARY });
  truncateSync(join(place.project, "video.bin"), 64 * 2 ** 20);
  await place.run(unseen("rm -r notes .gitignore; touch video.bin"));
  await undo(place);
  expect([".env.local", "dist/big.js", "video.bin", "notes", ".gitignore"].every(place.has)).toBe(true);
  const stored = (before) =>
    execFileSync("sh", ["-c", `${before} git --git-dir undo/* cat-file --batch-all-objects --batch`], {
      cwd: place.stateDir,
      encoding: "latin1",
    });
  expect(stored("")).toContain("unsaved work");
  expect(stored("")).not.toContain(`API_KEY=${CANARY}`);
  expect(stored("").split(CANARY).length).toBeLessThanOrEqual(2);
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

test("uncommitted work comes back even when the repository has gone", async () => {
  const place = workplace();
  await place.run(unseen("rm -r notes src README.md"));
  rmSync(join(place.project, ".git"), { recursive: true });
  expect((await undo(place)).stdout).toContain("keep    README.md");
  expect(workIn(place)).toEqual({ ...WORK, "README.md": false });
});

test("old points are pruned, and the rest still restore", async () => {
  const place = workplace();
  const keeper = await Keeper.open(place.stateDir);
  const caller = { agent: "test", session: "test", startDir: place.project, env: place.env };
  const { clearance } = await keeper.admit(
    await keeper.evaluate(caller, { tool: "Bash", input: { command: node("0") } }),
  );
  await keeper.close();
  for (let count = 1; count <= 55; count++) {
    place.write({ count: String(count) });
    await takeUndoPoint(clearance);
  }
  expect((await place.sallyport(["undo", "--list"])).stdout.trim().split("\n")).toHaveLength(50);
  await undo(place, "50");
  expect(place.read("count")).toBe("6");
});

test("a point with nothing new to hold rewrites the store's index only now and then", async () => {
  const place = workplace();
  await place.run(node("0"));
  const store = join(place.stateDir, "undo", readdirSync(join(place.stateDir, "undo"))[0]);
  async function rewritesIndex(touchedAt) {
    const before = statSync(join(store, "index")).mtimeMs;
    utimesSync(join(place.project, "README.md"), touchedAt, touchedAt);
    await place.run(node("0"));
    return statSync(join(store, "index")).mtimeMs !== before;
  }
  expect(await rewritesIndex(1)).toBe(false);
  utimesSync(join(store, "refreshed"), 0, 0);
  expect(await rewritesIndex(2)).toBe(true);
});
