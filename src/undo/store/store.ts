import { appendFileSync, chmodSync, mkdirSync, rmSync } from "node:fs";
import type { Site } from "../../model/site.js";
import { entryAt, nameFor, namesIn, replaceFile, textAt } from "../../platform/files.js";
import { randomId } from "../../platform/hash.js";
import { Contents } from "./contents.js";

/** Format 1 named its stores with no ending. */
const ENDING = ".2";
const FOLDERS = ["", "/points", "/contents", "/latest"];
const REMEMBERED_DATES = 30;

/** In days of use. */
export const MAX_AGE_DAYS = 14;

export const undoDirOf = (stateDir: string): string => `${stateDir}/undo`;

/** Where mended damage is listed, for `doctor`. */
export const mendedFile = (stateDir: string): string => `${undoDirOf(stateDir)}/mended`;

/** Writes a small file of the store's own, whatever has taken its place. */
export function rewrite(path: string, text: string): void {
  if (entryAt(path)?.isDirectory()) rmSync(path, { recursive: true });
  replaceFile(path, text);
}

/**
 * Counts the days on which undo has been used. Points age by this and not by the clock, so a clock that jumps by a
 * year ages them by one day.
 */
export function dayOfUse(stateDir: string): number {
  const file = `${undoDirOf(stateDir)}/days`;
  const [count, ...dates] = textAt(file)?.split("\n") ?? [];
  const day = Number(count) || 0;
  const today = String(Math.floor(Date.now() / 86_400_000));
  if (dates.includes(today)) return day;
  rewrite(file, [day + 1, today, ...dates.slice(0, REMEMBERED_DATES)].join("\n"));
  return day + 1;
}

/** One repository's undo points, and the contents that they need. */
export class Store {
  readonly contents: Contents;

  constructor(
    readonly stateDir: string,
    readonly directory: string,
  ) {
    this.contents = new Contents(`${directory}/contents`);
  }

  static of({ stateDir, repository }: Site): Store {
    return new Store(stateDir, `${undoDirOf(stateDir)}/${nameFor(repository)}${ENDING}`);
  }

  static all(stateDir: string): Store[] {
    const names = namesIn(undoDirOf(stateDir)).filter((name) => name.endsWith(ENDING));
    return names.map((name) => new Store(stateDir, `${undoDirOf(stateDir)}/${name}`));
  }

  /** Makes what is missing, and replaces what is not a usable directory. */
  prepare(): void {
    for (const path of [undoDirOf(this.stateDir), ...FOLDERS.map((folder) => this.directory + folder)]) {
      const stats = entryAt(path);
      if (stats?.isDirectory() && (stats.mode & 0o700) === 0o700) continue;
      if (stats?.isDirectory()) chmodSync(path, 0o700);
      else if (stats && !entryAt(`${path}/.`)) rmSync(path, { force: true });
      mkdirSync(path, { recursive: true, mode: 0o700 });
      if (stats && !stats.isSymbolicLink()) this.noteDamage();
    }
  }

  /** Changes whenever contents are removed. What a process remembers of the store holds only within one generation. */
  generation(): string {
    const text = textAt(`${this.directory}/generation`);
    if (text !== undefined && /^[\da-f]{16}$/.test(text)) return text;
    if (entryAt(`${this.directory}/generation`)) this.noteDamage();
    return this.nextGeneration();
  }

  nextGeneration(): string {
    const generation = randomId(8);
    rewrite(`${this.directory}/generation`, generation);
    return generation;
  }

  noteDamage(): void {
    const file = mendedFile(this.stateDir);
    if (entryAt(file)?.isFile() === false) rmSync(file, { recursive: true });
    appendFileSync(file, `\n${dayOfUse(this.stateDir)} ${new Date().toISOString()}`);
  }
}
