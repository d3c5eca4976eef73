import { createInterface } from "node:readline/promises";

/** Puts a yes-or-no question on the terminal. Anything but a yes, the end of input included, is a no. */
export async function confirm(question: string): Promise<boolean> {
  const terminal = createInterface({ input: process.stdin, output: process.stdout });
  const closed = new Promise<string>((resolve) => terminal.once("close", () => resolve("")));
  const answer = await Promise.race([terminal.question(`${question} [y/N] `).catch(() => ""), closed]);
  terminal.close();
  return /^y(?:es)?$/i.test(answer.trim());
}
