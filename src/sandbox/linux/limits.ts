// Limits on what a repository's contained commands use together.
import { writeFileSync } from "node:fs";
import { totalmem } from "node:os";
import { usage } from "../../model/errors.js";
import type { Environment } from "../../model/site.js";
import type { Withheld } from "../../model/withheld.js";
import { type Family, procText } from "./family.js";

const MIB = 1024 ** 2;
const MEMORY_BYTES = Math.min(totalmem(), process.constrainedMemory() || Infinity);

export interface Limits {
  /** Threads count too. */
  readonly processes: number;
  readonly memoryBytes: number;
  readonly homeBytes: number;
  /** How long the helper stays after the last contained process. */
  readonly idleMs: number;
}

export function limitsOf(env: Environment): Limits {
  function setting(name: string, usual: number): number {
    const text = env[name]?.trim() ?? "";
    if (text !== "" && !/^[1-9]\d{0,8}$/.test(text)) throw usage(`${name} must be a whole number above 0.`);
    return text === "" ? usual : Number(text);
  }
  return {
    processes: setting("SALLYPORT_MAX_PROCESSES", 8192),
    memoryBytes: setting("SALLYPORT_MAX_MEMORY_MB", Math.floor((MEMORY_BYTES * 0.8) / MIB)) * MIB,
    homeBytes: setting("SALLYPORT_MAX_HOME_MB", 20 * 1024) * MIB,
    idleMs: setting("SALLYPORT_IDLE_SECONDS", 600) * 1000,
  };
}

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
