// The files that a session changed, from its undo points.
import { remembered } from "../../model/memory.js";
import type { Site } from "../../model/site.js";
import { fromBytes } from "../../platform/bytes.js";
import { randomId } from "../../platform/hash.js";
import { Tagger } from "../../platform/tagged.js";
import { shortPath } from "../../policy/places.js";
import { isSecret } from "../../policy/secrets.js";
import { gitDirHolding } from "../../undo/git-directories.js";
import type { History, Undoable } from "../../undo/history.js";
import { type Change, stateOfValue } from "../../undo/restoring/change.js";
import type { Workbench } from "../../undo/restoring/workbench.js";
import { Damage } from "../../undo/store/contents.js";
import { compare, MAX_FILE_BYTES, note, textIn } from "../diffs/lines.js";
import type { Changes, DiffLine } from "../protocol.js";

const MAX_FILES = 200;
/** Once so many lines are shown, further files are only named. */
const MAX_LINES = 20_000;

const isFileLike = (value: Change["after"]): boolean =>
  value === "unseen" ||
  value?.kind === "file" ||
  value?.kind === "link" ||
  (value?.kind === "left-out" && value.why !== "generated");

/** For each file, its changes joined into one, or into several where someone else changed it in between. */
function byFile(site: Site, changes: readonly Change[]): Map<string, Change[]> {
  const files = new Map<string, Change[]>();
  for (const change of changes) {
    if (change.git || gitDirHolding(site, change.path) || !(isFileLike(change.before) || isFileLike(change.after)))
      continue;
    const runs = remembered(files, change.path, () => []);
    const last = runs.at(-1);
    const follows = last && last.after !== "unseen" && stateOfValue(last.after) === stateOfValue(change.before);
    if (follows) runs.pop();
    const run = follows ? { ...last, after: change.after, doubt: last.doubt ?? change.doubt } : change;
    if (run.after === "unseen" || stateOfValue(run.after) !== stateOfValue(run.before)) runs.push(run);
    if (runs.length === 0) files.delete(change.path);
  }
  return files;
}

async function textOf(
  bench: Workbench,
  value: Change["after"],
  snapshot: string | undefined,
): Promise<string | undefined> {
  if (value === undefined) return "";
  if (value === "unseen") return undefined;
  if (value.kind === "link") return `a link to ${fromBytes(value.target)}\n`;
  if (value.kind !== "file" || value.size > MAX_FILE_BYTES) return undefined;
  try {
    if (snapshot !== undefined) await bench.unpack(snapshot, [value]);
    return textIn(Buffer.concat(Array.from(bench.read(value), (piece) => Buffer.from(piece))));
  } catch (error) {
    if (error instanceof Damage) return undefined;
    throw error;
  }
}

function notesOn({ before, after, doubt }: Change): DiffLine[] {
  const [was, is] = [before, after].map(
    (value) => value !== "unseen" && value?.kind === "file" && value.mode.toString(8),
  );
  const notes = [
    before === undefined && "Created.",
    after === undefined && "Deleted.",
    was && is && was !== is && `The mode changed from ${was} to ${is}.`,
    doubt && `This may be someone else's change: ${doubt}.`,
  ];
  return notes.flatMap((text) => (text ? note(text) : []));
}

async function linesFor(bench: Workbench, change: Change, hidden: string | undefined): Promise<DiffLine[]> {
  if (hidden) return [...notesOn(change), note(hidden)];
  const before = await textOf(bench, change.before, change.snapshot);
  const after = await textOf(bench, change.after, change.snapshot);
  if (before === undefined || after === undefined)
    return [...notesOn(change), note("Its contents are not shown: it is large, is not text, or was not saved.")];
  return [...notesOn(change), ...compare(new Tagger(randomId()), before, after)];
}

export async function changesBy(
  history: History,
  commands: readonly Undoable[],
): Promise<Pick<Changes, "files" | "total">> {
  const { bench, site } = history;
  const all = byFile(site, await history.changesOf(commands));
  const pending = new Set((await history.plan(commands)).map(({ path }) => path));
  const files: Changes["files"][number][] = [];
  let room = MAX_LINES;
  for (const [bytes, runs] of [...all].slice(0, MAX_FILES)) {
    const path = fromBytes(bytes);
    const tooMany = room < 0 ? "Its contents are not shown, since the files before it changed so much." : undefined;
    const hidden = isSecret(site, path) ? "Its contents are secret, and are not shown." : tooMany;
    const diff: DiffLine[] = [];
    for (const run of runs) {
      if (diff.length > 0) diff.push(note("Then something else changed it, and the session went on:"));
      for (const line of await linesFor(bench, run, hidden)) diff.push(line);
    }
    room -= diff.length;
    files.push({ path, name: shortPath(site, path), diff, isUndone: !pending.has(bytes) });
  }
  return { files, total: all.size };
}
