import { textOf, type Value } from "../syntax/value.js";

export interface Options {
  /** Each letter given, with its value if it takes one. A letter given with `+` has that before it. */
  readonly flags: ReadonlyMap<string, Value | undefined>;
  readonly operands: readonly Value[];
}

/** Reads a builtin's leading options. `valued` holds the letters that take a value. */
export function readOptions(args: readonly Value[], valued = "", signs = "-"): Options {
  const flags = new Map<string, Value | undefined>();
  let at = 0;
  while (at < args.length) {
    const text = textOf(args[at] ?? []) ?? "";
    if (text.length < 2 || !signs.includes(text.charAt(0))) break;
    at++;
    if (text === "--") break;
    for (let index = 1; index < text.length; index++) {
      const letter = text.charAt(index);
      const rest = text.slice(index + 1);
      const takesValue = valued.includes(letter);
      const value: Value | undefined = !takesValue
        ? undefined
        : rest === ""
          ? args[at++]
          : [{ kind: "text", text: rest }];
      flags.set(text.startsWith("+") ? `+${letter}` : letter, value);
      if (takesValue) break;
    }
  }
  return { flags, operands: args.slice(at) };
}

/** Whether a word that is not wholly known could start with a dash. */
export function mayBeOption(value: Value | undefined): boolean {
  if (!value || textOf(value) !== undefined) return false;
  return value[0]?.kind === "unknown" || (value[0]?.kind === "text" && value[0].text.startsWith("-"));
}
