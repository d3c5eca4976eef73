import type { ParsedCall, ToolCall } from "../model/call.js";
import type { Command, Effect } from "../model/effect.js";
import { asObject } from "../model/json.js";
import { perObject } from "../model/memory.js";
import type { Decision } from "../model/policy.js";
import { redact, redactData } from "../model/redact.js";
import type { Requirement, Tier } from "../model/tier.js";
import { typedIn, withoutTyped } from "../model/typed.js";
import type { Risk, SandboxKind, Verdict } from "../model/verdict.js";
import type { Ended } from "../model/withheld.js";

/**
 * `call` is a judged call; `answer` settles one that asked; `outcome` says how one ended.
 * The others are what a person did to the gate.
 */
// biome-ignore format: a table
export const ENTRY_KINDS = [
  "call", "answer", "outcome", "grant", "revoke", "tier", "trust", "token", "undo", "blank", "prune",
] as const;
export type EntryKind = (typeof ENTRY_KINDS)[number];

export interface RecordedVerdict {
  readonly decision: Decision;
  readonly contained: boolean;
  readonly risk: Risk;
  readonly required: Requirement;
  readonly reasons: readonly string[];
}

/** What a verdict depended on that is in no policy file, and may since have changed. */
export interface Standing {
  /** The repository's other checkouts, of those that the call touched. */
  readonly checkouts: readonly string[];
  readonly addedDirs?: readonly string[];
  /** As a person had set it. */
  readonly tier?: Tier;
  readonly tierCap?: Tier;
  /** The caller gave a policy in place of the workspace's: this file, or an object. */
  readonly policy?: string | true;
}

/** An entry before it has its place in the chain. */
export interface Draft extends Ended {
  readonly kind: EntryKind;
  /** Who or what decided: `default`, `floor`, a rule, a grant with its scope, a mode, or a person's name. */
  readonly by: string;
  readonly decision?: Decision;
  readonly agent?: string;
  readonly session?: string;
  readonly workspace?: string;
  readonly fingerprint?: string;
  /** For an outcome: the hash of the entry that cleared the call. */
  readonly of?: string;
  /** Names the hook call, where a resident process was asked. */
  readonly attempt?: string;
  readonly call?: ToolCall;
  readonly effects?: readonly Effect[];
  readonly verdict?: RecordedVerdict;
  /** What a replay needs beside the effects. `cut` says that there were more effects than are kept. */
  readonly judged?: {
    readonly sandbox: SandboxKind;
    readonly parts?: number;
    readonly roles?: readonly string[];
    readonly subagent?: string;
    readonly cut?: true;
    readonly standing?: Standing;
  };
  /** Particulars of the kind: the rule granted, the tier set, the scope of an answer. */
  readonly detail?: Readonly<Record<string, unknown>>;
}

export interface Entry extends Draft {
  readonly seq: number;
  /** ISO 8601, in UTC. */
  readonly time: string;
  /** The hash of the entry before. */
  readonly prev: string;
  /** A person has removed its content. It keeps the hash that it had. */
  readonly blanked?: true;
  readonly hash: string;
}

/** In milliseconds. A joined machine's entry has the time of its delivery, and carries its own. */
export function happenedAt({ time, detail }: Entry): number {
  const delivered = Date.parse(time);
  return detail?.origin
    ? Math.min(Date.parse(String(asObject(detail.origin).time)) || delivered, delivered)
    : delivered;
}

const MAX_TEXT = 8192;
const MAX_WORD = 400;
const MAX_WORDS = 64;
const MAX_EFFECTS = 200;
const CONTENT_FIELD =
  /^(?:contents?|file_?text|(?:old|new)_?(?:string|str|text|source)|edits|patch(?:_?text)?|diff|data|base64)$/i;
const FILE_HEREDOC =
  /^([^\n]{0,500}?\b(?:cat|tee|apply_patch)\b[^\n]{0,500}?<<-?\s{0,3}['"\\]?([\w.-]+)[^\n]*\n)[\s\S]*?(\n\t*\2$|$(?![\s\S]))/gm;

const omitted = (value: unknown): string =>
  `[${Buffer.byteLength(typeof value === "string" ? value : JSON.stringify(value))} bytes]`;

/** Cuts between words, so that no piece of a token escapes redaction. */
const cut = (text: string, limit: number): string =>
  text.length <= limit ? text : `${text.slice(0, limit).replace(/[\w+/=.-]{1,200}$/, "")}… ${omitted(text)}`;

function withoutContents(value: unknown, key = ""): unknown {
  if (CONTENT_FIELD.test(key) && value !== null) return omitted(value);
  if (typeof value === "string") return cut(value, MAX_TEXT);
  if (Array.isArray(value)) return value.slice(0, MAX_EFFECTS).map((item) => withoutContents(item));
  if (value === null || typeof value !== "object") return value;
  return Object.fromEntries(Object.entries(value).map(([name, item]) => [name, withoutContents(item, name)]));
}

/** A shell command without the here-documents that it writes to files. */
function withoutHeredocs(command: string): string {
  if (!command.includes("<<")) return command;
  return command.replace(FILE_HEREDOC, (whole: string, head: string, _name: string, end: string) =>
    /\$\(\s*cat\b/.test(head) && !/[^<\d]>/.test(head)
      ? whole
      : `${head}${omitted(whole.slice(head.length, whole.length - end.length))}${end}`,
  );
}

/** A call as it is stored: no file contents, no tokens or keys. */
export function recordedCall({ tool, input, cwd }: ParsedCall): ToolCall {
  const { command } = input;
  const shown =
    typeof command !== "string"
      ? input
      : { ...input, command: tool === "apply_patch" ? omitted(command) : withoutHeredocs(command) };
  return { tool: redact(cut(tool, MAX_WORD)), input: redactData(withoutContents(shown)), cwd };
}

const recordedCommand: (command: Command) => Command = perObject((command: Command): Command => {
  const shorten = (text: string): string => cut(text, MAX_WORD);
  const shortened = command.words.slice(0, MAX_WORDS).map(shorten);
  const words = redactData(shortened) as string[];
  // Away from their labels, secrets among the operands and option values could not be recognised.
  const isClean = command.words.length <= MAX_WORDS && words.every((word, index) => word === shortened[index]);
  const { meaning, runner, altered } = command;
  return {
    ...command,
    typed: undefined,
    words,
    altered: altered && redact(shorten(altered)),
    runner: runner && recordedCommand(runner),
    meaning:
      isClean && meaning
        ? {
            ...meaning,
            operands: meaning.operands.map(shorten),
            options: meaning.options.map(({ names, value }) => ({ names, value: value && shorten(value) })),
          }
        : undefined,
  };
});

function recordedEffect({ command, ...rest }: Effect): Effect {
  const kept = redactData(withoutContents(rest)) as Effect;
  return command ? { ...kept, command: recordedCommand(command) } : kept;
}

/** The effects as they are stored. Where there are too many, those that were not simply allowed come first. */
export function recordedEffects({ effects, findings }: Verdict): { effects: Effect[]; cut: boolean } {
  const typed = typedIn(effects);
  const recorded = (effect: Effect): Effect => recordedEffect(withoutTyped(effect, typed));
  if (effects.length <= MAX_EFFECTS) return { effects: effects.map(recorded), cut: false };
  const notable = findings.filter(({ decision, cause }) => decision !== "allow" || cause !== "tier");
  const ordered = new Set([...notable.map(({ effect }) => effect), ...effects]);
  return { effects: [...ordered].slice(0, MAX_EFFECTS).map(recorded), cut: true };
}

export const recordedVerdict = ({
  decision,
  contained,
  risk,
  required,
  reasons,
  effects,
}: Verdict): RecordedVerdict => ({
  decision,
  contained,
  risk,
  required,
  reasons: withoutTyped(reasons.slice(0, 12), typedIn(effects)),
});

/** The deciding reason, with a command cut to its first two words so that its variants count together. */
export const causeOf = ({ reasons }: RecordedVerdict): string =>
  (reasons[0] ?? "").replace(/`([^\s`]+ [^\s`]+) [^`]*`/, "`$1 …`");
