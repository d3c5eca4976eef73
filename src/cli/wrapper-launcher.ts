// `wrapper.cjs TICKET`. It is on the path of every contained command, so its bundle is not compiled anew each time.
import { dirname } from "node:path";
import { builtFile } from "../platform/install.js";
import { runCached } from "./code-cache.js";

// A ticket lies in a folder of the state directory.
runCached(builtFile("wrapper-main.cjs"), dirname(dirname(process.argv[2] ?? "/")), require);
