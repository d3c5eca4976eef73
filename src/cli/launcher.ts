// The package's `bin`. A hook loads nothing but its own bundle.
import { builtFile } from "../platform/install.js";
import { runCached } from "./code-cache.js";

const [, , command, ...rest] = process.argv;

if (command === "hook" && !rest.includes("--help") && !rest.includes("-h")) {
  try {
    runCached(builtFile("hook.cjs"), process.env.SALLYPORT_HOME || `${process.env.HOME}/.sallyport`, require);
  } catch (error) {
    // Hosts take any exit code but 2 as leave to go on.
    process.stderr.write(`Sallyport's install is broken, so the call is blocked. Install it again. (${error})\n`);
    process.exitCode = 2;
  }
} else {
  const cli: string = "./cli.js";
  void import(cli);
}
