// `git.cjs ROLE DESK WORD...`. A line may start it several times, so its bundle is not compiled anew each time.
import { resolve } from "node:path";
import { builtFile } from "../platform/install.js";
import { runCached } from "./code-cache.js";

// A desk lies in `sandbox/git` in the state directory.
runCached(builtFile("git-main.cjs"), resolve(process.argv[3] ?? "/", "../../.."), require);
