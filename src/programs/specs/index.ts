import type { ProgramSpec } from "../spec.js";
import { git } from "./git.js";
import { jj } from "./jj.js";
import { text } from "./text.js";

/** The commonest first, since a look-up scans them in order. */
export const families: readonly (readonly ProgramSpec[])[] = [git, text, jj];
