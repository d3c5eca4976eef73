import { known, type Word } from "../../model/word.js";
import type { Intent } from "../intent.js";
import { hasOption, type Invocation, optionsNamed, valuesOf } from "../invocation.js";
import { readFile } from "../roles.js";
import { textOf } from "../words.js";
import type { Addition } from "./addition.js";
import { parseSedScript, type SedScript } from "./sed-script.js";

const filesOf = ({ reads, writes }: SedScript): Intent[] => [
  ...reads.map((path): Intent => ({ kind: "read", path: known(path) })),
  ...writes.map((path): Intent => ({ kind: "write", path: known(path) })),
];

function readScript(pieces: readonly Word[]): Addition {
  if (pieces.some((piece) => piece.kind !== "known")) return { doubt: "has a script that is known only at run time" };
  const text = pieces.map((piece) => piece.text).join("\n");
  const script = parseSedScript(text, true);
  const variant = text.includes("[") ? parseSedScript(text, false) : undefined;
  const intents = [...filesOf(script), ...(variant && !variant.problem ? filesOf(variant) : [])];
  if (script.problem === "runs" || variant?.problem === "runs")
    return { intents, doubt: "runs a command from its script" };
  return script.problem ? { intents, doubt: "has a script that could not be read" } : { intents };
}

function editIntents(path: Word, suffix: string): Intent[] {
  const backup: Intent[] = suffix && path.kind === "known" ? [{ kind: "write", path: known(path.text + suffix) }] : [];
  return [{ kind: "read", path }, { kind: "write", path }, ...backup];
}

export function readSed(call: Invocation): Addition {
  const inPlace = optionsNamed(call, "-i").at(-1);
  // BSD's -i takes the next word as its suffix. An empty word, or one like `.bak`, can only be meant that way.
  const follower = inPlace && !inPlace.value ? call.positions.indexOf(inPlace.position + 1) : -1;
  const bsdSuffix = /^(?:\.[\w.~-]*)?$/.exec(textOf(call.operands[follower]) ?? "-")?.[0];
  const operands = call.operands.filter((_, index) => bsdSuffix === undefined || index !== follower);
  const hasScriptOption = hasOption(call, "-e", "-f");
  const files = operands.slice(hasScriptOption ? 0 : 1);
  const given = readScript(hasScriptOption ? valuesOf(call, "-e") : operands.slice(0, 1));
  // BSD's options end at the first operand, which is then the script.
  const firstOperand = call.positions[bsdSuffix !== undefined && follower === 0 ? 1 : 0] ?? call.argv.length;
  const isAmbiguous = firstOperand < (optionsNamed(call, "-e")[0]?.position ?? 0);
  const script = isAmbiguous ? { ...given, doubt: "has an operand that may be taken for its script" } : given;
  const named = script.intents ?? [];
  if (!inPlace) return { ...script, intents: [...named, ...files.flatMap(readFile)] };

  const suffix = bsdSuffix ?? inPlace.value?.text ?? "";
  // Where the files are not known by name, only the usual suffixes are sure to make no name that matters.
  const usable = files.every((file) => file.kind === "known") ? /^[\w.~-]*$/ : /^(?:|~|\.bak|\.orig|\.tmp)$/;
  const isPlainSuffix = usable.test(suffix) && inPlace.value?.kind !== "unknown";
  // Any other word there is the script to GNU sed, while to BSD's the script is the word after it.
  const bsdScript = follower === 0 && bsdSuffix === undefined && files.length > 1 ? textOf(files[0]) : undefined;
  const onBsd = bsdScript !== undefined && /\s/.test(bsdScript) ? filesOf(parseSedScript(bsdScript, true)) : [];
  return {
    intents: [...named, ...onBsd, ...files.flatMap((file) => editIntents(file, isPlainSuffix ? suffix : ""))],
    doubt: script.doubt ?? (isPlainSuffix ? undefined : "puts its backups elsewhere"),
  };
}
