// `NODE_OPTIONS` could load the workspace's code into Sallyport's own programs, so it passes them under another name.
import { shellQuote } from "../model/text.js";

/** The shell command that runs one of Sallyport's scripts. */
export const nodeCommand = (...words: string[]): string =>
  `SALLYPORT_NODE_OPTIONS="\${NODE_OPTIONS-}" NODE_OPTIONS= ${[process.execPath, ...words].map(shellQuote).join(" ")}`;

/** In such a script, the environment of the shell that started it. */
export function callersEnv(): NodeJS.ProcessEnv {
  const { SALLYPORT_NODE_OPTIONS, ...inherited } = process.env;
  return { ...inherited, NODE_OPTIONS: SALLYPORT_NODE_OPTIONS || undefined };
}
