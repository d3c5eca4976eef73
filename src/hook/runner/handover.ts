// What the hook has cleared waits in the state directory until the runner is started with the same command.
import { mkdirSync, readFileSync, rmSync, unlinkSync, writeFileSync } from "node:fs";
import { SallyportError } from "../../model/errors.js";
import { shellQuote, visible } from "../../model/text.js";
import { namesIn } from "../../platform/files.js";
import { crypt, randomId, sha256 } from "../../platform/hash.js";

export interface Handover {
  /** The line of bash to run. */
  readonly line: string;
  /** The real directory in which it was judged. */
  readonly cwd: string;
}

export const IN_HOST_SANDBOX =
  "Sallyport's sandbox cannot start inside the host's own. Send the command again with that one off.";

/** As long as a ticket that waits for the host's prompt. */
const LIFETIME_MS = 12 * 60 * 60_000;

const directoryOf = (stateDir: string): string => `${stateDir}/handovers`;
const prefixOf = (command: string): string => `${sha256(command)}-`;
const hasExpired = (name: string): boolean => !(Number(name.split("-")[1]) + LIFETIME_MS > Date.now());

/** A line may hold a secret or a ticket's key, so it is sealed by the command, which only the host has. */
const keyOf = (name: string, command: string): string => sha256(JSON.stringify([name, command]));

export function leaveHandover(stateDir: string, command: string, handover: Handover): void {
  const directory = directoryOf(stateDir);
  mkdirSync(directory, { recursive: true, mode: 0o700 });
  for (const name of namesIn(directory).filter(hasExpired)) rmSync(`${directory}/${name}`, { force: true });
  const name = `${prefixOf(command)}${Date.now()}-${randomId(8)}`;
  writeFileSync(`${directory}/${name}`, crypt(Buffer.from(JSON.stringify(handover)), keyOf(name, command)), {
    mode: 0o600,
  });
}

/** Takes the newest, since an older one is for a call that was refused at the host's prompt. It works once. */
export function takeHandover(stateDir: string, command: string, cwd: string): string {
  const directory = directoryOf(stateDir);
  const waiting = namesIn(directory)
    .filter((name) => name.startsWith(prefixOf(command)) && !hasExpired(name))
    .sort()
    .map((name) => {
      const handover: Handover = JSON.parse(
        crypt(readFileSync(`${directory}/${name}`), keyOf(name, command)).toString(),
      );
      return { name, ...handover };
    });
  const found = waiting.findLast((each) => each.cwd === cwd);
  if (found) {
    unlinkSync(`${directory}/${found.name}`);
    return found.line;
  }
  const judgedIn = waiting.at(-1)?.cwd;
  throw new SallyportError(
    "not-found",
    judgedIn === undefined
      ? "The hook has not cleared this command, so it was not run."
      : visible(
          `This was judged in ${judgedIn}, and the shell is in ${cwd}, so it was not run. Send \`cd ${shellQuote(judgedIn)}\`, then the command again with any \`cd\` inside its quotes.`,
        ),
  );
}
