import { expect, test } from "vitest";
import { builtInNamed } from "../../src/programs/lookup.js";
import { spellingsOf } from "../../src/programs/names.js";
import { families } from "../../src/programs/specs/index.js";

test("the built table gives back every spec whole, under each of its names and no other", () => {
  for (const spec of families.flat()) {
    for (const name of spellingsOf(spec.program)) expect(builtInNamed(name), name).toEqual(spec);
  }
  for (const name of ["", " ", "gi", "git ", "ruby jruby", "program"]) expect(builtInNamed(name)).toBeUndefined();
});
