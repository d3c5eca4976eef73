import { constants } from "node:fs";
import { type FileHandle, mkdir, open, readlink } from "node:fs/promises";
import { basename, dirname } from "node:path";
import { resolveExisting } from "../analysis/site.js";
import { analyseCall, refusal } from "../analysis/tools.js";
import type { Clearance } from "../model/clearance.js";
import { withPoint } from "../undo/around-tool.js";
import type { Executor } from "./registry.js";

export interface BashOptions {
  /** For a call with no `timeout` of its own. 30 s unless set. */
  readonly timeoutMs?: number;
  /** For each stream, beyond which the middle is cut out. 64 KiB unless set. */
  readonly maxOutputBytes?: number;
}

export interface BashOutput {
  readonly stdout: string;
  readonly stderr: string;
  readonly exitCode: number;
}

const BASH_TIMEOUT_MS = 30_000;
const MAX_ASKED_TIMEOUT_MS = 600_000;
const MAX_OUTPUT_BYTES = 64 * 1024;
const MAX_READ_BYTES = 8 * 2 ** 20;
/** From macOS's `sys/fcntl.h`. Node has no name for it. */
const O_NOFOLLOW_ANY = 0x20000000;

/** A failure that still has something to show. */
export class PartialOutput extends Error {
  constructor(
    message: string,
    readonly output: unknown,
  ) {
    super(message);
  }
}

function bash({ timeoutMs: usualMs = BASH_TIMEOUT_MS, maxOutputBytes = MAX_OUTPUT_BYTES }: BashOptions): Executor {
  return {
    analyse: analyseCall,
    async run(clearance, signal, record): Promise<BashOutput> {
      const { timeout } = clearance.call.input;
      const timeoutMs = typeof timeout === "number" && timeout > 0 ? Math.min(timeout, MAX_ASKED_TIMEOUT_MS) : usualMs;
      const { runShell } = await import("../sandbox/execute.js");
      const options = { streams: "capture", timeoutMs, maxOutputBytes, signal } as const;
      const ended = await runShell(clearance, options);
      await record?.(ended);
      const { stdout, stderr, exitCode, stopped } = ended;
      const output = { stdout, stderr, exitCode };
      if (stopped === undefined) return output;
      const why = stopped === "timeout" ? `timed out after ${timeoutMs / 1000} s` : "was cancelled";
      throw new PartialOutput(`the command ${why}, and all that it started was ended`, output);
    },
    faultIn(output) {
      const { exitCode } = output as BashOutput;
      return exitCode === 0 ? undefined : `the command exited with code ${exitCode}`;
    },
  };
}

const changed = (path: string): Error => new Error(`${path} has changed since it was judged`);

/** The real path in the verdict. A link that has appeared on the way to it since would lead somewhere unjudged. */
function judgedPath({ analysis }: Clearance, kind: "read" | "write"): string {
  const effect = analysis.effects.find((each) => each.kind === kind);
  if (!effect || !("path" in effect)) throw new Error("it is not a regular file");
  if (resolveExisting(effect.path) !== effect.path) throw changed(effect.path);
  return effect.path;
}

/**
 * Contained code may be swapping a directory for a link at this instant. Linux can say which directory was opened, and
 * macOS can refuse a link anywhere in a path.
 */
async function openThroughNoLink(path: string, flags: number): Promise<FileHandle> {
  if (process.platform !== "linux") return open(path, flags | O_NOFOLLOW_ANY);
  const directory = await open(dirname(path), constants.O_RDONLY | constants.O_DIRECTORY);
  try {
    const opened = `/proc/self/fd/${directory.fd}`;
    if ((await readlink(opened)) !== dirname(path)) throw changed(path);
    return await open(`${opened}/${basename(path)}`, flags | constants.O_NOFOLLOW).catch((error: Error) => {
      throw Object.assign(error, { message: error.message.replace(opened, () => dirname(path)) });
    });
  } finally {
    await directory.close();
  }
}

/** Without O_NONBLOCK, opening a named pipe would wait for ever. */
async function withFile<Result>(
  path: string,
  flags: number,
  use: (file: FileHandle, size: number) => Promise<Result>,
): Promise<Result> {
  const file = await openThroughNoLink(path, flags | constants.O_NONBLOCK);
  try {
    const stats = await file.stat();
    if (!stats.isFile()) throw new Error(`${path} is not a regular file`);
    return await use(file, stats.size);
  } finally {
    await file.close();
  }
}

const read: Executor = {
  analyse: analyseCall,
  run: (clearance, signal) =>
    withFile(judgedPath(clearance, "read"), constants.O_RDONLY, async (file, size) => {
      if (size <= MAX_READ_BYTES) return file.readFile({ encoding: "utf8", signal });
      throw new Error(`the file is over the limit of ${MAX_READ_BYTES / 2 ** 20} MB. Read part of it with Bash`);
    }),
};

const write: Executor = {
  analyse: (call, context) =>
    typeof call.input.content === "string"
      ? analyseCall(call, context)
      : refusal('the call cannot be read: Write needs "content" as text'),
  run: (clearance) =>
    withPoint(clearance, async () => {
      const content = Buffer.from(String(clearance.call.input.content));
      await mkdir(dirname(judgedPath(clearance, "write")), { recursive: true });
      const path = judgedPath(clearance, "write");
      await withFile(path, constants.O_WRONLY | constants.O_CREAT | constants.O_TRUNC, (file) =>
        file.writeFile(content),
      );
      return `Wrote ${content.length} bytes to ${path}.`;
    }),
};

/** `Bash {command}`, `Read {file_path}` and `Write {file_path, content}`. */
export const readyTools = (options: BashOptions = {}): ReadonlyMap<string, Executor> =>
  new Map([
    ["Bash", bash(options)],
    ["Read", read],
    ["Write", write],
  ]);
