// Which words of a command line are secrets, so that no record keeps them.

import { matchesWildcard } from "../model/wildcard.js";
import type { Word } from "../model/word.js";
import { findSpec } from "./catalog.js";
import { TYPED_SECRETS } from "./specs/secret-words.js";

/** The index after the last of `wanted`, where they all occur in that order. */
function after(args: readonly string[], wanted: readonly string[]): number | undefined {
  let at = 0;
  for (const pattern of wanted) {
    at = args.findIndex((arg, index) => index >= at && matchesWildcard(pattern.split("*"), arg.toLowerCase())) + 1;
    if (at === 0) return undefined;
  }
  return at;
}

function wordsAt(place: string, args: readonly string[], start: number): string[] {
  const operands = args.slice(start).filter((arg) => !arg.startsWith("-"));
  if (place === "last") return operands.slice(-1);
  if (place === "pairs")
    return args
      .slice(start)
      .flatMap((arg) => /^[\w./:-]+=(?!@)(.+)$/s.exec(arg.replace(/^--from-literal=|^-.*/s, ""))?.[1] ?? []);
  if (place.startsWith("#")) return operands.slice(Number(place.slice(1)) - 1).slice(0, 1);
  if (!place.startsWith("-")) return [];
  const option = place.replace(/\?$/, "");
  return args.flatMap((arg, index) => {
    if (arg === option) return option === place ? (args[index + 1] ?? []) : [];
    if (arg.startsWith(`${option}=`)) return arg.slice(option.length + 1);
    return option.length === 2 && arg.startsWith(option) ? arg.slice(2) : [];
  });
}

/** `input` is what the line feeds the command. It goes by the words alone, so it also holds for options and subcommands that the spec does not list. */
export function typedSecretsOf(
  argv: readonly Word[],
  input: string | undefined,
  extraSpecs: readonly unknown[],
): string[] {
  const name = argv[0]?.text ?? "";
  const table = TYPED_SECRETS.get(name) ?? (extraSpecs.length > 0 ? findSpec(name, extraSpecs)?.secrets : undefined);
  if (!table) return [];
  const args = argv.slice(1).map(({ text }) => text);
  const places = Object.entries(table).flatMap(([form, list]) => {
    const start = after(args, form.split(" ").filter(Boolean));
    return start === undefined ? [] : list.split(/[ ,]+/).map((place) => ({ place, start }));
  });
  const isTyped = (text: string): boolean =>
    text !== "" && text !== "-" && argv.some((word) => word.kind === "known" && word.text.endsWith(text));
  const words = places.flatMap(({ place, start }) => wordsAt(place, args, start)).filter(isTyped);
  return input && places.some(({ place }) => place === "stdin") ? [...words, input] : words;
}
