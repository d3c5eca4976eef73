// What a command's own process and the helper say to each other, one JSON value to a line.
import { mkdirSync, openSync, readlinkSync } from "node:fs";
import type { Socket } from "node:net";
import type { Environment, Site } from "../../model/site.js";
import { nameFor } from "../../platform/files.js";
import { BUILD } from "../../platform/install.js";
import type { Order } from "../order.js";

export type Request =
  | { readonly kind: "prepare"; readonly order: Order; readonly env: Environment }
  /** `pid` is the sandbox's first process, which lives until everything in the sandbox has ended. */
  | { readonly kind: "started"; readonly pid: number }
  | { readonly kind: "ended"; readonly exitCode: number; readonly output: string };

export type Reply =
  /** `argumentsFile` holds bubblewrap's options, and `entrance` those of `nsenter`, where there is a network. */
  | { readonly kind: "prepared"; readonly argumentsFile: string; readonly entrance?: readonly string[] }
  /** The script may start. */
  | { readonly kind: "checked" }
  | { readonly kind: "finished"; readonly notes: readonly string[] }
  | { readonly kind: "failed"; readonly message: string };

/** One helper serves a repository, for those who share its view of the machine. */
export function helperDirectory({ stateDir, repository }: Site): string {
  const view = ["mnt", "net", "pid"].map((name) => readlinkSync(`/proc/self/ns/${name}`));
  return `${stateDir}/sandbox/helpers/${nameFor([repository, BUILD, ...view].join(" "))}`;
}

/** A socket's path may have only 107 bytes, so it is named through an open directory. The caller closes `fd`. */
export function socketIn(directory: string): { path: string; fd: number } {
  mkdirSync(directory, { recursive: true, mode: 0o700 });
  const fd = openSync(directory, "r");
  return { path: `/proc/self/fd/${fd}/socket`, fd };
}

/** One end of a conversation. */
export class Channel<In, Out> {
  private readonly lines: string[] = [];
  private partial = "";
  private isClosed = false;
  private wake: (() => void) | undefined;

  constructor(private readonly socket: Socket) {
    socket.setEncoding("utf8").on("error", () => undefined);
    socket.on("data", (text: string) => {
      const pieces = text.split("\n");
      pieces[0] = this.partial + pieces[0];
      this.partial = pieces.pop() ?? "";
      this.lines.push(...pieces);
      this.wake?.();
    });
    socket.on("close", () => {
      this.isClosed = true;
      this.wake?.();
    });
  }

  send(message: Out): void {
    this.socket.write(`${JSON.stringify(message)}\n`);
  }

  /** Undefined once the other end has gone. */
  async receive(): Promise<In | undefined> {
    while (this.lines.length === 0 && !this.isClosed) {
      await new Promise<void>((resolve) => {
        this.wake = resolve;
      });
    }
    const line = this.lines.shift();
    return line === undefined ? undefined : JSON.parse(line);
  }

  close(): void {
    this.socket.destroySoon();
  }
}
