import { known, type Word } from "../model/word.js";
import { parseArgv } from "./argv.js";
import { behaviourOf, type Settled } from "./behaviour.js";
import { findSpec } from "./catalog.js";
import { commandOf } from "./command.js";
import { intentsOfDeed, intentsOfDoubt } from "./deeds.js";
import { destructionsOf, withDestructions } from "./destruction.js";
import { findDoubt } from "./doubts.js";
import { inherited } from "./grammar.js";
import { intentsOfHelp } from "./help.js";
import type { Intent, Reading } from "./intent.js";
import type { Invocation } from "./invocation.js";
import { spellingsOf } from "./names.js";
import { outputOf } from "./output.js";
import { readers } from "./readers/index.js";
import { type CastWord, castOperands, commandIntents, intentsOfRole } from "./roles.js";
import type { ProgramSpec } from "./spec.js";

const UNKNOWN_PROGRAM: ProgramSpec = {
  program: "",
  does: "run",
  why: "is not a known program",
  open: true,
  commands: {},
};

/** What a simple command asks for, going by its words alone. `argv[0]` is the program's resolved name. */
export const readCommand = (argv: readonly Word[], extraSpecs: readonly unknown[]): Reading =>
  readWithSpec(findSpec(argv[0]?.text ?? "", extraSpecs) ?? UNKNOWN_PROGRAM, argv);

export function readWithSpec(program: ProgramSpec, argv: readonly Word[]): Reading {
  const call = parseArgv(program, argv);
  const plain = behaviourOf(call);
  const command = commandOf(call, plain);
  const help = intentsOfHelp(call);
  if (help) return { command, intents: help, parsed: call };

  const reader = inherited(call.path, "reader");
  const addition = reader ? readers[reader](call, plain) : {};
  const behaviour = addition.behaviour ? { ...plain, ...addition.behaviour } : plain;
  const operands = castOperands(call.operands, behaviour.operands);
  const cast = castValues(call, behaviour).concat(operands);
  if (behaviour.writes) cast.push({ word: known(behaviour.writes), role: "write-tree" });
  const intents = statedIntents(call, behaviour, cast).concat(
    commandIntents(operands, behaviour),
    addition.intents ?? [],
  );
  const doubt = call.doubts[0] ?? addition.doubt ?? findDoubt(call, behaviour, cast);
  const destroys = destructionsOf(call).concat(addition.destroys ?? []);
  if (doubt !== undefined) {
    const doubted = tidy([...intents, ...intentsOfDoubt(doubt, call, behaviour)]);
    return { command, intents: withDestructions(doubted, destroys), parsed: call };
  }
  return {
    command,
    intents: withDestructions(tidy(intents), destroys),
    output: addition.output ?? outputOf(call, behaviour, intents),
    parsed: call,
    settings: intents.some(({ kind }) => kind === "service-read") ? settingsOf(call) : undefined,
  };
}

/** What the spec says outright of the command, its options and its words. */
function statedIntents(call: Invocation, behaviour: Settled, cast: readonly CastWord[]): Intent[] {
  const intents: Intent[] = [];
  const add = (intent: Intent): void => void intents.push(intent);
  for (const deed of behaviour.does) intentsOfDeed(deed, call, behaviour.why).forEach(add);
  for (const { rule } of call.options) if (rule.deed) intentsOfDeed(rule.deed, call).forEach(add);
  for (const word of cast) intentsOfRole(word, behaviour).forEach(add);
  return intents;
}

/** A package manager works in the sandbox. A client of a service needs its credentials, so a person is asked. */
function settingsOf(call: Invocation): Reading["settings"] {
  const obeys = inherited(call.path, "obeys");
  if (!obeys) return undefined;
  const files = Object.entries(obeys).flatMap(([names, pattern]) =>
    spellingsOf(names).map((name) => ({ name, pattern })),
  );
  return { files, instead: [call.program.does].flat().includes("run") ? "run" : "service-change" };
}

function castValues(call: Invocation, { operands }: Settled): CastWord[] {
  const firstOperand = call.program.bsdOrder ? call.positions[0] : undefined;
  const cast: CastWord[] = [];
  for (const { values, rule, position } of call.options) {
    values.forEach((word, index) => {
      cast.push({ word, role: rule.roles[index] ?? "text" });
      const mayBeOperand =
        position > (firstOperand ?? position) && word === call.argv[position] && /[a-z/]/i.test(word.text);
      if (mayBeOperand) cast.push({ word, role: operands.each });
    });
  }
  return cast;
}

const MOVED_OR_MERGED: ReadonlySet<Intent["kind"]> = new Set(["chdir", "run", "service-read", "service-change"]);

/** Directory changes come first, since they hold for the whole command, and no deed is stated twice. */
function tidy(intents: readonly Intent[]): readonly Intent[] {
  if (intents.length < 2 || !intents.some(({ kind }) => MOVED_OR_MERGED.has(kind))) return intents;
  const first = (kind: Intent["kind"]): Intent | undefined => intents.find((intent) => intent.kind === kind);
  const change = first("service-change");
  const kept = [first("run"), change ?? first("service-read")];
  const isRepeat = (intent: Intent): boolean =>
    (intent.kind === "run" || intent.kind.startsWith("service-")) && !kept.includes(intent);
  return [
    ...intents.filter((intent) => intent.kind === "chdir"),
    ...intents.filter((intent) => intent.kind !== "chdir" && !isRepeat(intent)),
  ];
}
