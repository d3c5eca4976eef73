import type { Command } from "../../model/effect.js";
import type { Word } from "../../model/word.js";
import { sourceOf, unknownIndices } from "../../model/word.js";
import type { Frame } from "./frame.js";

/** A command as rules see it, with what surrounds it. */
export const inFrame = (command: Command, { altered, runner }: Frame): Command =>
  altered || runner ? { ...command, ...(altered && { altered }), ...(runner && { runner }) } : command;

/** A command of which nothing is known but its words. */
export function plainCommand(argv: readonly Word[], frame: Frame): Command {
  const words = argv.map(sourceOf);
  const unknown = unknownIndices(argv);
  return inFrame(unknown ? { words, stem: 1, unknown } : { words, stem: 1 }, frame);
}
