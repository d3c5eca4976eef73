import { expect, test } from "vitest";
import { DiskUse } from "../../src/sandbox/disk-use.js";

/**
 * Plays phases of `[readings, own, other, rewritten]`, with a reading every 50 ms. At each, the command adds `own` MiB,
 * something else adds `other`, and the command writes `rewritten` that take no more space. Returns the MiB that are
 * free when the command is ended.
 */
function freeWhenEnded(freeAtStart, ...phases) {
  const now = { atMs: 0, freeBytes: freeAtStart, writtenBytes: 0 };
  const use = new DiskUse({ ...now }, 1024);
  for (const [readings, own, other = 0, rewritten = 0] of phases) {
    for (let index = 0; index < readings; index++) {
      now.atMs += 50;
      now.freeBytes = Math.max(0, now.freeBytes - own - other);
      now.writtenBytes += Math.max(0, own) + rewritten;
      if (use.isFillingAt({ ...now })) return now.freeBytes;
    }
  }
  return undefined;
}

test.each([
  ["a runaway writer", 50_000, [[1000, 100]], 1000],
  ["one on a disk that was short of space", 400, [[1000, 10]], 190],
  ["one of four", 5000, [[1000, 10, 30]], 640],
  [
    "one that starts after the user has nearly filled the disk",
    5000,
    [
      [1, 0, 4500],
      [1000, 10],
    ],
    370,
  ],
  [
    "one whose writes show late",
    1500,
    [
      [40, 0, 0, 20],
      [1, 0, 800],
    ],
    700,
  ],
])("%s is ended with space left", (_, free, phases, left) => {
  expect(freeWhenEnded(free, ...phases)).toBe(left);
});

test.each([
  ["work on a disk that was short of space", 400, [[19, 10]]],
  [
    "a build that frees what it wrote",
    400,
    Array(20)
      .fill([
        [15, 10],
        [1, -150],
      ])
      .flat(),
  ],
  ["a server that logs while the user fills the disk", 5000, [[1000, 0.01, 10]]],
  [
    "a server that wrote much before that",
    50_000,
    [
      [480, 100],
      [1000, 0.01, 10],
    ],
  ],
  [
    "a server that has long rewritten its files",
    2000,
    [
      [100_000, 0, 0, 0.5],
      [1, 0, 1900],
      [100, 0.01],
    ],
  ],
])("%s goes on", (_, free, phases) => {
  expect(freeWhenEnded(free, ...phases)).toBeUndefined();
});
