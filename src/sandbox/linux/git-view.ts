// What git sees inside the sandbox: a repository with no trace of the hidden files, where staging works.
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { basename } from "node:path";
import type { Checkout } from "../../analysis/site.js";
import type { Environment } from "../../model/site.js";
import { copyKeepingTime, entriesIn, entryAt, stampOf, textAt } from "../../platform/files.js";
import { joinRecords, splitRecords } from "../../platform/git.js";
import { isWithin } from "../../platform/paths.js";
import type { Profile } from "../../policy/profile.js";
import type { Mounts } from "../layout/mounts.js";
import type { Holds, Release } from "./holds.js";
import { indexWriter, repositoryGit } from "./repository.js";
import { Staging } from "./staging.js";

export interface GitView {
  readonly mounts: Mounts;
  readonly staging?: Staging;
  readonly releases: readonly Release[];
}

export interface ViewRequest {
  readonly checkout: Checkout;
  readonly profile: Profile;
  readonly env: Environment;
  /** The paths in the checkout that the sandbox hides. */
  readonly hidden: readonly string[];
  /** A private directory for this view. */
  readonly scratch: string;
  readonly holds: Holds;
}

interface Tracked {
  readonly path: string;
  /** Git already assumes that it has not changed. */
  readonly isMarked: boolean;
}

/** By git directory, the last answer and what it was an answer to. */
const trackedAnswers = new Map<string, { question: string; tracked: readonly Tracked[] }>();

async function trackedAmong({ checkout, env, hidden }: ViewRequest): Promise<readonly Tracked[]> {
  const question = `${stampOf(`${checkout.gitDir}/index`)}\0${hidden.join("\0")}`;
  const known = trackedAnswers.get(checkout.gitDir);
  if (known?.question === question) return known.tracked;
  const git = repositoryGit(checkout, env, { GIT_LITERAL_PATHSPECS: "1" });
  const records = hidden.length === 0 ? [] : splitRecords(await git(["ls-files", "-v", "-z", "--", ...hidden]));
  const tracked = records
    .filter((record) => /^[Hh]/.test(record))
    .map((record) => ({ path: record.slice(2), isMarked: record.startsWith("h") }));
  trackedAnswers.set(checkout.gitDir, { question, tracked });
  return tracked;
}

async function mark(
  { checkout, env }: ViewRequest,
  index: string,
  option: string,
  paths: readonly string[],
): Promise<void> {
  if (paths.length === 0) return;
  const write = await indexWriter(checkout, env, index);
  await write([option, "-z", "--stdin"], joinRecords(paths));
}

/** Untracked hidden files are excluded, or `git add -A` would stop at the first of them. */
function excludeHidden({ checkout, hidden, scratch }: ViewRequest, mounts: Mounts): void {
  if (hidden.length === 0) return;
  const real = `${checkout.commonDir}/info/exclude`;
  if (!entryAt(real)) {
    mkdirSync(`${checkout.commonDir}/info`, { recursive: true });
    writeFileSync(real, "", { flag: "a" });
  }
  const patterns = hidden.map((path) =>
    path
      .slice(checkout.root.length)
      .replace(/[\\*?[ ]/g, "\\$&")
      .replace(/[\r\n]/g, "?"),
  );
  writeFileSync(`${scratch}/exclude`, `${textAt(real) ?? ""}\n${patterns.join("\n")}\n`);
  mounts.set(real, { kind: "bind", source: `${scratch}/exclude`, isWritable: false });
}

/** By real index, the paths that live runs have marked in it. */
const ownMarks = new Map<string, ReadonlySet<string>>();

async function removeMarks(request: ViewRequest, index: string): Promise<void> {
  const marked = ownMarks.get(index);
  ownMarks.delete(index);
  // One path that has left the index would fail them all.
  const present = splitRecords(await repositoryGit(request.checkout, request.env)(["ls-files", "-z"]));
  const paths = present.filter((path) => marked?.has(path));
  await mark(request, index, "--no-assume-unchanged", paths);
}

/** Git writes its real index here, so the marks on hidden files go there, for as long as any run needs them. */
async function viewWithHistory(request: ViewRequest, tracked: readonly Tracked[], mounts: Mounts): Promise<GitView> {
  const { checkout, holds } = request;
  const index = `${checkout.gitDir}/index`;
  const unmarked = tracked.filter(({ isMarked }) => !isMarked).map(({ path }) => path);
  if (unmarked.length === 0 && !holds.has(index)) return { mounts, releases: [] };
  await mark(request, index, "--assume-unchanged", unmarked);
  ownMarks.set(index, new Set([...(ownMarks.get(index) ?? []), ...unmarked]));
  return { mounts, releases: [holds.take(index, () => removeMarks(request, index))] };
}

/**
 * Without leave to write history, the git directory is a stand-in: everything real in it is read-only, and the
 * index and new objects are private. What was staged is carried over afterwards.
 */
async function viewWithoutHistory(request: ViewRequest, tracked: readonly Tracked[], mounts: Mounts): Promise<GitView> {
  const { checkout, profile, env, scratch } = request;
  const { gitDir, commonDir } = checkout;
  const isWritable = profile.accessTo(checkout.root) === "write";
  const standIn = `${scratch}/git`;
  mkdirSync(standIn);
  mounts.set(gitDir, { kind: "bind", source: standIn, isWritable });
  for (const entry of entriesIn(gitDir) ?? []) {
    const isNeeded =
      entry.isDirectory() || /^(?!index$|.*\.(?:lock|pid|log)$|COMMIT_EDITMSG$|description$)/.test(entry.name);
    const path = `${gitDir}/${entry.name}`;
    if (!isNeeded || entry.isSocket() || !existsSync(path)) continue;
    if (existsSync(`${path}/`)) mkdirSync(`${standIn}/${entry.name}`);
    else writeFileSync(`${standIn}/${entry.name}`, "");
    mounts.set(path, { kind: "bind", isWritable: isWritable && entry.name === "lfs" });
  }
  if (entryAt(`${gitDir}/index`)) copyKeepingTime(`${gitDir}/index`, `${standIn}/index`);
  await mark(
    request,
    `${standIn}/index`,
    "--assume-unchanged",
    tracked.map(({ path }) => path),
  );
  if (!isWritable) return { mounts, releases: [] };

  const alias = `/run/sallyport/objects-${basename(scratch)}`;
  mkdirSync(`${scratch}/objects/info`, { recursive: true });
  mkdirSync(`${scratch}/objects/pack`);
  writeFileSync(`${scratch}/objects/info/alternates`, `${alias}\n`);
  mounts.set(alias, { kind: "bind", source: `${commonDir}/objects`, isWritable: false });
  mounts.set(`${commonDir}/objects`, { kind: "bind", source: `${scratch}/objects`, isWritable: true });
  return { mounts, staging: new Staging(checkout, profile, env, scratch), releases: [] };
}

export async function viewGit(request: ViewRequest): Promise<GitView> {
  const { checkout, profile, scratch } = request;
  const hidden = request.hidden.filter((path) => isWithin(path, checkout.root) && !isWithin(path, checkout.commonDir));
  const own = { ...request, hidden };
  const mounts: Mounts = new Map();
  mkdirSync(scratch);
  excludeHidden(own, mounts);
  // A repository that git cannot read has nothing to show, and is no reason to refuse the command.
  const tracked = await trackedAmong(own).catch(() => []);
  return (
    profile.writesHistory(checkout.gitDir) || profile.writesHistory(checkout.commonDir)
      ? viewWithHistory
      : viewWithoutHistory
  )(own, tracked, mounts);
}
