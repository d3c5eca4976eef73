import { entryFor } from "./names.js";
import type { ProgramSpec } from "./spec.js";
import { families } from "./specs/index.js";

const all = families.flat();

export const builtInNamed = (name: string): ProgramSpec | undefined => all.find((spec) => entryFor(spec.program, name));
