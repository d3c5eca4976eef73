import { either, type Flow, succeeds } from "../frame.js";
import type { Call } from "../step.js";
import { textOf } from "../syntax/value.js";
import { defineAlias, evaluate, setTrap, source } from "./code.js";
import { calculate, jump, leave, set, setShellOptions, shift, wait } from "./control.js";
import { declareVariables, unsetVariables } from "./declare.js";
import { changeDirectory, listDirectories, popDirectory, printDirectory, pushDirectory } from "./directory.js";
import { mayBeOption } from "./options.js";
import { echo, printFormatted } from "./print.js";
import { readLine, readLines, readOption } from "./read.js";
import { test } from "./test.js";

type Builtin = (call: Call) => Flow;

function notFollowed({ name, step }: Call): Flow {
  step.doubt("unknown", `${name} changes or runs commands in a way that is not followed`);
  return either(step.state);
}

/** A builtin that touches nothing outside the shell, so long as its options are among `letters`. */
const idleWith =
  (letters: string): Builtin =>
  (call) => {
    const isIdle = call.args.every((arg) => {
      const text = textOf(arg) ?? "";
      return (
        !mayBeOption(arg) && (!text.startsWith("-") || [...text.slice(1)].every((letter) => letters.includes(letter)))
      );
    });
    call.step.trace.needsOneShell = true;
    return isIdle ? either(call.step.state) : notFollowed(call);
  };

const idle: Builtin = ({ step }) => either(step.state);

const idleInThisShell: Builtin = (call) => {
  call.step.trace.needsOneShell = true;
  return idle(call);
};

const TABLE: Readonly<Record<string, Builtin>> = {
  ":": ({ step }) => succeeds(step.state),
  true: ({ step }) => succeeds(step.state),
  false: ({ step }) => ({ ok: [], failed: [step.state], output: [] }),
  echo,
  printf: printFormatted,
  test,
  "[": test,

  cd: changeDirectory,
  pushd: pushDirectory,
  popd: popDirectory,
  dirs: listDirectories,
  pwd: printDirectory,

  declare: declareVariables,
  typeset: declareVariables,
  local: declareVariables,
  export: declareVariables,
  readonly: declareVariables,
  unset: unsetVariables,
  let: calculate,
  read: readLine,
  mapfile: readLines,
  readarray: readLines,
  getopts: readOption,

  eval: evaluate,
  source,
  ".": source,
  trap: setTrap,
  alias: defineAlias,

  break: jump,
  continue: jump,
  return: leave,
  exit: leave,
  shift,
  set,
  shopt: setShellOptions,
  wait,

  type: idle,
  help: idle,
  times: idle,
  caller: idle,
  umask: idleInThisShell,
  ulimit: idleInThisShell,
  unalias: idleInThisShell,
  disown: idleInThisShell,
  fg: idleInThisShell,
  bg: idleInThisShell,
  jobs: idleWith("lnprs"),
  hash: idleWith("rdtl"),
  history: idleWith(""),
  compgen: idleWith("abcdefgjksuvAG"),

  enable: notFollowed,
  fc: notFollowed,
  bind: notFollowed,
  complete: notFollowed,
  // These are zsh's.
  autoload: notFollowed,
  emulate: notFollowed,
  setopt: notFollowed,
  unsetopt: notFollowed,
  zmodload: notFollowed,
};

export const BUILTINS: ReadonlyMap<string, Builtin> = new Map(Object.entries(TABLE));
