import { basename } from "node:path";
import type { Command } from "../../model/effect.js";
import { known, type Word } from "../../model/word.js";
import { destructionsIn } from "../../programs/destruction.js";
import type { Intent, Reading } from "../../programs/intent.js";
import { readCommand } from "../../programs/read.js";
import { typedSecretsOf } from "../../programs/typed-secrets.js";
import { gitStartedBy, repositoryEffects } from "../git/repository.js";
import { patchIntents } from "../patch.js";
import { inFrame, plainCommand } from "./commands.js";
import { alteringVariable, exportedBy } from "./environment.js";
import { fedArguments } from "./feed.js";
import { absolutePath } from "./files.js";
import { deeper, UNSEEN } from "./frame.js";
import { gateIntents } from "./gate.js";
import { type Identity, identify } from "./identity.js";
import { addEffects } from "./intents.js";
import { noteStreams, outputOf, printedToken } from "./outputs.js";
import { childShell, dialectOf, followShell, followSource } from "./scripts.js";
import { resolveServices } from "./services/index.js";
import { obeyingSettings } from "./settings.js";
import { withOption, withVariable } from "./state.js";
import { Step } from "./step.js";
import { fromWord, textOf, type Value } from "./syntax/value.js";

const SHELL_SCRIPT = /^(?!#!)|^#!.*\b(?:ba|da|z|k)?sh\b/;

/** Follows an external program, and gives what it prints. */
export function runProgram(argv: readonly Word[], outer: Step): Value {
  const first = argv[0];
  const { trace } = outer;
  if (first?.kind !== "known") return runUnnamed(argv, outer);
  const identity = identify(first.text, outer);
  const words = identity.name === first.text ? argv : argv.with(0, known(identity.name));
  const bySpec = readCommand(words, trace.context.policy.programs);
  const usesService = (): boolean =>
    identity.name !== "git" && bySpec.intents.some(({ kind }) => /^(?:service-|secret)/.test(kind));
  const variable = alteringVariable(identity.name, outer.state, trace.context, usesService);
  const step = variable ? new Step(outer.state, { ...outer.frame, altered: `${variable} is set` }) : outer;
  const reading = read(words, bySpec, identity, step);
  const command = inFrame(reading.command, step.frame);

  if (identity.match === "sure") trace.add({ kind: "invoke", command });
  else runUntrusted(argv, identity, reading, step);
  if (identity.match === "unrelated") return UNSEEN;
  // A rule may name the directory that a program is taken from.
  if (identity.match === "sure" && identity.path)
    trace.add({ kind: "invoke", command: asWritten(first.text, command) });
  if (variable) trace.add({ kind: "run", why: `${variable} may change what it does`, command, byVariable: true });
  const named = identity.match === "sure" ? command : asWritten(first.text, command);
  if (identity.match === "sure" && !variable) outer.program = command;
  const inner = carryOut(reading, named, step);
  const output =
    inner === undefined || inner === UNSEEN ? outputOf(identity.name, argv.slice(1), reading, step) : inner;
  noteStreams(first.text, reading, step);
  return variable || identity.match !== "sure" ? UNSEEN : output;
}

function read(argv: readonly Word[], bySpec: Reading, identity: Identity, step: Step): Reading {
  const own = gateIntents(argv, identity, step) ?? patchedFiles(argv, step);
  if (own) return { command: plainCommand(argv, step.frame), intents: own };
  const { programs } = step.trace.context.policy;
  const plain = obeyingSettings(bySpec, step);
  const typed = typedSecretsOf(argv, textOf(step.frame.input.value), programs);
  const reading = typed.length === 0 ? plain : { ...plain, command: { ...plain.command, typed } };
  const altered = `${identity.name} may be any program`;
  return resolveServices(
    argv,
    reading,
    identity.match === "sure" ? step : new Step(step.state, { ...step.frame, altered }),
  );
}

/** Codex's `apply_patch`, which takes its patch as an argument or on standard input. */
function patchedFiles(argv: readonly Word[], { frame }: Step): readonly Intent[] | undefined {
  if (argv[0]?.text !== "apply_patch" && argv[0]?.text !== "applypatch") return undefined;
  const patch = argv[1];
  const text = textOf(patch ? fromWord(patch) : frame.input.taken ? UNSEEN : frame.input.value);
  return text === undefined ? [{ kind: "unknown", why: "the patch is known only at run time" }] : patchIntents(text);
}

const asWritten = (word: string, command: Command): Command => ({ ...command, words: command.words.with(0, word) });

/** Where only its directory is unknown, as in `$ROOT/bin/tool`, a program still has a name. */
function runUnnamed(argv: readonly Word[], step: Step): Value {
  const command = plainCommand(argv, step.frame);
  const last = argv[0] && fromWord(argv[0]).at(-1);
  step.trace.add({ kind: "invoke", command });
  if (last?.kind === "text" && /\/[^/]+$/.test(last.text) && argv[0]?.kind === "unknown") {
    step.trace.add({ kind: "run", why: "lies at a path that is known only at run time", command });
    runProgram(
      [known(basename(last.text)), ...argv.slice(1)],
      new Step(step.state, { ...step.frame, altered: "its path is unknown" }),
    );
  } else step.trace.add({ kind: "unknown", why: `the program ${argv[0]?.text} is known only at run time`, command });
  step.trace.disk.noteOpaque();
  return UNSEEN;
}

/** A file that an agent could have written is `run`, yet restrictions on the program that it is named after hold. */
function runUntrusted(argv: readonly Word[], { path, match, doubt }: Identity, reading: Reading, step: Step): void {
  const { trace, frame } = step;
  const word = argv[0]?.text ?? "";
  const command = asWritten(word, inFrame(reading.command, frame));
  trace.add({ kind: "invoke", command });
  trace.add({ kind: "invoke", command: { ...reading.command, altered: `${word} may be any program` } });
  const destroys = match === "unrelated" ? destructionsIn(reading.intents).filter(({ unsure }) => !unsure) : [];
  trace.add({
    kind: "run",
    why: doubt ?? "is not a system or toolchain program",
    command,
    ...(destroys[0] && { destroys }),
  });
  for (const intent of match === "unrelated" ? reading.intents : []) {
    if (intent.kind === "forbidden") trace.add({ ...intent, command, kind: "forbidden" });
  }
  const source = path && trace.written.get(trace.disk.realPath(path));
  if (source && SHELL_SCRIPT.test(source)) {
    const shell = childShell(argv, dialectOf(source.split("\n", 1).join()), step);
    followSource(source, shell.state, shell.frame);
  }
  trace.disk.noteOpaque();
}

/** Turns intents into effects. Gives the output, where it is that of another command or of the repository. */
function carryOut(reading: Reading, command: Command, outer: Step): Value | undefined {
  const { trace } = outer;
  trace.disk.noteSucceeded(outer.frame.succeeded);
  let step = outer;
  let output: Value | undefined;
  for (const intent of reading.intents) {
    switch (intent.kind) {
      case "chdir":
        step = movedTo(intent.path, reading, command, step);
        break;
      case "exec":
        output = runInner(intent, reading, command, step);
        break;
      case "script":
        output = followShell(intent, command, step);
        break;
      case "repository":
        output = askRepository(reading, command, step);
        break;
      default:
        addEffects(intent, command, step);
    }
  }
  for (const effect of gitStartedBy(command, step.cwd, trace.disk)) trace.add(effect);
  if (reading.intents.some(({ kind }) => kind === "run")) trace.disk.noteOpaque();
  return output;
}

function movedTo(directory: Word, { parsed }: Reading, command: Command, step: Step): Step {
  const path = absolutePath(directory, step.cwd);
  if (parsed?.operands.some(({ kind }) => kind === "paths")) {
    step.trace.add({ kind: "run", why: "takes paths that were found in another directory", command });
  }
  return new Step(
    { ...withVariable(step.state, "PWD", undefined), cwd: path && step.trace.disk.realPath(path) },
    step.frame,
  );
}

function askRepository(reading: Reading, command: Command, step: Step): Value | undefined {
  const { state, cwd, trace, frame } = step;
  const variables = exportedBy(state, trace.context).map(([name, value]) => [name, value && textOf(value)]);
  const given = {
    variables: Object.fromEntries(variables),
    stdin: frame.input.taken ? undefined : textOf(frame.input.value),
  };
  const { effects, output, intents } = repositoryEffects({ ...reading, command }, cwd, trace.disk, given);
  for (const effect of effects) trace.add(effect);
  if (intents) return carryOut({ command, intents }, command, new Step(state, deeper(frame)));
  if (output?.kind === "paths") return [{ ...output, base: cwd }];
  if (output?.kind === "unknown" && output.token) return printedToken(command);
  return output && fromWord(output.kind === "known" ? known(`${output.text}\n`) : output);
}

function runInner(intent: Extract<Intent, { kind: "exec" }>, reading: Reading, command: Command, outer: Step): Value {
  const { trace } = outer;
  const [name = ""] = command.words;
  const isRunner = intent.runner || (!intent.elevated && reading.intents.some(({ kind }) => kind === "run"));
  const step = new Step(outer.state, {
    ...deeper(outer.frame),
    ...(intent.elevated && { altered: outer.frame.altered ?? name }),
    ...(isRunner && { runner: outer.frame.runner ?? command }),
    ...(intent.feed && !intent.feed.from && { input: { from: "outside", value: UNSEEN } }),
  });
  if (intent.elevated && !reading.intents.some(({ kind }) => kind === "service-change"))
    trace.add({ kind: "service-change", why: "runs a command as another user", command });
  if (intent.elevated || (name === "env" && command.words[1]?.startsWith("-")))
    step.state = withOption(step.state, "scrubbed");
  for (const { name, value } of intent.env ?? [])
    step.assignItems(name, [fromWord(value)], { exported: true, array: false });
  trace.spend(1);
  const outputs = fedArguments(intent, reading, outer).map((argv) =>
    argv.length > 0 ? runProgram(argv, step) : UNSEEN,
  );
  return intent.feed || isRunner ? UNSEEN : (outputs[0] ?? UNSEEN);
}
