// The repositories that the inbox speaks of: the daemon's own, others on its machine, and joined machines'.
import type { Caller } from "../gate/situation.js";
import { usage } from "../model/errors.js";
import type { Daemon } from "./daemon.js";
import { machineOf } from "./team/member.js";

/** An agent that works in `directory`. The daemon's own policy and role are for its own workspace alone. */
export function callerIn({ caller, site }: Daemon, directory = site.root): Caller {
  const machine = machineOf(directory);
  if (machine !== undefined) throw usage(`That repository is on the machine "${machine}". Do this there.`);
  if (directory === site.root || directory === site.repository) return caller;
  return { ...caller, startDir: directory, policy: undefined, roles: undefined };
}
