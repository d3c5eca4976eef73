import type { Environment } from "../model/site.js";
import { type Ended, noteOn } from "../model/withheld.js";
import type { Backend, Running } from "./backend.js";
import { CappedOutput } from "./capped-output.js";
import { startInBubblewrap } from "./linux/launch.js";
import type { Order } from "./order.js";
import { MaskedOutputs, writeNotes } from "./outputs.js";
import { type Parent, thisProcess } from "./parent.js";
import { pointBefore, readOnlyFor } from "./point.js";
import { maskedFor } from "./secrets/known.js";
import { startSplit } from "./split.js";
import { needsTerminal, startInTerminal } from "./terminal.js";
import { startUnconfined } from "./unconfined.js";

export interface RunOptions {
  /**
   * `inherit` hands over the parent's streams and passes its signals on. `capture` gives the script no input. Both
   * mask secrets in the output. `inner` inherits with no mask, for a piece of a command whose whole output has one.
   */
  readonly streams: "inherit" | "capture" | "inner";
  /** This process, unless set. */
  readonly parent?: Parent;
  /** Captured output, of each stream, beyond this is cut from the middle. 1 MiB unless set. */
  readonly maxOutputBytes?: number;
  /** Ends the script and everything that it started. */
  readonly timeoutMs?: number;
  readonly signal?: AbortSignal;
  readonly followsDirectory?: boolean;
  /** The caller tells the agent what was withheld. Otherwise that ends the error output. */
  readonly tellsWithheld?: boolean;
}

export interface RunResult extends Ended {
  /** As a shell gives it: 128 plus the number, for a signal. */
  readonly exitCode: number;
  /** Empty where the streams were inherited. */
  readonly stdout: string;
  /** It ends with the sandbox's notes. */
  readonly stderr: string;
  /** Set where the script was ended from outside. */
  readonly stopped?: "timeout" | "abort";
  readonly directory?: string;
}

const GRACE_MS = 2000;

async function backendFor({ confinement, site }: Order): Promise<Backend> {
  if (confinement.kind === "split") return startSplit;
  if (confinement.kind !== "whole") return startUnconfined;
  return site.platform === "darwin" ? (await import("./macos/seatbelt.js")).seatbeltOn() : startInBubblewrap;
}

/** Ends the script at its time-out or abort. The returned function ends the watch, and tells which came. */
function watchLimits(running: Running, { timeoutMs, signal }: RunOptions): () => RunResult["stopped"] {
  let stopped: RunResult["stopped"];
  let timer = timeoutMs === undefined ? undefined : setTimeout(stop, timeoutMs, "timeout");
  const abort = (): void => stop("abort");
  function stop(why: RunResult["stopped"]): void {
    stopped ??= why;
    running.signal("SIGTERM");
    clearTimeout(timer);
    timer = setTimeout(() => running.signal("SIGKILL"), GRACE_MS);
  }
  if (signal?.aborted) abort();
  signal?.addEventListener("abort", abort);
  return () => {
    clearTimeout(timer);
    signal?.removeEventListener("abort", abort);
    if (stopped) running.signal("SIGKILL");
    return stopped;
  };
}

export async function carryOut(order: Order, env: Environment, options: RunOptions): Promise<RunResult> {
  options.signal?.throwIfAborted();
  const { parent = thisProcess, followsDirectory } = options;
  const [stdout, stderr] = [new CappedOutput(options.maxOutputBytes), new CappedOutput(options.maxOutputBytes)];
  const capture = options.streams === "capture" ? { stdout, stderr } : undefined;
  const startedMs = Date.now();
  const streams =
    options.streams === "inner" ? undefined : new MaskedOutputs(() => maskedFor(order, env), parent, capture);
  const start =
    options.streams === "inherit" && needsTerminal(order, parent) ? startInTerminal : await backendFor(order);
  const point = await pointBefore(order);
  const unsaved = point ? readOnlyFor(order, point.unsaved) : order.unsaved;
  const closeAndThrow = async (error: unknown): Promise<never> => {
    await point?.close();
    throw error;
  };
  const launch = { env, parent, streams, followsDirectory };
  const running = await start({ ...order, undo: undefined, unsaved }, launch).catch(closeAndThrow);
  if (streams) streams.onBroken = () => running.signal("SIGPIPE");
  const stopPassing = capture ? undefined : parent.passSignals((name) => running.signal(name));
  const stopWatching = watchLimits(running, options);
  let stopped: RunResult["stopped"];
  const { exitCode, directory, notes, withheld } = await running.ending
    .finally(() => {
      stopPassing?.();
      stopped = stopWatching();
    })
    .catch(closeAndThrow);
  const kept = await point?.close();
  const lines = notes.map((note) => `sallyport: ${note}\n`).join("");
  const remarks = lines + (options.tellsWithheld ? "" : noteOn(withheld ?? []));
  if (!capture) writeNotes(parent, remarks);
  const texts = { stdout: stdout.toString(), stderr: capture ? stderr.followedBy(remarks) : "" };
  return {
    exitCode,
    ...texts,
    stopped,
    directory,
    withheld,
    durationMs: Date.now() - startedMs,
    point: kept?.end?.hasChanges ? kept.id : undefined,
  };
}
