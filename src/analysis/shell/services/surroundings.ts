import type { Destruction, Target } from "../../../model/effect.js";
import type { Word } from "../../../model/word.js";
import { loadLate } from "../../../platform/install.js";
import type { Intent } from "../../../programs/intent.js";
import type { Invocation } from "../../../programs/invocation.js";
import { readSmallFile } from "../../files/layout.js";
import { exportedBy } from "../environment.js";
import { absolutePath } from "../files.js";
import type { Step } from "../step.js";
import { textOf } from "../syntax/value.js";

/** One thing that a command changes. */
export interface Change {
  /** What a `change(...)` rule calls it, after the family's name. Absent where it cannot be told. */
  readonly name?: readonly string[];
  readonly how?: Target["how"];
  /** The sentence for a person, without its full stop. */
  readonly says?: string;
}

export interface Resolved {
  readonly changes: readonly Change[];
  readonly destroys?: readonly Destruction[];
  /** Other ways to write the command's operands, for deny and ask rules. */
  readonly spellings?: readonly (readonly string[])[];
  /** Options that settings put in force, each with its spellings. */
  readonly implied?: readonly (readonly string[])[];
}

export type Resolver = (call: Invocation, here: Surroundings) => Resolved | undefined;

/** Stands for text that is known only at run time. */
export const UNKNOWN = Symbol("unknown");
/** Undefined where there is no such variable, file or input. */
export type Text = string | typeof UNKNOWN | undefined;

/** What a command finds when it starts: its directory, variables, input and files. */
export class Surroundings {
  readonly cwd: string | undefined;

  constructor(
    readonly step: Step,
    intents: readonly Intent[],
  ) {
    const moves = intents.flatMap((intent) => (intent.kind === "chdir" ? [intent.path] : []));
    const cwd = moves.reduce((from, path) => absolutePath(path, from), step.cwd);
    this.cwd = cwd && step.trace.disk.realPath(cwd);
  }

  variable(name: string): Text {
    const { state, trace } = this.step;
    const set = exportedBy(state, trace.context).find(([each]) => each === name);
    return set ? set[1] && (textOf(set[1]) ?? UNKNOWN) : trace.context.env[name] || undefined;
  }

  get input(): Text {
    const { from, file, taken, value } = this.step.frame.input;
    if (from === "outside" || file?.text === "/dev/null") return undefined;
    if (taken) return UNKNOWN;
    return file ? this.file(file) : (textOf(value) ?? UNKNOWN);
  }

  pathOf(word: Word): string | undefined {
    const path = absolutePath(word, this.cwd);
    return path && this.step.trace.disk.realPath(path);
  }

  file(word: Word): Text {
    if (word.kind === "known" && /^(?:-|\/dev\/stdin)$/.test(word.text))
      return this.step.frame.input.file === word ? UNKNOWN : this.input;
    const path = this.pathOf(word);
    return path === undefined ? UNKNOWN : this.content(path);
  }

  /** What the file holds now, unless the line is seen to change it. */
  content(path: string): Text {
    const { disk, written } = this.step.trace;
    if (disk.kindOf(path) === "missing") return undefined;
    return (disk.mayDiffer(path) ? written.get(path) : readSmallFile(path)) ?? UNKNOWN;
  }

  /** Whether an earlier command of the line matches, by its main names and operands. */
  follows(pattern: RegExp): boolean {
    return this.step.trace.effects.some(
      ({ kind, command }) => kind === "invoke" && pattern.test((command.meaning?.operands ?? command.words).join(" ")),
    );
  }
}

/** The documents of a YAML or JSON text; undefined where it is not valid. */
export function documentsOf(text: Text): unknown[] | undefined {
  if (text === undefined) return [];
  if (text === UNKNOWN) return undefined;
  const yaml = loadLate<typeof import("yaml")>("yaml");
  try {
    const documents = yaml.parseAllDocuments(text, { merge: true, logLevel: "silent" });
    return documents.some(({ errors }) => errors.length > 0) ? undefined : documents.map((each) => each.toJS());
  } catch {
    return undefined;
  }
}

/** The last value of an option. */
export function optionText({ options }: Invocation, ...spellings: string[]): Text {
  const value = options.findLast(({ names }) => names.some((name) => spellings.includes(name)))?.value;
  return value && (value.kind === "known" ? value.text : UNKNOWN);
}

/** Whether options, or words that could be options, may point the command at another server or account. */
export const isRedirected = ({ options, hiddenOption }: Invocation): boolean =>
  hiddenOption !== undefined || options.some(({ rule }) => rule.roles[0] === "code");
