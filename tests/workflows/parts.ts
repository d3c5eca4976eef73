// What several projects share.
import { execFileSync } from "node:child_process";
import { dirname } from "node:path";

export const manifest = (fields) => `${JSON.stringify({ version: "1.0.0", private: true, ...fields }, null, 2)}\n`;

/** An install prints advice and counts that change from day to day. */
export const install = (run, more) => ({
  run,
  keep: /(?:added|removed) \d+ packages?|up to date|npm error.*/g,
  ...more,
});

/** As an agent waits for a server that it has just started. */
export const waitFor = (url) => `for i in $(seq 1 150); do curl -s -o /dev/null ${url} && break; sleep 0.2; done`;

export const NODE_TESTS = /^# (?:pass|fail) \d+|^ℹ (?:pass|fail) \d+/gm;

export const printedBy = (command) => execFileSync("bash", ["-c", command], { encoding: "utf8" }).trim();

export const directoryOf = (program) => dirname(printedBy(`command -v ${program}`));
