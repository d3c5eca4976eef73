import { resolve } from "node:path";
import { parseArgs } from "node:util";
import type { Host } from "../hosts/host.js";
import { ASK_ROUTES, type AskRoute, DEADLINE_SECONDS } from "../hosts/install/hook-command.js";
import { hostNamed } from "../hosts/list.js";
import { usage } from "../model/errors.js";

const MAX_DEADLINE_SECONDS = 86_400;

export interface HookOptions {
  readonly host: Host;
  readonly policy?: string;
  readonly cwd?: string;
  readonly role?: string;
  readonly ask: AskRoute;
  readonly deadlineMs: number;
  /** Names a call that a resident process may also be answering, so that it is recorded once. */
  readonly attempt?: string;
  /** Where hook-client.sh runs the cold hook: the process that started that script. */
  readonly watched?: number;
}

const TEXT = { type: "string" } as const;
const FLAGS = { policy: TEXT, cwd: TEXT, role: TEXT, ask: TEXT, deadline: TEXT, attempt: TEXT, watched: TEXT };

/** Reads what follows `hook` on the command line. Relative paths start at `directory`. */
export function parseHookOptions(args: readonly string[], directory: string): HookOptions {
  const { values, positionals } = parseArgs({ args: [...args], options: FLAGS, allowPositionals: true });
  if (positionals.length > 1) throw usage(`Unexpected argument "${positionals[1]}".`);
  const ask = ASK_ROUTES.find((route) => route === (values.ask ?? "host"));
  if (!ask) throw usage(`--ask takes ${ASK_ROUTES.join(" or ")}.`);
  const seconds = Number(values.deadline ?? DEADLINE_SECONDS[ask]);
  if (!(seconds > 0 && seconds <= MAX_DEADLINE_SECONDS)) {
    throw usage(`--deadline takes a number of seconds, up to ${MAX_DEADLINE_SECONDS}.`);
  }
  const path = (text: string | undefined): string | undefined => (text === undefined ? text : resolve(directory, text));
  return {
    host: hostNamed(positionals[0]),
    policy: path(values.policy),
    cwd: path(values.cwd),
    role: values.role,
    attempt: values.attempt,
    watched: values.watched === undefined ? undefined : Number(values.watched),
    ask,
    deadlineMs: Math.ceil(seconds * 1000),
  };
}
