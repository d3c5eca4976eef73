import { basename } from "node:path";
import { argvOf } from "../../hosts/ancestry.js";
import type { Host } from "../../hosts/host.js";
import { inactive, type Place, type Problem } from "../../hosts/inspection.js";
import { linkAt, namesIn } from "../../platform/files.js";
import { isWithin } from "../../platform/paths.js";

function runsIn(pid: string, root: string): boolean {
  const cwd = linkAt(`/proc/${pid}/cwd`);
  return cwd !== undefined && isWithin(cwd, root);
}

/** The host's sessions in this workspace that were started with a flag that skips hooks. Only Linux shows them. */
export function skippingSessions({ programs, title, inspection: { skipsWith } }: Host, { root }: Place): Problem[] {
  if (!skipsWith) return [];
  return namesIn("/proc")
    .filter((pid) => /^\d+$/.test(pid) && runsIn(pid, root))
    .flatMap((pid) => {
      const argv = argvOf(Number(pid)) ?? [];
      const flag =
        argv.slice(0, 2).some((word) => programs.includes(basename(word))) &&
        skipsWith.find((each) => argv.includes(each));
      return flag
        ? inactive(
            `${title} is running here with ${flag} (process ${pid}), which skips the hook.`,
            `Start it without ${flag}.`,
          )
        : [];
    });
}
