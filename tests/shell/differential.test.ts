import { join } from "node:path";
import { expect, test } from "vitest";
import { effectsOf, expectAgreement, observe, project, surprises } from "./differential.js";

test("bash runs no command and opens no file that analysis did not predict or mark as unread", () => {
  expectAgreement(200, 1);
});

test("a command or a file that was not predicted is noticed", () => {
  const [seen] = observe(["yep b > o2.o; cat b.txt | peek"]);
  expect(surprises(effectsOf("yep a > o1.o; cat a.txt | peek"), seen).missed).toEqual([
    ["yep", "b"],
    ["read", join(project, "b.txt")],
    ["write", join(project, "o2.o")],
  ]);
});

test("an unread path excuses only a file that it could name", () => {
  const [seen] = observe(["say > oa1.o; say > ob1.o; peek < b.txt"]);
  expect(surprises(effectsOf('say > "oa$(yep).o"'), seen)).toEqual({
    missed: [
      ["read", join(project, "b.txt")],
      ["write", join(project, "ob1.o")],
    ],
    excused: 1,
  });
});

test("a trusted program is read by its spec alone", () => {
  expect(effectsOf("sort -uo o1.o a.txt").map(({ kind }) => kind)).not.toContain("run");
});
