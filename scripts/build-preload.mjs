import { spawnSync } from "node:child_process";

/** Compiles the library that sees what the sandbox refuses. Without it, refusals are read from a command's output. */
export function buildPreload() {
  if (process.platform !== "linux") return;
  const options = ["-shared", "-fPIC", "-O2", "-s", "-Wall", "-U_FORTIFY_SOURCE"];
  const output = ["-o", `dist/preload-${process.arch}.so`];
  const { status, stderr, error } = spawnSync("cc", [...options, ...output, "src/sandbox/witness/preload.c"]);
  if (status !== 0) console.warn(`The preload library was not built: ${error?.message ?? stderr}`);
}
