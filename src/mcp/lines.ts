import type { Readable } from "node:stream";

export interface LineListener {
  line(text: string): void;
  /** A line passed the limit. The rest of it is dropped. */
  overflow(): void;
  /** A line has begun and has not ended yet. */
  begun?(start: string): void;
}

/** Splits at line feeds only. `readline` also splits at characters that JSON allows, and has no limit. */
export function readLines(stream: Readable, maxLength: number, listener: LineListener): void {
  let held: string | undefined = "";
  const add = (text: string): void => {
    if (held === undefined) return;
    held = held.length + text.length > maxLength ? undefined : held + text;
    if (held === undefined) listener.overflow();
  };
  const finish = (): void => {
    const text = held?.trim();
    held = "";
    if (text) listener.line(text);
  };
  stream.setEncoding("utf8");
  stream.on("data", (chunk: string) => {
    const pieces = chunk.split("\n");
    const rest = pieces.pop() ?? "";
    for (const piece of pieces) {
      add(piece);
      finish();
    }
    if (held === "" && rest.trim() !== "") listener.begun?.(rest.trim());
    add(rest);
  });
  stream.on("end", finish);
}
