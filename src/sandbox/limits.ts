// Limits on what a repository's contained commands use together.
import { totalmem } from "node:os";
import { usage } from "../model/errors.js";
import type { Environment } from "../model/site.js";

export const MIB = 1024 ** 2;
const MEMORY_BYTES = Math.min(totalmem(), process.constrainedMemory() || Infinity);

export interface Limits {
  /** Threads count too. */
  readonly processes: number;
  readonly memoryBytes: number;
  readonly homeBytes: number;
  /** What a command must leave free on each disk that it can write. */
  readonly minFreeBytes: number;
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
    minFreeBytes: setting("SALLYPORT_MIN_FREE_MB", 1024) * MIB,
    idleMs: setting("SALLYPORT_IDLE_SECONDS", 600) * 1000,
  };
}
