import { readdirSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { findBuiltIn } from "../../src/programs/catalog.js";
import { mistakesIn } from "../../src/programs/mistakes.js";
import { entriesOf, spellingsOf } from "../../src/programs/names.js";
import type { Examples } from "../../src/programs/spec.js";
import { families } from "../../src/programs/specs/index.js";
import { effectsOf } from "./support.js";

const folder = new URL("../../src/programs/specs/", import.meta.url);
const files = readdirSync(folder, { recursive: true, encoding: "utf8" }).filter((file) => file.endsWith(".ts"));
const modules: { examples?: Examples }[] = await Promise.all(files.map((file) => import(new URL(file, folder).href)));
const examples = modules.flatMap((module) => Object.entries(module.examples ?? {}));
const specs = families.flat();

describe("examples", () => {
  test.each(examples)("%s", (line, effects) => {
    expect(effectsOf(line)).toEqual(effects.split("; ").filter(Boolean).sort());
  });
});

test("every spec has an example and a summary", () => {
  const shown = new Set(examples.map(([line]) => findBuiltIn(line.split(" ")[0] ?? "")?.program));
  expect(specs.filter((spec) => !shown.has(spec.program) || !spec.summary).map((spec) => spec.program)).toEqual([]);
});

test("every option that a spec names is one that it lists", () => {
  expect(specs.flatMap(mistakesIn)).toEqual([]);
});

test("no program has two specs", () => {
  const names = specs.flatMap((spec) => spellingsOf(spec.program));
  expect(names.filter((name, index) => names.indexOf(name) !== index)).toEqual([]);
});

test("more than 200 programs are known", () => {
  expect(specs.flatMap((spec) => entriesOf(spec.program)).length).toBeGreaterThan(200);
});
