import { readFileSync, statSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { setFlagsFromString } from "node:v8";
import { builtFile } from "../platform/install.js";
import type { batchJudge } from "./batch-lines.js";
import { compileBundle, runBundle } from "./bundle.js";

/**
 * The work is spread over so many functions that optimising them costs more time than it saves. Call this once every
 * thread has loaded: after a change of flags, V8 refuses all code that was compiled ahead, Node's own included.
 */
export const stopOptimising = (): void => setFlagsFromString("--no-opt");

/** For the build: compiles all of the bundle now, so that no thread has to. */
export function precompile(bundle: string): void {
  setFlagsFromString("--no-lazy");
  const script = compileBundle(bundle, statSync(bundle).size);
  // V8 takes compiled code only under the flags with which it was saved.
  setFlagsFromString("--lazy");
  writeFileSync(`${bundle}.cache`, script.createCachedData());
}

/** `batchJudge`, from the bundle that holds nothing else, with the parts of Node that it would load on the way. */
export function loadBatchJudge(): typeof batchJudge {
  for (const name of ["node:crypto", "node:child_process"]) process.getBuiltinModule(name);
  const bundle = builtFile("batch.cjs");
  const script = compileBundle(bundle, statSync(bundle).size, readFileSync(`${bundle}.cache`));
  return (runBundle(script, bundle, createRequire(bundle)) as { batchJudge: typeof batchJudge }).batchJudge;
}
