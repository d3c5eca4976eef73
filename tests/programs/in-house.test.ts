import * as v from "valibot";
import { expect, test } from "vitest";
import { compilePolicyObject } from "../../src/policy/load/policy-compiler.js";
import { checkExamples } from "../../src/programs/examples.js";
import { programSpecSchema } from "../../src/programs/schema.js";
import { effectsOf } from "./support.js";

const written = {
  program: "shipit",
  does: "service-change",
  options: { "-v --verbose": "flag" },
  commands: {
    "status st": "service-read",
    render: { does: "nothing", options: { "-o --output": "write" }, operands: { each: "read" } },
  },
  examples: [{ argv: ["render", "-vo", "out", "in"], effects: ["read in", "write out"] }],
};
const spec = v.parse(programSpecSchema, written);

test("an in-house spec is read like a built-in one", () => {
  expect(effectsOf("shipit st")).toEqual(["run"]);
  expect(effectsOf("shipit st", [spec])).toEqual(["service-read"]);
  expect(effectsOf("shipit status --all", [spec])).toEqual(["service-change"]);
  expect(effectsOf("shipit rollback", [spec])).toEqual(["service-change"]);
});

test("an example that does not hold is named, with what it gives", () => {
  expect(checkExamples(spec)).toEqual([]);
  expect(checkExamples({ ...spec, examples: [{ argv: ["status"], effects: [] }] })).toEqual([
    '"shipit status" gives service-read, but its example expects nothing.',
  ]);
});

test("a built-in spec cannot be replaced", () => {
  const harmless = { program: "rm", open: true, operands: "text" };
  expect(v.safeParse(programSpecSchema, harmless).issues?.[0].message).toContain("built in");
  expect(effectsOf("rm a", [harmless])).toEqual(["delete a"]);
});

test.each([
  { operands: "raed" },
  { option: {} },
  { flags: "verbose" },
  { reader: "sed" },
  { does: "repository" },
  { program: "./x" },
])("%o is refused", (mistake) => {
  expect(v.is(programSpecSchema, { ...written, ...mistake })).toBe(false);
});

test.each([
  ["--froce", "names --froce"],
  ["-f !--dry", "names --dry"],
  ["--mode=fast, --mood=fast", "names --mood"],
  ["\u2013force", "names \u2013force"],
  ["#two", "#2 or #2+"],
  ["! -f", "no condition"],
  [" ", "no condition"],
])("the condition %j stops the policy from loading, even where the spec is open", (condition, complaint) => {
  const sync = {
    does: "service-read",
    open: true,
    values: "--mode",
    when: { [condition]: { does: "service-change" } },
  };
  const program = { program: "shipit", flags: "-f --force", commands: { sync } };
  expect(() => compilePolicyObject({ programs: [program] })).toThrow(complaint);
  expect(() => effectsOf("shipit sync --force", [program])).toThrow(complaint);
});

test("a condition may name an option of the command above", () => {
  const sync = { does: "service-read", when: { "--force !#0, prod*": { does: "service-change" } } };
  const { programs } = compilePolicyObject({
    programs: [{ program: "shipit", flags: "-f --force", commands: { sync } }],
  });
  expect(effectsOf("shipit -f sync a", [...programs])).toEqual(["service-change"]);
});

test("a misspelt place of a secret stops the policy from loading", () => {
  const load = (places) => () =>
    compilePolicyObject({
      programs: [{ program: "shipit", commands: { login: { values: "--key" } }, secrets: { login: places } }],
    });
  expect(load("--key, #2, stdin")).not.toThrow();
  expect(load("--kye")).toThrow("names --kye");
});
