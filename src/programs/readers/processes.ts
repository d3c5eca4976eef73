import type { Word } from "../../model/word.js";
import type { Invocation } from "../invocation.js";
import { splits, textOf } from "../words.js";
import type { Addition } from "./addition.js";

/** A word that ends in an option whose value is the next word. BSD's bundles have no dash. */
const TAKES_VALUE =
  /^(?:-[AaefFlLHwTjxcm]*[oOCuUgGpt]|[ac-jlmnr-su-x]*[oOkU]|--(?:sort|format|[uU]ser|[gG]roup|p?pid|sid|tty))$/;

/** BSD's `e` and macOS's `-E` show each process's environment. */
function asksForEnvironment({ text }: Word, previous = "", earlier = ""): boolean {
  if (/\benv(?:iron)?\b|^-[A-Za-z]*E/.test(text)) return true;
  const isValue = TAKES_VALUE.test(previous) && !TAKES_VALUE.test(earlier);
  return !isValue && /^[A-Za-np-z]*e/.test(text);
}

export function readPs(call: Invocation): Addition {
  const words = call.argv.slice(1);
  const texts = words.map(({ text }) => text);
  // The second reading fails at a name such as the one after `-u`.
  const bundles = texts.filter(
    (text, at) =>
      /^-[A-Za-z]/.test(text) &&
      texts[at - 1] !== "--sort" &&
      !(/^-[ef]*[uC]$/.test(text) && /^[a-z]/.test(texts[at + 1] ?? "")),
  );
  // Where the options make no sense with their dashes, Linux reads them again as BSD's, and `-e` becomes `e`.
  const mayBeBsd =
    bundles.some((text) => /^-[^oO]*e/.test(text)) &&
    !bundles.every((text) => /^-[AaefFlLHwTj]*(?:[oO].*)?$/.test(text));
  const mayShow = words.some((word, index) => {
    const previous = words[index - 1]?.text;
    if (word.kind === "known") return asksForEnvironment(word, previous, words[index - 2]?.text);
    return word.kind === "paths" || (!word.token && (splits(word) || !/^-\w*p$/.test(previous ?? "")));
  });
  return mayBeBsd || mayShow ? { behaviour: { does: ["secret"], why: "may print the environments of processes" } } : {};
}

/** Signal 0 only asks whether a process is there. */
export function readKill(call: Invocation): Addition {
  const onlyAsks = /^-[0l]$/.test(textOf(call.argv[1]) ?? "") && call.options.length === 1;
  return onlyAsks ? { behaviour: { does: ["service-read"], why: undefined } } : {};
}

/** A word that ends in `;` starts another command, and a format can run one. */
export function readTmux(call: Invocation): Addition {
  const hidesCommand = call.argv.some((word) => word.kind !== "known" || /;$|#\(|#\{[^}]*:|#\{[A-Z]/.test(word.text));
  return hidesCommand ? { doubt: "may hold a further command" } : {};
}
