// Carries a script's output to where it is wanted, with secrets masked on the way.
import { spawn } from "node:child_process";
import type { Socket } from "node:net";
import { builtFile } from "../platform/install.js";
import type { Streams } from "./backend.js";
import type { CappedOutput } from "./capped-output.js";
import { pipeOf } from "./child.js";
import type { OutputFd, Parent, Shell } from "./parent.js";
import { type Masked, Masker } from "./secrets/mask.js";

/** How long an unfinished line waits for its rest. */
const PAUSE_MS = 10;
/** How long to wait for the end of a stream, which a background job may hold open for ever. Time spent writing is extra. */
const DRAIN_STEPS = 8;
const DRAIN_STEP_MS = 50;
const MAX_TAIL_BYTES = 8 * 1024;
const NEWLINE = 0x0a;

export type Capture = Readonly<Record<"stdout" | "stderr", CappedOutput>>;

/** The parents whose error output has last stopped within a line. */
const withinLine = new WeakSet<Parent>();

/** Ends the error output with lines of Sallyport's own. */
export function writeNotes(parent: Parent, lines: string): void {
  if (lines !== "") parent.say(withinLine.delete(parent) ? `\n${lines}` : lines);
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

/** Settles when the stream has ended, or after one step of waiting for that. */
const drainStep = (stream: Socket): Promise<void> =>
  new Promise((resolve) => {
    const end = (): void => {
      clearTimeout(timer);
      stream.off("close", end);
      resolve();
    };
    const timer = setTimeout(end, DRAIN_STEP_MS);
    stream.once("close", end);
  });

/** Into `capture`, where the script then has no input, or else into the parent's two streams. */
export class MaskedOutputs implements Streams {
  readonly hasInput: boolean;
  readonly isMerged: boolean;
  /** Called when the reader of the parent's output has gone. */
  onBroken: (() => void) | undefined;
  private found: Masked | undefined;
  /** The end of each stream, since `2>&1` sends errors to either. */
  private readonly tails = new Map<number, Buffer>();
  /** Of each stream, the last piece that was passed on. The stream waits for it. */
  private readonly writes = new Map<OutputFd, Promise<void>>();

  /** `find` is not called before the sandbox has noted the workspace's env files. */
  constructor(
    private readonly find: () => Masked,
    private readonly parent: Parent,
    private readonly capture?: Capture,
  ) {
    this.hasInput = !capture;
    this.isMerged = !capture && parent.isMerged;
  }

  get lastErrors(): string {
    return [...this.tails.values()].join("\n");
  }

  getReady(): void {
    new Masker(this.masked()).push(Buffer.from("ready\n"));
  }

  follow(shell: Shell): () => Promise<unknown> {
    const drains = ([1, 2] as const).map((fd) => {
      const stream = shell.pipe(fd);
      const finish = passMasked(
        stream,
        () => this.masked(),
        (bytes) => this.take(stream, fd, bytes),
      );
      return async (): Promise<void> => {
        for (let step = 0; step < DRAIN_STEPS && !stream.closed; step++) {
          await this.writes.get(fd);
          if (!stream.closed) await drainStep(stream);
        }
        // What has been read from the pipe, and waits.
        while (stream.read() !== null);
        finish();
        if (!stream.closed && !this.capture) this.handOver(stream, fd);
        stream.destroy();
        await this.writes.get(fd);
      };
    });
    return () => Promise.all(drains.map((drain) => drain()));
  }

  private masked(): Masked {
    this.found ??= this.find();
    return this.found;
  }

  private take(stream: Socket, fd: OutputFd, bytes: Buffer): void {
    if (bytes.length === 0) return;
    const recent =
      bytes.length >= MAX_TAIL_BYTES ? bytes : Buffer.concat([this.tails.get(fd) ?? Buffer.alloc(0), bytes]);
    this.tails.set(fd, recent.subarray(-MAX_TAIL_BYTES));
    if (this.capture) this.capture[fd === 1 ? "stdout" : "stderr"].add(bytes);
    else this.passOn(stream, fd, bytes);
  }

  private passOn(stream: Socket, fd: OutputFd, bytes: Buffer): void {
    const { parent } = this;
    if (fd === 2 || this.isMerged) withinLine[bytes.at(-1) === NEWLINE ? "delete" : "add"](parent);
    stream.pause();
    const written = parent.write(fd, bytes).then((hasReader) => {
      if (!hasReader) this.onBroken?.();
      if (this.writes.get(fd) === written) stream.resume();
    });
    this.writes.set(fd, written);
  }

  /** A background job goes on writing after the command has ended, so a process of its own takes over the masking. */
  private handOver(stream: Socket, fd: OutputFd): void {
    this.parent.lend(fd, (descriptor) => {
      const child = spawn(process.execPath, [builtFile("mask.cjs")], {
        cwd: "/",
        env: {},
        detached: true,
        stdio: [stream, descriptor, "ignore", "pipe"],
      });
      child.on("error", () => undefined).unref();
      // It starts once it has been told what to mask.
      const start = (): void => void pipeOf(child, 3).end(JSON.stringify(this.masked())).unref();
      this.writes.set(fd, Promise.resolve(this.writes.get(fd)).then(start));
    });
  }
}
