import { basename, resolve } from "node:path";
import type { Command } from "../../model/effect.js";
import { known, type Word } from "../../model/word.js";
import { zoneOf } from "../../policy/places.js";
import type { FileIntent } from "../files/disk.js";
import { endsInDots, PIPE_PATH } from "./step.js";
import { display, type Value } from "./syntax/value.js";
import type { Trace } from "./trace.js";

const DESCRIPTOR = /^\/(?:dev\/(?:std(?:in|out|err)|fd\/.*)|proc\/.*\/fd\/.*)$/;
const OUTPUT_DESCRIPTOR = /\/(?:stdout|stderr|fd\/[12])$/;

export const isDescriptor = (path: string): boolean => DESCRIPTOR.test(resolve(path));

/** Not normalised, since `link/..` is for the disk to resolve. */
export function absolutePath(word: Word, cwd: string | undefined): string | undefined {
  if (word.kind !== "known") return undefined;
  return word.text.startsWith("/") ? word.text : cwd && `${cwd}/${word.text}`;
}

export function touchFiles(intent: FileIntent, cwd: string | undefined, trace: Trace, command?: Command): void {
  trace.spend(0.2);
  if (intent.kind === "transfer") noteTransfer(intent, cwd, trace);
  const marked = takesTheRoot(intent, command, trace) ? undefined : markingMatches(intent, cwd, trace);
  for (const effect of marked ? trace.disk.effectsOf(marked, cwd, command) : []) trace.add(effect);
  if (intent.kind === "write" || intent.kind === "transfer") {
    const path = absolutePath(intent.kind === "write" ? intent.path : intent.target, cwd);
    if (path && reopensInput(path, trace)) {
      trace.add({ kind: "unknown", why: `${path} may be open on a file that was only to be read` });
    }
  }
  if ((intent.kind === "delete" || intent.kind === "own") && intent.recursive) {
    for (const directory of sweptBy(intent.path, cwd, trace)) {
      const effects = trace.disk.effectsOf({ ...intent, path: known(directory) }, "/", command);
      for (const effect of effects) if (effect.kind === "write") trace.add(effect);
    }
  }
}

/** One command that takes all of `/*` is judged as taking `/`, which spares a survey of every system directory. */
function takesTheRoot(intent: FileIntent, command: Command | undefined, { sweeps }: Trace): boolean {
  if ((intent.kind !== "delete" && intent.kind !== "own") || !intent.recursive) return false;
  return sweeps.some(
    ({ directory, left }) =>
      directory === "/" && left.has(intent.path.text) && [...left].every((path) => command?.words.includes(path)),
  );
}

/** Marks a delete of what a glob picked. There is none where that is `.` or `..`, which `rm` refuses. */
function markingMatches(intent: FileIntent, cwd: string | undefined, { matched }: Trace): FileIntent | undefined {
  if (intent.kind !== "delete" || matched.size === 0) return intent;
  const path = absolutePath(intent.path, cwd);
  if (path === undefined || !matched.has(endsInDots(path) ? path : resolve(path))) return intent;
  return endsInDots(path) ? undefined : { ...intent, path: { kind: "known", text: intent.path.text, matched: true } };
}

/** Opening `/dev/fd/N` to write opens the file behind it afresh, however it was opened before. */
const reopensInput = (path: string, trace: Trace): boolean =>
  isDescriptor(path) && (trace.hasOddDescriptors || !(OUTPUT_DESCRIPTOR.test(path) || path === PIPE_PATH));

/** The directories outside the workspace of which `word` is the last entry to go, so that `~/*` counts as `~`. */
function sweptBy(word: Word, cwd: string | undefined, trace: Trace): string[] {
  const paths = word.kind === "paths" ? word.roots : [absolutePath(word, cwd) ?? ""];
  return trace.sweeps
    .filter(
      ({ left }) => paths.filter((path) => left.delete(path) || left.delete(`${path}/`)).length > 0 && left.size === 0,
    )
    .map(({ directory }) => trace.disk.realPath(directory))
    .filter((directory) => !["workspace", "temp"].includes(zoneOf(trace.context.site, directory)));
}

function noteTransfer(
  { sources, target }: Extract<FileIntent, { kind: "transfer" }>,
  cwd: string | undefined,
  trace: Trace,
): void {
  const { disk, written } = trace;
  const to = absolutePath(target, cwd);
  trace.creations++;
  if (to === undefined || written.size === 0) return;
  for (const from of sources.flatMap((source) => absolutePath(source, cwd) ?? [])) {
    const content = written.get(disk.realPath(from));
    if (content) written.set(disk.realPath(disk.kindOf(to) === "directory" ? `${to}/${basename(from)}` : to), content);
  }
}

/** Remembers what a file now holds, in case a later command runs it. */
export function noteContent(path: string, content: Value, appends: boolean, trace: Trace): void {
  const real = trace.disk.realPath(path);
  const before = appends ? (trace.written.get(real) ?? "") : "";
  trace.spend(before.length / 10_000);
  trace.written.set(real, before + display(content));
  trace.creations++;
}
