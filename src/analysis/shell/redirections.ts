import type { Word } from "../../model/word.js";
import { absolutePath, isDescriptor, noteContent, touchFiles } from "./files.js";
import { type Flow, type Input, UNSEEN } from "./frame.js";
import { joinStates, type State } from "./state.js";
import { PIPE_PATH, type Step } from "./step.js";
import { expandHeredoc, expandString, expandWord } from "./syntax/expand.js";
import type { Redirection } from "./syntax/syntax.js";
import { concat, likelyValues, literal, textOf, token, unknown, type Value } from "./syntax/value.js";

/** Where a command's streams lead once its redirections are made. */
export interface Streams {
  input: Input;
  /** The file that takes its standard output. */
  file?: { readonly path: string; readonly appends: boolean };
  /** Its standard output may hold more, or less, than it prints. */
  isMixed: boolean;
  /** A word may fail to expand or a file to open, and then the command does not run. */
  mayFail: boolean;
}

export function openStreams(redirections: readonly Redirection[], step: Step): Streams {
  const streams: Streams = { input: step.frame.input, isMixed: false, mayFail: false };
  if (redirections.length === 0) return streams;
  for (const redirection of redirections) {
    const before = step.state;
    open(redirection, streams, step);
    // For a program, the words are expanded in its own process, and `${x:=y}` there is lost to the shell.
    step.state = joinStates(before, step.state);
    const { descriptor } = redirection;
    if (descriptor?.type === "FileDescriptorVariable") nameDescriptor(descriptor.name, step);
  }

  return streams;
}

/** The flow of a redirected command, as those around it see it. */
export function throughStreams(flow: Flow, streams: Streams, before: State, step: Step): Flow {
  if (streams.file && flow.output !== UNSEEN)
    noteContent(streams.file.path, flow.output, streams.file.appends, step.trace);
  if (!streams.isMixed && !streams.mayFail) return flow;
  // Paths and tokens are allowed to be missing, so they still hold if the command never starts.
  const isExact = flow.output.some(({ kind }) => kind === "text");
  const output = streams.isMixed || isExact ? UNSEEN : flow.output;
  const failed = streams.mayFail && !flow.failed.includes(before) ? [...flow.failed, before] : flow.failed;
  return { ok: flow.ok, failed, output, program: flow.program };
}

function nameDescriptor(name: string, step: Step): void {
  if (name.includes("["))
    step.doubt("unknown", "a descriptor is stored in an array, whose subscript could hold a command");
  // Nor does the shell get this variable from a program's redirection, so one that it has already may stand.
  const isNew = !step.state.variables.has(name);
  step.assign(name, isNew ? token(`$${name}`) : unknown(`$${name}`));
}

function open(redirection: Redirection, streams: Streams, step: Step): void {
  const { descriptor, operator } = redirection;
  const isInput = operator.startsWith("<");
  const number = descriptor ? (descriptor.type === "FileDescriptor" ? descriptor.value : 10) : isInput ? 0 : 1;
  if (number === 1) streams.isMixed = true;
  if (number === 0) streams.input = { from: "pipe", value: UNSEEN };

  if (redirection.type !== "Redirect") {
    const value =
      redirection.type === "HereDoc"
        ? expandHeredoc(redirection, step)
        : concat([...(redirection.target ? expandString(redirection.target, "argument", step) : []), ...literal("\n")]);
    if (number === 0) streams.input = { from: "text", value, isStream: true };
    return;
  }
  const targets = redirection.target ? expandWord(redirection.target, step) : [];
  if (targets.length !== 1) streams.mayFail = true;
  for (const target of targets.concat(likelyValues(targets) ?? [])) {
    if (operator.endsWith("&") && duplicates(target, streams, step)) continue;
    const word = step.wordOf(target);
    if (operator === ">&" && (word.kind !== "known" || /[$`\\"'~*?[{(]/.test(word.text))) {
      step.doubt("unknown", "bash expands the word after >& a second time, which could run a command");
    }
    if (word.text !== "/dev/null") streams.mayFail = true;
    if (word.kind === "unknown" && /^\/dev\/(?:tcp|udp)\//.test(word.prefix)) step.trace.add({ kind: "send" });
    if (isInput) openToRead(word, number, streams, step);
    if (!isInput || operator === "<>") openToWrite(word, operator, number, streams, step);
  }
}

/** Whether `>&word` names a descriptor. Otherwise it names a file. */
function duplicates(target: Value, streams: Streams, step: Step): boolean {
  const text = target.every((piece) => piece.kind === "token") ? "10" : textOf(target);
  if (text === undefined || !/^(?:\d+-?|-)$/.test(text)) return false;
  streams.isMixed = true;
  if (!/^[12-]$/.test(text)) {
    streams.mayFail = true;
    step.trace.hasOddDescriptors = true;
  }
  return true;
}

function openToRead(file: Word, number: number, streams: Streams, step: Step): void {
  touchFiles({ kind: "read", path: file }, step.cwd, step.trace);
  if (number !== 0) step.trace.hasOddDescriptors = true;
  else if (file.text === PIPE_PATH) streams.input = { from: "pipe", value: step.piped ?? UNSEEN, isStream: true };
  else if (!isDescriptor(file.text)) {
    const path = absolutePath(file, step.cwd);
    const isStream =
      path !== undefined &&
      !step.trace.disk.realPath(path).startsWith("/dev/") &&
      step.trace.disk.kindOf(path) === "file";
    streams.input = { from: "file", value: UNSEEN, file, isStream };
  }
}

function openToWrite(file: Word, operator: string, number: number, streams: Streams, step: Step): void {
  const appends = operator.endsWith(">>");
  touchFiles({ kind: "write", path: file, keeps: appends }, step.cwd, step.trace);
  const path = absolutePath(file, step.cwd);
  if (number === 1) streams.file = path && !path.startsWith("/dev/") ? { path, appends } : undefined;
}
