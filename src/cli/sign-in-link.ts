import { renderUnicodeCompact } from "uqr";
import { paint, print } from "./terminal.js";

export async function printSignInLink(link: string): Promise<void> {
  // The blocks are the code's light modules, so the colours are fixed for it to scan on a light terminal too.
  const code = renderUnicodeCompact(link, { border: 2 }).split("\n");
  const lines = code.map((line) => paint("whiteBright", paint("bgBlack", line)));
  await print(["Sign in with this link. It works once, within an hour.", "", `  ${link}`, "", ...lines].join("\n"));
}
