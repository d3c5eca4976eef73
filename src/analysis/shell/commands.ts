import type { Command } from "../../model/effect.js";
import type { Word } from "../../model/word.js";
import type { Frame } from "./frame.js";

/** A command as rules see it, with what surrounds it. */
export const inFrame = (command: Command, { altered, runner }: Frame): Command =>
  altered || runner ? { ...command, ...(altered && { altered }), ...(runner && { runner }) } : command;

/** A command of which nothing is known but its words. */
export function plainCommand(argv: readonly Word[], frame: Frame): Command {
  const unknown = argv.flatMap((word, index) => (word.kind === "known" ? [] : [index]));
  return inFrame({ words: argv.map((word) => word.text), stem: 1, ...(unknown.length > 0 && { unknown }) }, frame);
}
