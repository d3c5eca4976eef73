import { either, type Flow, UNSEEN } from "../frame.js";
import { NUMBERED_LINES } from "../printed-numbers.js";
import type { State } from "../state.js";
import { type Call, Step } from "../step.js";
import { followName } from "../syntax/arithmetic.js";
import { separatorsIn } from "../syntax/fields.js";
import { anyWords, literal, pathsIn, textOf, token, unknown, type Value } from "../syntax/value.js";
import { type Options, readOptions } from "./options.js";

const MAX_LINES = 12;

export function readLine({ args, step }: Call): Flow {
  const { flags, operands } = readOptions(args, "adinNptu");
  const array = flags.get("a");
  const names = (array ? [array] : operands.length > 0 ? operands : [literal("REPLY")]).map((name) =>
    followName(name, step),
  );
  const isPlain = !array && names.length === 1 && (operands.length === 0 || textOf(operands[0] ?? []) === names[0]);
  const isNumbered = names.length > 1 && splitsOffNumber(flags, step);
  const lines = linesOnInput(flags, step);
  const assigned = (line?: Value): State => {
    const own = new Step(step.state, step.frame);
    for (const name of names) {
      if (name !== undefined)
        own.assignItems(
          name,
          [line ?? (isPlain || names.length > 1 ? unknown(`$${name}`) : anyWords(`$${name}`))],
          array && { array: true },
        );
    }
    return own.state;
  };
  const atEnd = assigned();
  if (
    isNumbered &&
    names[0] !== undefined &&
    names.lastIndexOf(names[0]) === 0 &&
    textOf(operands[0] ?? []) === names[0]
  ) {
    const own = new Step(atEnd, step.frame);
    own.assignItems(names[0], [token("$line")]);
    return { ok: [own.state], failed: [atEnd], output: [] };
  }
  return { ok: isPlain && lines ? lines.map(assigned) : [atEnd], failed: [atEnd], output: [] };
}

/** In `grep -n ... | while IFS=: read number rest`, the first field is a number. */
function splitsOffNumber(flags: Options["flags"], step: Step): boolean {
  const { value, taken } = step.frame.input;
  const takesLines = taken !== "bytes" && [...flags.keys()].every((flag) => flag === "r");
  return value === NUMBERED_LINES && takesLines && separatorsIn(step) === ":";
}

/** What any one line of standard input may be. */
function linesOnInput(flags: Options["flags"], step: Step): readonly Value[] | undefined {
  const { input } = step.frame;
  const delimiter = flags.has("d") ? textOf(flags.get("d") ?? UNSEEN) : "\n";
  const takesLines =
    [...flags.keys()].every((flag) => "rsd".includes(flag)) && (delimiter === "\n" || delimiter === "");
  const value = takesLines && input.taken !== "bytes" ? input.value : UNSEEN;
  if (input.taken !== "bytes") input.taken = takesLines ? "lines" : "bytes";
  const separators = separatorsIn(step);
  if (separators === undefined || /\S/.test(separators)) return undefined;
  const paths = pathsIn(value);
  if (paths)
    return [[{ ...paths, text: "$line", several: false, cut: paths.cut || !flags.has("r") || delimiter !== "" }]];
  if (value.length === 1 && value[0]?.kind === "token") return [[{ ...value[0], text: "$line", several: false }]];
  const lines = delimiter === "\n" ? textOf(value)?.replace(/\n$/, "").split("\n") : undefined;
  return lines && lines.length <= MAX_LINES && !lines.some((line) => /^\s|\s$|\\/.test(line))
    ? lines.map(literal)
    : undefined;
}

export function readLines({ name: builtin, args, step }: Call): Flow {
  const { flags, operands } = readOptions(args, "dnOsuCc");
  if (flags.has("C")) step.doubt("unknown", `${builtin} -C runs a command for the lines that it reads`);
  const { input } = step.frame;
  const paths = flags.size === 1 && flags.has("t") && input.taken !== "bytes" ? pathsIn(input.value) : undefined;
  input.taken = "bytes";
  const name = followName(operands[0] ?? literal("MAPFILE"), step);
  if (name !== undefined)
    step.assignItems(name, [paths ? [{ ...paths, several: true, cut: true }] : anyWords(`$${name}`)], { array: true });
  return either(step.state);
}

export function readOption({ args, step }: Call): Flow {
  for (const name of [followName(args[1] ?? [], step), "OPTARG"]) if (name) step.assign(name, unknown(`$${name}`));
  return either(step.state);
}
