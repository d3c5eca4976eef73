// Carries a script's output to where it is wanted, with secrets masked on the way.
import { type ChildProcess, spawn } from "node:child_process";
import { fstatSync } from "node:fs";
import type { Socket } from "node:net";
import { builtFile } from "../platform/install.js";
import { writeAll } from "../platform/write-all.js";
import type { CappedOutput } from "./capped-output.js";
import { pipeOf, type Streams } from "./child.js";
import { type Masked, Masker } from "./secrets/mask.js";

/** How long an unfinished line waits for its rest. */
const PAUSE_MS = 10;
/** How long to wait for the end of a stream, which a background job may hold open for ever. Time spent writing is extra. */
const DRAIN_STEPS = 8;
const DRAIN_STEP_MS = 50;
const MAX_TAIL_BYTES = 8 * 1024;
const NEWLINE = 0x0a;

export type Capture = Readonly<Record<"stdout" | "stderr", CappedOutput>>;

/** Whether what this process last passed on to its error output stopped within a line. */
let isWithinLine = false;

/** Ends the error output with lines of Sallyport's own. */
export function writeNotes(lines: string): void {
  if (lines === "") return;
  writeAll(2, Buffer.from(isWithinLine ? `\n${lines}` : lines));
  isWithinLine = false;
}

/** Passes a stream through the mask. The returned function passes on what is still held. */
export function passMasked(
  stream: NodeJS.ReadableStream,
  masked: () => Masked,
  take: (bytes: Buffer) => void,
): () => void {
  let masker: Masker | undefined;
  let timer: NodeJS.Timeout | undefined;
  const release = (): void => {
    timer = undefined;
    if (masker) take(masker.release());
  };
  const finish = (): void => {
    clearTimeout(timer);
    if (masker) take(masker.end());
  };
  stream.on("end", finish).on("data", (chunk: Buffer) => {
    masker ??= new Masker(masked());
    take(masker.push(chunk));
    if (masker.isHolding) timer ??= setTimeout(release, PAUSE_MS);
  });
  return finish;
}

/** True where the stream has ended. */
const drained = (stream: Socket, steps: number): Promise<boolean> =>
  new Promise((resolve) => {
    if (stream.closed || steps === 0) return resolve(stream.closed);
    const timer = setTimeout(() => resolve(drained(stream, steps - 1)), DRAIN_STEP_MS);
    stream.once("close", () => {
      clearTimeout(timer);
      resolve(true);
    });
  });

function isOnePlace(): boolean {
  const [output, errors] = [fstatSync(1), fstatSync(2)];
  return output.dev === errors.dev && output.ino === errors.ino;
}

/** Into `capture`, where the script then has no input, or else into this process's own two streams. */
export class MaskedOutputs implements Streams {
  readonly hasInput: boolean;
  readonly isMerged: boolean;
  /** Called when the reader of this process's output has gone. */
  onBroken: (() => void) | undefined;
  private found: Masked | undefined;
  /** The end of each stream, since `2>&1` sends errors to either. */
  private readonly tails = new Map<number, Buffer>();

  /** `find` is not called before the sandbox has noted the workspace's env files. */
  constructor(
    private readonly find: () => Masked,
    private readonly capture?: Capture,
  ) {
    this.hasInput = !capture;
    this.isMerged = !capture && isOnePlace();
  }

  get lastErrors(): string {
    return [...this.tails.values()].join("\n");
  }

  getReady(): void {
    new Masker(this.masked()).push(Buffer.from("ready\n"));
  }

  follow(child: ChildProcess): () => Promise<unknown> {
    const drains = [1, 2].map((fd) => {
      const stream = pipeOf(child, fd);
      const finish = passMasked(
        stream,
        () => this.masked(),
        (bytes) => this.take(fd, bytes),
      );
      return async (): Promise<void> => {
        const hasEnded = await drained(stream, DRAIN_STEPS);
        finish();
        if (!hasEnded && !this.capture) this.handOver(stream, fd);
        stream.destroy();
      };
    });
    return () => Promise.all(drains.map((drain) => drain()));
  }

  private masked(): Masked {
    this.found ??= this.find();
    return this.found;
  }

  private take(fd: number, bytes: Buffer): void {
    const recent =
      bytes.length >= MAX_TAIL_BYTES ? bytes : Buffer.concat([this.tails.get(fd) ?? Buffer.alloc(0), bytes]);
    this.tails.set(fd, recent.subarray(-MAX_TAIL_BYTES));
    if (!this.capture && bytes.length > 0 && (fd === 2 || this.isMerged)) isWithinLine = bytes.at(-1) !== NEWLINE;
    if (this.capture) this.capture[fd === 1 ? "stdout" : "stderr"].add(bytes);
    else if (!writeAll(fd, bytes)) this.onBroken?.();
  }

  /** A background job goes on writing after this process has ended, so another takes over the masking. */
  private handOver(stream: Socket, fd: number): void {
    const child = spawn(process.execPath, [builtFile("mask.cjs")], {
      cwd: "/",
      env: {},
      detached: true,
      stdio: [stream, fd, "ignore", "pipe"],
    });
    child.on("error", () => undefined).unref();
    pipeOf(child, 3).end(JSON.stringify(this.masked())).unref();
  }
}
