import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { Layout } from "../../src/analysis/files/layout.js";
import { Snapshot } from "../../src/analysis/files/snapshot.js";
import { Walker } from "../../src/analysis/files/walk.js";
import { makeScratch } from "../support/scratch.js";

const scratch = makeScratch();
afterAll(scratch.remove);

const walker = (budget) => new Walker(new Layout(new Snapshot(), false), () => undefined, budget);
const everything = { filter: {}, links: "enter", visit: () => {} };

test("all the walks of a call share one bound", () => {
  const bounded = walker(5);
  const walked = ["src", "docs", "data"].map((name) => bounded.walk(join(scratch.project, name), everything));
  expect(walked).toEqual([true, true, false]);
});

test("a walk that follows links ends at a loop", () => {
  const ring = join(scratch.root, "ring");
  mkdirSync(join(ring, "inner"), { recursive: true });
  symlinkSync("..", join(ring, "inner/up"));
  expect(walker(20).walk(ring, everything)).toBe(true);
});

test("where the disk ignores case, so does what the line makes", () => {
  const layout = new Layout(new Snapshot(), true);
  layout.plan(join(scratch.project, "Key"), { kind: "link", target: "/elsewhere" });
  expect(layout.resolve(join(scratch.project, "KEY"), "follow").paths).toContain("/elsewhere");
});
