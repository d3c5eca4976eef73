import { posix } from "node:path";
import { known } from "../model/word.js";
import { parseArgv } from "./argv.js";
import { behaviourOf } from "./behaviour.js";
import { findBuiltIn } from "./catalog.js";
import { inherited } from "./grammar.js";
import type { Intent } from "./intent.js";
import { readCommand } from "./read.js";

const ANY = "anything";
const BUILTINS = ["eval", "exec", "source", ".", "command", "builtin", "trap"];
/** Those whose own language, or a subcommand, starts any command, though their specs cannot show it. */
const OPEN_ENDED =
  /^(?:awk|gawk|find|ssh|osascript|parallel|tmux|screen|su|(?:bun|deno)(?: run| eval)?|npm|pnpm|yarn|uv|bundle|poetry|mise|(?:docker|podman)(?: run| exec)?)$/;

const SETTINGS =
  /^(?:go env|(?:npm|pnpm|yarn|pip3?|poetry|pdm|bundle|composer|conda|mise) (?:config|c|set|settings)(?: \w+)?)$/;

/** Whether the words that follow choose a setting of a package manager. Those name registries, and programs to run. */
export const setsAnything = (words: readonly string[]): boolean => SETTINGS.test(words.join(" "));

/** Whether the words that follow this start of a command choose the code that runs: `bash`, `python -c`, `sudo`, `npx`. */
export function runsAnything(words: readonly string[]): boolean {
  const [path, ...rest] = words;
  if (path === undefined || path.includes("*")) return true;
  const name = posix.basename(path);
  if (BUILTINS.includes(name)) return rest.length === 0 || runsAnything(rest);
  if (OPEN_ENDED.test([name, ...rest].join(" "))) return true;
  const spec = findBuiltIn(name);
  if (!spec) return false;
  const argv = [name, ...rest, ANY].map(known);
  const call = parseArgv(spec, argv);
  if (inherited(call.path, "reader") === "interpreter" || spec.program === "bun") {
    const code = call.options.find(
      ({ rule }) => rule.roles[0] === "rest" || rule.roles[0] === "code" || rule.names.includes("--eval"),
    );
    const chosen = code?.value ?? call.operands[0];
    if (call.subcommand.length === 0 && (chosen?.text === ANY || chosen?.text === "-")) return true;
  }
  // Where a wrapper still lacks operands of its own, as a bare `timeout` does, the command comes after those.
  const { first = [] } = behaviourOf(call).operands;
  const padding = first.slice(call.operands.length - 1).map(() => known(ANY));
  return readCommand([...argv, ...padding], []).intents.some(startsAnything);
}

function startsAnything(intent: Intent): boolean {
  if (intent.kind === "script") {
    return (
      intent.source === "stdin" || ("text" in intent.source ? intent.source.text : intent.source.file).text === ANY
    );
  }
  if (intent.kind !== "exec") return false;
  const words = intent.argv.map((word) => word.text);
  return runsAnything(words.slice(0, words.indexOf(ANY) < 0 ? undefined : words.indexOf(ANY)));
}
