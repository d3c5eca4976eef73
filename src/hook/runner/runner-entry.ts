// `node runner.cjs STATE_DIR COMMAND` prints the line that the hook has left for the command.
import { messageOf, systemCode } from "../../model/errors.js";
import { IN_HOST_SANDBOX, takeHandover } from "./handover.js";

const [, , stateDir = "", command = ""] = process.argv;
try {
  process.stdout.write(takeHandover(stateDir, command, process.cwd()));
} catch (error) {
  const isLockedOut = ["EROFS", "EPERM", "EACCES"].includes(systemCode(error) ?? "");
  process.stderr.write(`sallyport: ${isLockedOut ? IN_HOST_SANDBOX : messageOf(error)}\n`);
  process.exitCode = 1;
}
