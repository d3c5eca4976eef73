import { execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import {
  appendFileSync,
  existsSync,
  linkSync,
  readFileSync,
  rmSync,
  statSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { afterEach, expect, onTestFinished, test, vi } from "vitest";
import { locateSite } from "../../src/analysis/site.js";
import { History } from "../../src/undo/history.js";
import { beginPoint, endPoint } from "../../src/undo/saving/record.js";
import { Scanner } from "../../src/undo/saving/scanner.js";
import { collect } from "../../src/undo/store/collect.js";
import { makeScratch, writeFiles } from "../support/scratch.js";

const MIB = 2 ** 20;
const DAY_MS = 86_400_000;

afterEach(() => vi.useRealTimers());

function workspace(options) {
  const scratch = makeScratch();
  const site = locateSite(scratch.project, scratch.env, scratch.stateDir);
  const scanner = new Scanner(site, scratch.env, options);
  onTestFinished(() => {
    scanner.forget();
    scratch.remove();
  });
  const at = (path) => join(scratch.project, path);
  const listed = () => new History(site, scratch.env).commands().filter(({ hasChanges }) => hasChanges);
  return {
    ...scratch,
    at,
    scanner,
    store: scanner.store,
    write: (files) => writeFiles(scratch.project, files),
    listed: () => listed().map(({ command }) => command),
    storeBytes: () =>
      Number.parseInt(
        execFileSync("du", ["-sB1", scratch.project, scanner.store.directory], { encoding: "utf8" }).split("\n")[1],
        10,
      ),
    async command(name, work) {
      const { point } = await beginPoint(scanner, { id: name, command: name, session: "s", root: site.root });
      work();
      await endPoint(scanner, point);
    },
    async undo(name) {
      const history = new History(site, scratch.env);
      const commands = listed().filter(({ command }) => command === name);
      const kept = await history.undo(commands, {}, await history.plan(commands));
      history.close();
      return kept;
    },
  };
}

test("twenty commands that touch or append to a 10 MB file copy it once", async () => {
  const place = workspace();
  const original = randomBytes(10 * MIB);
  place.write({ blob: original });
  for (let count = 0; count < 20; count++)
    await place.command(`c${count}`, () =>
      count % 2 ? utimesSync(place.at("blob"), count, count) : appendFileSync(place.at("blob"), "row"),
    );
  expect(place.storeBytes()).toBeLessThan(12 * MIB);
  await place.undo("c0");
  expect(readFileSync(place.at("blob")).equals(original)).toBe(true);
});

test("committed content is not copied, and outlives a collection of git's that drops it", async () => {
  const place = workspace();
  const content = randomBytes(6 * MIB);
  place.write({ asset: content });
  place.git("add", "asset");
  await place.command("first", () => {});
  expect(place.storeBytes()).toBeLessThan(MIB);
  place.git("rm", "-q", "--cached", "asset");
  place.git("gc", "-q", "--prune=now");
  await place.command("rm", () => rmSync(place.at("asset")));
  await collect(place.store, { points: 1, bytes: 0 });
  expect(await place.undo("rm")).toEqual([]);
  expect(readFileSync(place.at("asset")).equals(content)).toBe(true);
});

test("past its bounds the store drops the oldest points and their contents, and the rest still restore", async () => {
  const place = workspace();
  const versions = Array.from({ length: 9 }, () => randomBytes(MIB));
  for (const [index, data] of versions.entries()) await place.command(`c${index}`, () => place.write({ blob: data }));
  await collect(place.store, { points: 100, bytes: 3.5 * MIB });
  expect(place.listed()).toEqual(["c8", "c7", "c6"]);
  expect(place.storeBytes()).toBeLessThan(5 * MIB);
  await collect(place.store, { points: 2, bytes: Infinity });
  expect(place.listed()).toEqual(["c8", "c7"]);
  await place.undo("c7");
  expect(readFileSync(place.at("blob")).equals(versions[6])).toBe(true);
});

test("a clock that jumps neither reorders nor erases points, and fourteen days of use do age them", async () => {
  const place = workspace();
  const start = Date.now();
  async function commandAt(days, name) {
    vi.useFakeTimers({ toFake: ["Date"], now: start + days * DAY_MS });
    await place.command(name, () => place.write({ file: name }));
  }
  for (const [days, name] of [
    [0, "now"],
    [400, "ahead"],
    [-400, "behind"],
    [0, "back"],
  ])
    await commandAt(days, name);
  expect(place.listed()).toEqual(["back", "behind", "ahead", "now"]);
  for (let day = 1; day <= 15; day++) await commandAt(day, `day ${day}`);
  expect(place.listed()).toHaveLength(15);
});

test("output that git ignores is left out, unless it is tracked or has stopped being ignored", async () => {
  const place = workspace({ watches: true });
  place.write({
    ".gitignore": "lib/\nout/\nbin/\n",
    "lib/a": "1",
    "out/b": "2",
    "bin/c": "3",
    "build/.gitignore": "*",
    "build/d": "4",
  });
  await place.command("first", () => {});
  place.git("add", "-f", "lib/a");
  place.write({ ".gitignore": "lib/\nbin/\n" });
  const paths = ["lib/a", "out/b", "bin/c", "build/d"];
  await place.command("rm", () => paths.forEach((path) => void rmSync(place.at(path))));
  await place.undo("rm");
  expect(paths.filter((path) => existsSync(place.at(path)))).toEqual(["lib/a", "out/b"]);
});

test("an ignored folder is not output merely for lying in one with such a name, or for holding one", async () => {
  const place = workspace();
  const paths = ["src/lib/uploads/a", "uploads/lib/b", "uploads/c.log", "lib/dev.sqlite3", "out/d", "e.log"];
  place.write({
    ".gitignore": "uploads/\n*.sqlite3\nout/*\n*.log\n",
    ...Object.fromEntries(paths.map((path) => [path, path])),
  });
  await place.command("rm", () => paths.forEach((path) => void rmSync(place.at(path))));
  await place.undo("rm");
  expect(paths.filter((path) => !existsSync(place.at(path)))).toEqual(["out/d", "e.log"]);
});

test("the small things near the top of an ignored tmp are saved, and its bulk is not", async () => {
  const place = workspace();
  const saved = ["tmp/notes.md", "tmp/try/seed.rb", "logs/findings.txt"];
  const crowd = Array.from({ length: 201 }, (_, index) => `tmp/crowd/${index}`);
  const bulk = ["tmp/cache/a", "tmp/try/deep/b", "tmp/server.pid", "logs/app.log", "tmp/large", ...crowd];
  place.write({
    ".gitignore": "tmp\nlogs/*\n",
    ...Object.fromEntries([...saved, ...bulk].map((path) => [path, path])),
    "tmp/large": "x".repeat(2 ** 20 + 1),
  });
  await place.command("rm", () => ["tmp", "logs"].forEach((path) => void rmSync(place.at(path), { recursive: true })));
  await place.undo("rm");
  expect([...saved, ...bulk].filter((path) => existsSync(place.at(path)))).toEqual(saved);
});

test.each(["", "written"])("a file that another call has written %j of so far is not this command's", async (soFar) => {
  const place = workspace();
  const { site, env } = place.scanner;
  const tool = new Scanner(site, env, { part: { trees: [place.at("other")] } });
  const slow = await beginPoint(place.scanner, { id: "slow", command: "slow", root: site.root });
  const writing = await beginPoint(tool, { id: "write", command: "write", root: site.root });
  place.write({ other: soFar, made: "x" });
  // The write then lies inside the command's time, and is still too fresh for the snapshot to trust its stamp.
  vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 15 });
  await endPoint(place.scanner, slow.point);
  if (soFar === "") place.write({ other: "written" });
  await endPoint(tool, writing.point);
  expect(await place.undo("slow")).toEqual([]);
  expect([existsSync(place.at("made")), readFileSync(place.at("other"), "utf8")]).toEqual([false, "written"]);
});

test("a review finds a change that no watch reports", async () => {
  const place = workspace({ watches: true });
  await place.command("first", () => {});
  // A write through a link in another directory is reported there alone.
  await place.command("second", () => linkSync(place.at("notes/draft.md"), join(place.root, "twin")));
  writeFileSync(join(place.root, "twin"), "newer");
  await place.scanner.review();
  await place.command("rm", () => rmSync(place.at("notes/draft.md")));
  await place.undo("rm");
  expect(readFileSync(place.at("notes/draft.md"), "utf8")).toBe("newer");
});

test("a name that is not UTF-8, and a write in the same instant as the point, are both covered", async () => {
  const place = workspace();
  const odd = Buffer.concat([Buffer.from(place.at("caf")), Buffer.from([0xe9])]);
  for (let round = 0; round < 10; round++) {
    writeFileSync(odd, `${round}`, { mode: 0o640 });
    await place.command(`c${round}`, () => writeFileSync(odd, "x"));
    await place.undo(`c${round}`);
    expect([readFileSync(odd, "utf8"), statSync(odd).mode & 0o777]).toEqual([`${round}`, 0o640]);
  }
});
