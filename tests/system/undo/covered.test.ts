// What an allowed call can destroy is saved first, or is out of its reach.
import { execFileSync, spawn, spawnSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { chmodSync, existsSync, mkdirSync, readdirSync, rmSync, statSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { describe, expect, onTestFinished, test } from "vitest";
import { connect } from "../../../src/store/driver.js";
import { hooked, PATIENT, USERS, unseen } from "../hooked.js";
import { filesIn, gitStateOf } from "./state.js";

const undo = (place, ...args) => place.sallyport(["undo", ...args, "--yes"]);
const isOutput = (path) => /^(?:dist|node_modules|heap)\b/.test(path);

function fill(directory, count) {
  mkdirSync(directory, { recursive: true });
  for (let index = 0; index < count; index++) writeFileSync(`${directory}/${index}`, String(index % 7));
}

const storeFiles = ({ stateDir }) =>
  execFileSync("find", [`${stateDir}/undo`, "-type", "f"], { encoding: "utf8" })
    .trim()
    .split("\n");

describe.each(USERS)("as $name", (user) => {
  async function project() {
    const place = await hooked(user);
    const scripts = { clean: "git clean -qfdx", test: "rm -rf .git src" };
    place.write({
      ".gitignore": `${place.read(".gitignore")}\n*.sqlite3\nuploads/\n`,
      "package.json": JSON.stringify({ scripts }),
      "dev.sqlite3": "rows",
      "uploads/photo.png": "pixels",
      "clips/a.mov": randomBytes(17 * 2 ** 20),
      "clips/b.mov": "short",
      "staged.txt": "only staged",
      mine: "for me",
    });
    chmodSync(join(place.project, "mine"), 0o600);
    place.git("add", "staged.txt", "package.json");
    place.write({ "staged.txt": "in the work tree" });
    return place;
  }
  const stateOf = (place) => [filesIn(place.project, isOutput), gitStateOf(place.project, place.env, user.ids)];

  test("each of these runs unasked, and is undone to the byte", async () => {
    const place = await project();
    const before = stateOf(place);
    const calls = [
      "rm dev.sqlite3",
      ": > dev.sqlite3",
      unseen("rm dev.sqlite3 mine"),
      "npm run clean",
      'for f in clips/*.mov; do mv "$f" archive; done',
      "npm test; git add -A",
      "git add staged.txt",
      unseen("git add -A"),
      "git stash -qu",
      "git commit -qam Work && git checkout -qb topic",
      "chmod 644 mine",
      unseen("echo x > notes/draft.md; chmod 000 notes/draft.md notes"),
      () => place.writeTool("notes/draft.md", "replaced"),
      () => place.writeTool("new/deep/file", "made"),
    ];
    for (const call of calls) {
      const { decision } = await (typeof call === "string" ? place.bash(call) : call());
      expect(decision, String(call)).toBe("allow");
      expect(stateOf(place), String(call)).not.toEqual(before);
      const { status, all } = await undo(place);
      expect([status, stateOf(place)], `${call}\n${all}`).toEqual([0, before]);
    }
  }, 400_000);

  test("a file is not taken for a part of a database because of its name", async () => {
    const place = await hooked(user);
    place.write({ "mount-shm": "a script" });
    await place.bash("touch mount");
    expect((await undo(place)).status).toBe(0);
    expect([existsSync(join(place.project, "mount")), place.read("mount-shm")]).toEqual([false, "a script"]);
  });

  test("a file that has become a named pipe comes back", async () => {
    const place = await hooked(user);
    place.write({ block: "x".repeat(512) });
    await place.bash(unseen("rm block; mkfifo block"));
    expect((await undo(place)).status).toBe(0);
    expect(place.read("block")).toHaveLength(512);
  }, 30_000);

  test("a file tool's point leaves the user's next edit alone", async () => {
    const place = await hooked(user);
    await place.writeTool("notes/draft.md", "replaced");
    place.write({ "notes/draft.md": "mine" });
    expect([(await undo(place)).status, place.read("notes/draft.md")]).toEqual([1, "mine"]);
  });

  test("an approved delete of the whole repository is undone", async () => {
    const place = await project();
    place.git("stash", "-q", "--keep-index");
    const before = stateOf(place);
    for (const command of ["rm -rf .git src", "find .git/objects -type f -delete", "git stash clear"]) {
      expect(await place.bash(command, { approve: true })).toMatchObject({ decision: "ask", status: 0 });
      const { status, all } = await undo(place);
      expect([status, stateOf(place)], `${command}\n${all}`).toEqual([0, before]);
    }
  });

  test("25,000 new files crowd nothing out, and a heap past the limit is read-only", async () => {
    const place = await hooked(user);
    fill(join(place.project, "heap/a"), 25_000);
    for (const command of ["rm notes/draft.md", unseen("rm notes/draft.md heap/a/1")]) {
      await place.bash(command);
      await undo(place);
      expect([place.has("notes/draft.md"), place.has("heap/a/1")]).toEqual([true, true]);
    }
    fill(join(place.project, "heap/b"), 26_000);
    const { all, context } = await place.bash(unseen("rm notes/draft.md heap/b/1"));
    expect(all + context).toMatch(
      /changing heap\/b, which is read-only since undo cannot save it.*write_file\(heap\/b\/\*\*\)/,
    );
    await undo(place);
    expect([place.has("notes/draft.md"), place.has("heap/b/1")]).toEqual([true, true]);
  }, 400_000);

  test("a file that is too large is read-only in the sandbox, and asks outside it", async () => {
    const place = await hooked(user);
    const file = join(place.project, "disk.img");
    writeFileSync(file, "");
    truncateSync(file, 2 ** 30 + 1);
    for (const command of ["rm disk.img", ": > disk.img", "mv README.md disk.img"])
      expect(await place.bash(command)).toMatchObject({
        decision: "ask",
        reason: expect.stringContaining("too large"),
      });
    const { decision, all, context } = await place.bash(unseen("rm disk.img; : > disk.img; mv disk.img other; true"));
    expect([decision, statSync(file).size]).toEqual(["allow", 2 ** 30 + 1]);
    expect(all + context).toContain("--with 'write_file(disk.img)'");

    const asking = `sallyport run --with 'write_file(disk.img)' -- 'python3 -c "open(\\"disk.img\\", \\"w\\")"'`;
    expect(await place.bash(asking, { approve: true })).toMatchObject({ decision: "ask", status: 0 });
    expect(await undo(place)).toMatchObject({
      status: 1,
      stdout: expect.stringContaining("disk.img was not restored"),
    });
  });

  test.runIf(process.getuid() === 0)("on a full disk nothing unsaved is destroyed", async () => {
    const place = await hooked(user);
    const disk = join(place.stateDir, "undo");
    mkdirSync(disk, { recursive: true });
    execFileSync("mount", ["-t", "tmpfs", "-o", "size=4m", "none", disk]);
    onTestFinished(() => execFileSync("umount", ["-l", disk]));
    place.write({ "video.mov": randomBytes(8 * 2 ** 20) });
    expect(await place.bash("rm video.mov")).toMatchObject({
      decision: "ask",
      reason: expect.stringContaining("disk is full"),
    });
    await place.bash(unseen("rm video.mov notes/draft.md"));
    await undo(place);
    expect([place.has("video.mov"), place.has("notes/draft.md")]).toEqual([true, true]);

    spawnSync("dd", ["if=/dev/zero", `of=${disk}/filler`, "bs=4k"]);
    place.write({ "notes/new.md": "never saved" });
    const { all, context } = await place.bash(unseen("rm notes/new.md"));
    expect(all + context).toContain("the disk is full");
    expect((await place.bash("rm notes/new.md")).decision).toBe("ask");
    expect((await place.writeTool("notes/new.md", "x")).decision).toBe("ask");
    expect(place.read("notes/new.md")).toBe("never saved");
  });

  test.each([
    ["every file is overwritten", (files) => files.forEach((file) => void writeFileSync(file, "junk"))],
    [
      "the saved contents are emptied",
      (files) => files.filter((file) => file.includes("/contents/")).forEach((file) => void truncateSync(file)),
    ],
    [
      "one saved file is deleted",
      (files) => rmSync(execFileSync("grep", ["-lx", "unsaved work", ...files], { encoding: "utf8" }).trim()),
    ],
  ])("where %s, the store mends itself before code runs, and doctor says so", async (_damage, damage) => {
    const place = await hooked(user);
    await place.bash(unseen("touch made"));
    damage(storeFiles(place));
    const before = stateOf(place);
    await place.bash(unseen("rm -r notes src"));
    expect([(await undo(place)).status, stateOf(place)]).toEqual([0, before]);
    expect((await place.sallyport(["doctor"])).stdout).toContain("The undo store was damaged, and mended itself");
  });

  test("a point that is damaged is named, and no older one is taken in its place", async () => {
    const place = await hooked(user);
    await place.bash("rm README.md");
    await place.bash("rm notes/draft.md");
    const [store] = readdirSync(`${place.stateDir}/undo`).filter((name) => name.endsWith(".2"));
    writeFileSync(`${place.stateDir}/undo/${store}/points/2`, "{");
    expect(await undo(place)).toMatchObject({ status: 1, stdout: expect.stringContaining("damaged") });
    expect(place.has("README.md")).toBe(false);
  });

  describe.each(["wal", "delete"])("a SQLite database in %s mode", (mode) => {
    const SCHEMA = `PRAGMA journal_mode=${mode}; CREATE TABLE t(n, pad); WITH RECURSIVE c(i) AS (SELECT 1 UNION ALL SELECT i+1 FROM c LIMIT 3000) INSERT INTO t SELECT 0, randomblob(1000) FROM c;`;
    const open = `import sqlite3,sys; db=sqlite3.connect("dev.sqlite3", timeout=60, isolation_level=None)`;
    async function serve(place, loop) {
      await place.byHand(`python3 -c '${open}; db.executescript("${SCHEMA}")'`);
      const server = spawn(
        "python3",
        ["-uc", `${open}\nprint(db.execute("SELECT count(*) FROM t").fetchone()[0])\n${loop}`],
        { cwd: place.project, ...user.ids },
      );
      onTestFinished(() => server.kill("SIGKILL"));
      const lines = [];
      createInterface(server.stdout).on("line", (line) => lines.push(line));
      await expect.poll(() => lines.length, PATIENT).toBe(1);
      return { server, lines };
    }

    test("that is being written comes back consistent", async () => {
      const place = await hooked(user);
      const { server } = await serve(
        place,
        `import time\nwhile True: db.execute("UPDATE t SET n = n + 1"); time.sleep(.005)`,
      );
      await place.bash(unseen("rm dev.sqlite3*"));
      server.kill("SIGKILL");
      expect(await undo(place)).toMatchObject({ status: 0 });
      const database = connect(join(place.project, "dev.sqlite3"));
      const answers = ["PRAGMA integrity_check", "SELECT count(*) AS rows, count(DISTINCT n) AS states FROM t"].map(
        (text) => ({ ...database.prepare(text).all()[0] }),
      );
      database.close();
      expect(answers).toEqual([{ integrity_check: "ok" }, { rows: 3000, states: 1 }]);
    });

    test("that a server holds open gets its rows back under that server", async () => {
      const place = await hooked(user);
      const { server, lines } = await serve(
        place,
        `for _ in sys.stdin: print(db.execute("SELECT count(*) FROM t").fetchone()[0])`,
      );
      await place.bash(`python3 -c '${open}; db.execute("DELETE FROM t")'`);
      server.stdin.write("\n");
      await expect.poll(() => lines.at(-1), PATIENT).toBe("0");
      expect(await undo(place)).toMatchObject({ status: 0 });
      server.stdin.write("\n");
      await expect.poll(() => lines.at(-1), PATIENT).toBe("3000");
    });
  });
});
