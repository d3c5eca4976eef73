import { appendFileSync, mkdirSync, mkdtempSync, readFileSync, rmSync, utimesSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { describe, expect, onTestFinished, test } from "vitest";
import { changesReported, watchDirectory } from "../../src/platform/watch.js";

function watched(name, root = mkdtempSync(`${tmpdir()}/watch-`)) {
  const directory = `${root}/${name}`;
  mkdirSync(directory);
  const seen = [];
  const stop = watchDirectory(directory, (entry) => seen.push(entry));
  onTestFinished(() => {
    stop?.();
    rmSync(root, { recursive: true, force: true });
  });
  return { root, directory, seen };
}

describe.runIf(process.platform === "linux")("with inotify", () => {
  test("a change has been reported by the time that changesReported settles", async () => {
    const { directory, seen } = watched("a");
    for (let count = 0; count < 200; count++) {
      appendFileSync(`${directory}/${count % 7}`, "x");
      await changesReported();
      expect(seen.splice(0)).toContain(String(count % 7));
    }
  });

  test("when the kernel's queue overflows, every directory counts as changed", async () => {
    const busy = watched("busy");
    const quiet = watched("quiet", busy.root);
    const size = Number(readFileSync("/proc/sys/fs/inotify/max_queued_events", "utf8"));
    for (const name of ["0", "1"]) writeFileSync(`${busy.directory}/${name}`, "");
    for (let count = 0; count <= size; count++) utimesSync(`${busy.directory}/${count % 2}`, count, count);
    writeFileSync(`${quiet.directory}/lost`, "");
    await changesReported();
    expect(quiet.seen).toEqual([undefined]);
  });
});

test("a file system that the kernel does not see every change of is not watched", () => {
  expect(watchDirectory("/proc/self", () => {})).toBeUndefined();
});
