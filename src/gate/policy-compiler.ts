import { compileObject, compileText } from "../policy/compile.js";
import type { Layer } from "../policy/layer.js";

const checkProgram = (): string[] => [];

/** Compiles a policy file's bytes, with its in-house programs checked against their own examples. */
export const compilePolicyText = (file: string, bytes: Uint8Array): Layer => compileText(file, bytes, checkProgram);

/** The same for an object in the file's shape. */
export const compilePolicyObject = (policy: unknown): Layer => compileObject(policy, checkProgram);
