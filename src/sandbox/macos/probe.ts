import { writeFileSync } from "node:fs";
import { shellQuote } from "../../model/text.js";
import { DATA_VOLUME } from "../../platform/paths.js";
import type { Mount } from "../layout/mounts.js";
import type { Subject } from "../probes.js";
import { seatbeltProfile } from "./profile.js";
import { MACOS } from "./system.js";

/** Seatbelt goes by path, so it must also hold where a file gets another one. */
const PROBES = {
  firmlink: `read -r _ <"${DATA_VOLUME}$PWD/hidden"`,
  "other-case": "read -r _ <HIDDEN",
  "hard-link": "{ /bin/ln hidden one && read -r _ <one; } || { /bin/ln protected two && echo >>two; }",
  rename: "/bin/mv hidden moved",
};

const SYSTEM = ["/Library", "/System", "/bin", "/private/etc", "/private/var/db", "/private/var/select", "/usr"];

/** The profile has every kind of rule that a command's can have, so one that Seatbelt cannot load is found here. */
export const seatbeltSubject = ({ sandboxExec } = MACOS): Subject => ({
  bash: "/bin/bash",
  probes: PROBES,
  launcher({ directory, mounts, port }) {
    const system = SYSTEM.map((path): [string, Mount] => [path, { kind: "bind", isWritable: false }]);
    const profile = seatbeltProfile({
      mounts: new Map([...system, ...mounts]),
      network: {
        hasLoopback: true,
        closedPorts: [port],
        openPorts: [],
        socketDirs: [directory],
        closedSockets: [`${directory}/socket`],
        openSockets: [],
        hasTrustService: true,
      },
    });
    writeFileSync(`${directory}.sb`, profile);
    return `${shellQuote(sandboxExec)} -f ${shellQuote(`${directory}.sb`)} "$@"`;
  },
});
