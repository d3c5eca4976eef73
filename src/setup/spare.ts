import { constants, cpSync, existsSync, mkdirSync, readFileSync, renameSync, rmSync } from "node:fs";
import { goesWithNode, spareDir } from "../hosts/install/hook-command.js";
import { replaceFile } from "../platform/files.js";
import { builtFile } from "../platform/install.js";
import { nodeVersionDir } from "../platform/node-versions.js";

/** Where a version manager keeps Node, puts aside what the hook needs once this version is removed. */
export function keepSpare(stateDir: string): void {
  if (nodeVersionDir(process.execPath) === undefined) return;
  const spare = spareDir(stateDir);
  mkdirSync(spare, { recursive: true, mode: 0o700 });
  replaceFile(`${spare}/launch.sh`, readFileSync(builtFile("launch.sh")));
  // The launcher names its build.
  const copy = `${spare}/package`;
  const launcher = `${copy}/dist/sallyport.cjs`;
  if (
    !goesWithNode() ||
    (existsSync(launcher) && readFileSync(launcher).equals(readFileSync(builtFile("sallyport.cjs"))))
  )
    return;
  const fresh = `${copy}.${process.pid}`;
  cpSync(builtFile(".."), fresh, { recursive: true, verbatimSymlinks: true, mode: constants.COPYFILE_FICLONE });
  rmSync(copy, { recursive: true, force: true });
  renameSync(fresh, copy);
}
