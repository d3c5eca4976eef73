// Git reads a message file after its hooks have run, and a hook could by then have swapped it for a link to a secret.
import { readFileSync, realpathSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { SallyportError } from "../../model/errors.js";
import { withDescriptor } from "../../platform/files.js";
import { openedAs } from "../../platform/proc.js";
import type { Invocation } from "./invocation.js";
import type { Line } from "./line.js";
import { objectionTo } from "./recheck.js";

const TAKES_MESSAGE = /^(?:commit|merge|tag|notes)$/;
const OPTION = /^(--file(?:=|$)|-[aqsnve]*F)(.*)$/s;

/** The file is judged by what was really opened. A pipe has no path. */
function copyJudged(line: Line, path: string, target: string): void {
  withDescriptor(path, "r", (fd) => {
    const opened = openedAs(fd) ?? realpathSync(path);
    const objection = opened.startsWith("/") && objectionTo(line, [{ kind: "read", path: opened }]);
    if (objection) throw new SallyportError("sandbox-failed", `git was not run. Its message would: ${objection}.`);
    writeFileSync(target, readFileSync(fd));
  });
}

/** The command with a private copy in place of each message file. */
export function withMessagesCopied(desk: string, line: Line, invocation: Invocation): Invocation {
  if (!TAKES_MESSAGE.test(invocation.words[0] ?? "")) return invocation;
  const words = [...invocation.words];
  for (let index = 1; index < words.length && words[index] !== "--"; index++) {
    const [, option, joined] = OPTION.exec(words[index] ?? "") ?? [];
    if (/^(?:-[a-z]*m|--message)$/.test(words[index] ?? "")) index++;
    if (option === undefined) continue;
    const file = joined || words[++index];
    if (file === undefined || file === "-" || file === "/dev/stdin") continue;
    const copy = `${desk}/message-${index}`;
    copyJudged(line, resolve(invocation.cwd, file), copy);
    words[index] = joined ? option + copy : copy;
  }
  return { ...invocation, words };
}
