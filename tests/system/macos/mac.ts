// These tests run the copy of the package that tests/support/mac/setup.js makes. Nothing here is Seatbelt.
import { spawnSync } from "node:child_process";

const ASK_LANDLOCK = "import ctypes; print(ctypes.CDLL(None).syscall(444, None, 0, 1))";

/** Without it the stand-in for sandbox-exec refuses no port and no signal. */
export const hasLandlock = Number(spawnSync("/usr/bin/python3", ["-c", ASK_LANDLOCK]).stdout) >= 6;

export { freePort } from "../../support/postgres.js";
