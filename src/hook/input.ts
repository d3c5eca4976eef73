import { tooLarge } from "../hosts/payload.js";
import { LIMITS } from "../model/call.js";

/** Reads standard input to its end. */
export function readPayload(): Promise<string> {
  const chunks: Buffer[] = [];
  let size = 0;
  return new Promise((resolve, reject) => {
    process.stdin
      .on("data", (chunk: Buffer) => {
        size += chunk.length;
        if (size > LIMITS.callBytes) reject(tooLarge());
        else chunks.push(chunk);
      })
      .on("end", () => resolve(Buffer.concat(chunks).toString()))
      .on("error", reject);
  });
}
