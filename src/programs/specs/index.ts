import type { ProgramSpec } from "../spec.js";
import { text } from "./text.js";

/** The commonest first, since a look-up scans them in order. */
export const families: readonly (readonly ProgramSpec[])[] = [text];
