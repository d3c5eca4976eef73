// Holds contained commands to the limits on processes and memory.
import { writeFileSync } from "node:fs";
import type { Withheld } from "../../model/withheld.js";
import { procText } from "../../platform/proc.js";
import { type Limits, MIB } from "../limits.js";
import type { Family } from "./family.js";

/** Should memory run out between two checks, the kernel ends contained processes before the user's. */
export function offerToKernel(pid: number): void {
  try {
    writeFileSync(`/proc/${pid}/oom_score_adj`, "800");
  } catch {
    // The process has gone.
  }
}

const sumOf = (pids: readonly number[], file: string, fields: RegExp): number =>
  pids.flatMap((pid) => [...procText(pid, file).matchAll(fields)]).reduce((sum, [, value]) => sum + Number(value), 0);

const threadsOf = (pids: readonly number[]): number => sumOf(pids, "status", /^Threads:\s*(\d+)/gm);
/** Pages that processes share count for each of them. */
const roughBytesOf = (pids: readonly number[]): number => sumOf(pids, "status", /^Rss(?:Anon|Shmem):\s*(\d+)/gm) * 1024;
const bytesOf = (pids: readonly number[]): number =>
  sumOf(pids, "smaps_rollup", /^Pss_(?:Anon|Shmem):\s*(\d+)/gm) * 1024;

/**
 * Where the commands together pass a limit, the one that uses most. The kernel has no limit on memory in use that an
 * ordinary user can set, and does not hold root to the one on processes.
 */
export function findExcess<Run extends { readonly family: Family | undefined }>(
  runs: readonly Run[],
  { processes, memoryBytes }: Limits,
): { run: Run; withheld: Withheld } | undefined {
  const members = runs.map(({ family }) => family?.members() ?? []);
  function greediest(measure: (pids: readonly number[]) => number, limit: number): Run | undefined {
    const amounts = members.map(measure);
    return amounts.reduce((sum, each) => sum + each, 0) > limit
      ? runs[amounts.indexOf(Math.max(...amounts))]
      : undefined;
  }
  const over = (run: Run, what: string, name: string): { run: Run; withheld: Withheld } => ({
    run,
    withheld: { what, rules: [], advice: `The command was ended. A person can raise the limit with ${name}.` },
  });
  const crowded = greediest(threadsOf, processes);
  if (crowded) return over(crowded, `more than ${processes} processes and threads`, "SALLYPORT_MAX_PROCESSES");
  const heavy = greediest(roughBytesOf, memoryBytes) && greediest(bytesOf, memoryBytes);
  return heavy && over(heavy, `more than ${memoryBytes / MIB} MiB of memory`, "SALLYPORT_MAX_MEMORY_MB");
}
