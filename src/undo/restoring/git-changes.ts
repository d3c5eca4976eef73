// Turns changes to the files of a working git directory into changes to its state.
import { remembered } from "../../model/memory.js";
import { toBytes } from "../../platform/bytes.js";
import { ancestorsOf } from "../../platform/files.js";
import { isGitsFile } from "../git-directories.js";
import type { Difference } from "../store/snapshots.js";
import { type Change, gitValue } from "./change.js";
import { branchIn, type GitItem, STATE_FILE, savedGitState } from "./git-state.js";
import type { Workbench } from "./workbench.js";

/** The snapshots from before and after a command. */
type Ends = readonly [string, string];

export interface Parted {
  readonly files: readonly Difference[];
  readonly git: readonly Change[];
}

async function stateChanges(bench: Workbench, ends: Ends, gitDir: string): Promise<Change[]> {
  const [before, after] = await Promise.all([
    savedGitState(bench, ends[0], gitDir),
    savedGitState(bench, ends[1], gitDir),
  ]);
  const workTree = gitDir.endsWith("/.git") ? gitDir.slice(0, -"/.git".length) : toBytes(bench.site.root);
  return [...new Set([...before.keys(), ...after.keys()])].flatMap((key): Change[] => {
    // What a fetch or a push has learnt of a remote stays true.
    const isLearnt = key.startsWith("ref refs/remotes/") && after.has(key) && !branchIn(after.get(key));
    if (isLearnt || before.get(key) === after.get(key)) return [];
    const part = key.slice(0, key.indexOf(" ")) as GitItem["part"];
    const name = key.slice(part.length + 1);
    const path = part === "index" ? `${workTree}/${name}` : gitDir;
    return [{ path, git: { gitDir, part, name }, before: gitValue(before.get(key)), after: gitValue(after.get(key)) }];
  });
}

const hasShrunk = ({ before, after }: Difference): boolean =>
  before !== undefined &&
  (after === undefined || (before.kind === "file" && after.kind === "file" && after.size < before.size));

const isLostObject = ({ before }: Difference): boolean => before?.kind === "file" && before.held === "object";

/** Where git cannot read the directory at either end, its state goes back file by file. */
async function partDirectory(
  bench: Workbench,
  ends: Ends,
  gitDir: string,
  all: readonly Difference[],
): Promise<Parted> {
  const nameOf = ({ path }: Difference): string => path.slice(gitDir.length + 1);
  const hasState = all.some((each) => STATE_FILE.test(nameOf(each)));
  const git = hasState ? await stateChanges(bench, ends, gitDir).catch(() => undefined) : [];
  const files = all.filter((each) => {
    const name = nameOf(each);
    if (STATE_FILE.test(name)) return git === undefined;
    // Logs and objects only grow, and what a command has added to them does no harm.
    if (/^logs(?:\/|$)/.test(name)) return hasShrunk(each);
    if (/^(?:objects|lfs)(?:\/|$)/.test(name)) return each.before?.kind === "file" && !isLostObject(each);
    return each.before !== undefined || !/^(?:FETCH_HEAD|ORIG_HEAD|COMMIT_EDITMSG)$/.test(name);
  });
  const objects: Change = {
    path: gitDir,
    git: { gitDir, part: "objects", name: "" },
    before: gitValue(ends[0]),
    after: "unseen",
  };
  return { files, git: [...(git ?? []), ...(all.some(isLostObject) ? [objects] : [])] };
}

export async function partGit(bench: Workbench, ends: Ends, all: readonly Difference[]): Promise<Parted> {
  const { snapshots } = bench;
  const answers = new Map<string, boolean>();
  const isWorking = (path: string): boolean =>
    remembered(answers, path, () =>
      ends.every((snapshot) => {
        const inside = snapshots.inside(snapshots.at(snapshot, path));
        return inside.has("HEAD") && (inside.has("commondir") || (inside.has("objects") && inside.has("refs")));
      }),
    );
  const byGitDir = new Map<string | undefined, Difference[]>();
  for (const difference of all) {
    const gitDir = isGitsFile(bench.site, difference.path) ? ancestorsOf(difference.path).find(isWorking) : undefined;
    remembered(byGitDir, gitDir, () => []).push(difference);
  }
  const parts: Parted[] = [];
  for (const [gitDir, files] of byGitDir)
    parts.push(gitDir === undefined ? { files, git: [] } : await partDirectory(bench, ends, gitDir, files));
  return { files: parts.flatMap(({ files }) => files), git: parts.flatMap(({ git }) => git) };
}
