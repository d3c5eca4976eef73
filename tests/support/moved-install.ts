import { spawnSync } from "node:child_process";
import { cpSync, renameSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { BIN } from "./scratch.js";

/** A copy of the built package under an awkward name, which a test can then move away. */
export function copyInstall(scratch) {
  const source = dirname(dirname(BIN));
  const directory = join(scratch.root, `it's a "copy" $HOME`);
  for (const name of ["dist", "package.json"]) cpSync(join(source, name), join(directory, name), { recursive: true });
  symlinkSync(join(source, "node_modules"), join(directory, "node_modules"));
  return {
    sallyport: (args) =>
      spawnSync(process.execPath, [join(directory, "dist/sallyport.cjs"), ...args], {
        cwd: scratch.project,
        env: scratch.env,
        encoding: "utf8",
      }),
    move: () => renameSync(directory, join(scratch.root, "moved")),
  };
}
