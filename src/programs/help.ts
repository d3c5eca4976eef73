import { intentsOfDeed } from "./deeds.js";
import type { Intent } from "./intent.js";
import type { Invocation } from "./invocation.js";
import { entryFor } from "./names.js";
import { textOf } from "./words.js";

const HELP = "--help, --version";

/** What a request for help or a version asks for; `undefined` for any other command line. */
export function intentsOfHelp(call: Invocation): Intent[] | undefined {
  const word = textOf(call.argv.at(-1));
  if (word === undefined) return undefined;
  if (isVouchedFor(call, word)) return [];
  if (call.operands.length > 0 || call.argv.length !== call.subcommand.length + 2 || word[0] !== "-") return undefined;
  const deeds = call.path.flatMap((spec) => spec.does ?? []);
  const about = call.spec.about ?? (deeds.includes("run") || call.program.about === "" ? "" : HELP);
  if (deeds.includes("repository") && call.spec.about === undefined) return undefined;
  if (entryFor(about, word)) return [];
  return entryFor(HELP, word) ? intentsOfDeed("run", call) : undefined;
}

/** Whether the line is subcommands and then one of the program's `helps`, which the last of them has no other use for. */
function isVouchedFor({ program, spec, argv, subcommand, options, tables }: Invocation, word: string): boolean {
  if (!entryFor(program.helps ?? "", word) || tables.some((table) => table.has(word))) return false;
  const between = argv.slice(1, -1);
  if (options.length !== (word[0] === "-" ? 1 : 0) || !between.every((each) => /^\w[\w:-]*$/.test(textOf(each) ?? "")))
    return false;
  const mayBeUnlisted = subcommand.length > 0 && spec.commands !== undefined;
  return between.length <= subcommand.length + Number(mayBeUnlisted);
}
