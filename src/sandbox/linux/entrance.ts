import { writeFileSync } from "node:fs";
import { limitsOf } from "../limits.js";
import type { Order } from "../order.js";
import { systemCallFilter } from "./filter.js";
import { capabilityOptions, ISOLATION, userKindFor } from "./isolation.js";
import type { Namespace } from "./namespace.js";
import type { Entrance } from "./protocol.js";

const [ARGUMENTS_FD, PROCESSES_FD, USER_FD, FILTER_FD] = [6, 13, 14, 15];

const FILTER = systemCallFilter();

/**
 * bubblewrap makes the mounts as root of the process space, and only then enters the command's own user namespace.
 * Its outer process, which sees the whole disk, stays out of the process namespace.
 */
export function entranceTo({ site, env }: Order, { space, pid, profile }: Namespace, argumentsFile: string): Entrance {
  const filterFile = `${argumentsFile}.filter`;
  if (FILTER) writeFileSync(filterFile, FILTER);
  const options = [
    ...["--pidns", PROCESSES_FD, "--userns2", USER_FD, "--args", ARGUMENTS_FD],
    ...(FILTER ? ["--seccomp", FILTER_FD] : []),
    // What may not reach the repository's servers may not signal them either.
    ...(profile.sharesServers ? [] : ["--unshare-pid"]),
    ...ISOLATION,
    ...capabilityOptions(userKindFor(site)),
  ];
  return {
    command: [...space.entrance, `--net=/proc/${pid}/ns/net`, space.program("bwrap"), ...options.map(String)],
    files: {
      [ARGUMENTS_FD]: argumentsFile,
      [PROCESSES_FD]: `/proc/${space.pid}/ns/pid`,
      [USER_FD]: `/proc/${pid}/ns/user`,
      ...(FILTER && { [FILTER_FD]: filterFile }),
    },
    // Twice the limit, so that the helper, which can say why, comes first.
    setUp: `ulimit -u ${2 * limitsOf(env).processes} 2>/dev/null`,
  };
}
