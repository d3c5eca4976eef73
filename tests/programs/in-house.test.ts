import * as v from "valibot";
import { expect, test } from "vitest";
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
