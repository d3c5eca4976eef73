// How the sandbox's processes talk over a socket, one JSON value to a line.
import { mkdirSync, openSync } from "node:fs";
import type { Socket } from "node:net";

/** A socket's path may have only 107 bytes, so Linux names it through an open directory. The caller closes `fd`. */
export function socketIn(directory: string): { path: string; fd: number } {
  mkdirSync(directory, { recursive: true, mode: 0o700 });
  const fd = openSync(directory, "r");
  return { path: `${process.platform === "darwin" ? directory : `/proc/self/fd/${fd}`}/socket`, fd };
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
