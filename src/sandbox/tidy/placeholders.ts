// The kernel can protect, or open, only what exists.
import { mkdirSync, utimesSync, writeFileSync } from "node:fs";
import type { Site } from "../../model/site.js";
import type { Withheld } from "../../model/withheld.js";
import { systemPath } from "../../platform/bytes.js";
import { ancestorsOf, entryAt, namesIn } from "../../platform/files.js";
import { isWithin } from "../../platform/paths.js";
import { gitDirAround } from "../../policy/git-directory.js";
import type { Profile } from "../../policy/profile.js";
import { hold, mountPointsOf, type Release, removeIfEmpty } from "./holds.js";

/** The sticky bit tells a placeholder from an empty directory of the user's. */
const PLACEHOLDER_MODE = 0o1755;
const STICKY = 0o1000;

/** The directories from which a running agent picks up settings at once, by the one in home that shows it to be in use. */
export const BY_AGENT: Readonly<Record<string, string>> = {
  "": ".claude",
  ".codex": ".codex",
  ".config/opencode": ".opencode",
  ".cursor": ".cursor",
  ".gemini": ".gemini",
  ".pi": ".pi",
  ".qwen": ".qwen",
};

export interface Held {
  readonly paths: readonly string[];
  readonly releases: readonly Release[];
}

export const isPlaceholder = (path: string): boolean => {
  const stats = entryAt(path);
  return stats?.isDirectory() === true && (stats.mode & STICKY) !== 0;
};

/** A listing shows a placeholder with no call failing, so only the output tells that one was met. */
export function placeholdersNamed(output: string, { root }: Site): Withheld[] {
  const words = new Set(output.match(/(?<![\w/.])\.[a-z]+(?![\w.]|\/\w)/g));
  return Object.values(BY_AGENT)
    .filter((name) => words.has(name) && isPlaceholder(`${root}/${name}`))
    .map((name) => ({
      what: `the name ${name}`,
      rules: [],
      advice:
        "An empty folder holds it while contained code runs, and is no part of the project. If a tool insists on an empty directory, give it a new one.",
    }));
}

function tryMaking(make: () => void): boolean {
  try {
    make();
    return true;
  } catch {
    // It exists by now, or contained code could not make it either.
    return false;
  }
}

/** The agents' directories at the top of each checkout, which are read-only, whole. An absent one is made, empty. */
export function holdProtectedNames(profile: Profile, roots: readonly string[]): Held {
  const { site, granted } = profile;
  const names = Object.entries(BY_AGENT).flatMap(([home, name]) =>
    home === "" || entryAt(`${site.home}/${home}`) ? name : [],
  );
  // Tools that start a project insist on an empty directory.
  const writable = roots.filter((root) => profile.accessTo(root) === "write" && namesIn(root).length > 0);
  const paths = writable
    .flatMap((root) => names.map((name) => `${root}/${name}`))
    .filter((path) => !granted.some((effect) => effect.kind === "write" && isWithin(effect.path, path)));
  // A job that is still running may be holding the very name that has now been approved.
  for (const { kind, path } of granted)
    if (kind === "write" && names.some((name) => path.endsWith(`/${name}`)) && isPlaceholder(path)) removeIfEmpty(path);
  for (const path of paths) if (!entryAt(path)) tryMaking(() => mkdirSync(systemPath(path), PLACEHOLDER_MODE));
  return { paths, releases: paths.filter(isPlaceholder).map((path) => hold(site, { path, directories: [path] })) };
}

/** Gives a mount point to each absent path that may be written although its directory may not. Unused ones go again. */
export function makeWritable(profile: Profile, paths: ReadonlyMap<string, "file" | "directory">): Release[] {
  const { site } = profile;
  const points = mountPointsOf(site).filter(({ path }) => entryAt(path) && profile.accessTo(path) === "write");
  for (const [path, kind] of paths) {
    const absent = [path, ...ancestorsOf(path)].filter((each) => !entryAt(each));
    const parent = ancestorsOf(path)[absent.length - 1];
    // A git directory has a private stand-in, in which anything can be made.
    if (parent === undefined || gitDirAround(path) || profile.accessTo(path) !== "write") continue;
    const isInOwnTemp = profile.hasOwnTemp && site.tempDirs.includes(parent);
    if (!isInOwnTemp && profile.accessTo(parent) === "write") continue;
    const directories = kind === "file" ? absent.slice(1) : absent;
    const isMade = tryMaking(() => {
      for (const directory of directories.toReversed()) mkdirSync(systemPath(directory));
      if (kind !== "file") return;
      writeFileSync(systemPath(path), "", { flag: "wx" });
      utimesSync(systemPath(path), 0, 0);
    });
    if (isMade) points.push({ path, directories: isWantedEmpty(profile, path) ? [] : directories });
  }
  return points.map((point) => hold(site, point));
}

const isWantedEmpty = ({ granted }: Profile, path: string): boolean =>
  granted.some((effect) => effect.path === path && effect.command?.words[0] === "mkdir");
