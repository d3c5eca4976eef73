// `node runner.cjs STATE_DIR WORD...` prints the line that the hook has left for these words.
import { messageOf, systemCode } from "../../model/errors.js";
import { takeHandover } from "./handover.js";

const IN_HOST_SANDBOX =
  "Sallyport's sandbox cannot start inside the host's own. Send the command again with that one off.";

const [, , stateDir = "", ...words] = process.argv;
try {
  process.stdout.write(takeHandover(stateDir, words, process.cwd()));
} catch (error) {
  const isLockedOut = ["EROFS", "EPERM", "EACCES"].includes(systemCode(error) ?? "");
  process.stderr.write(`sallyport: ${isLockedOut ? IN_HOST_SANDBOX : messageOf(error)}\n`);
  process.exitCode = 1;
}
