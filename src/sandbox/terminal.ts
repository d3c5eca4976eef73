// Masking needs a pipe, and a program on a terminal should still have one. So the order runs in a terminal of its own,
// which the system's `script` opens and copies into the pipe.
import { shellQuote } from "../model/text.js";
import { findSystemProgram, systemProgram } from "../platform/programs.js";
import type { Launch, Running } from "./backend.js";
import type { Order } from "./order.js";
import type { Parent } from "./parent.js";
import { issueTicket, nodeWrapperCommand } from "./tickets.js";
import { startUnconfined } from "./unconfined.js";

const TICKET_LIFETIME_MS = 10 * 60_000;

export const needsTerminal = ({ env }: Order, parent: Parent): boolean =>
  [1, 2].some((fd) => parent.isTerminal(fd)) && findSystemProgram("script", env) !== undefined;

export async function startInTerminal(order: Order, launch: Launch): Promise<Running> {
  const { followsDirectory } = launch;
  const ticket = issueTicket({ order: { ...order }, inheritsDirectory: true, followsDirectory }, TICKET_LIFETIME_MS);
  const program = (name: string): string => shellQuote(systemProgram(name, order.env));
  const [input, output, errors] = [0, 1, 2].map((fd) => launch.parent.isTerminal(fd));
  const { rows = 0, columns = 0 } = output ? process.stdout : process.stderr;
  // Without the terminal's input, `script` neither copies its size nor stops it from adding carriage returns.
  const setUp = input ? "" : `${program("stty")} rows ${rows} cols ${columns} -onlcr; `;
  // The person's keys go to the new terminal, so that is where a waiting connection must ask.
  const naming = input && order.asker ? `${program("tty")} > ${shellQuote(`${order.asker}/terminal`)}; ` : "";
  // What is no terminal travels past `script` as 5, 6 and 7.
  const restored = `${input ? "" : "<&5"} ${output ? "" : ">&6"} ${errors ? "" : "2>&7"} 5<&- 6>&- 7>&-`;
  const shell = launch.env.SHELL === undefined ? "unset SHELL" : `SHELL=${shellQuote(launch.env.SHELL)}`;
  const inner = shellQuote(
    `${setUp}${naming}${shell}; exec ${restored}; ${nodeWrapperCommand(ticket).replace("NODE_OPTIONS= ", "$&exec ")}`,
  );
  const words =
    order.site.platform === "darwin"
      ? `-q /dev/null ${program("bash")} --norc -c ${inner}`
      : `-qefc ${inner} /dev/null`;
  const copying = `SHELL=${program("bash")} ${program("script")} ${words} ${input ? "<&5" : "</dev/null"} >&${output ? 6 : 7}`;
  // It cannot take this shell's place, since it waits for all its children, and the pipes' relays would be among them.
  const script = `${copying} & trap 'kill $!' TERM HUP; wait $!`;
  // The wrapper prints a `cd` on descriptor 3.
  const line = followsDirectory ? `eval "$( (${script}) 3>&1 || echo "(exit $?)")"` : script;
  return startUnconfined({ ...order, script: `exec 5<&0 6>&1 7>&2; ${line}` }, launch);
}
