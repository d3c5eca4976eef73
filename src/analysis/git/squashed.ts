// A branch that was merged by squashing or rebasing keeps commits of its own, though other commits hold its work.
import { fieldsOf, type Git, linesOf, literal } from "./client.js";

const MAX_COMMITS = 200;
const MAX_FILES = 1000;

const PATCH = "-p -U1 --binary --no-renames --no-color --no-relative --no-ext-diff --no-textconv --no-notes".split(" ");
const EACH_PATCH = ["log", "--format=%x00", "--submodule=short", "--ignore-submodules=none", ...PATCH];

/** A patch without the hashes and line numbers that depend on what it was applied to. */
const changesIn = (patch: string): string => patch.replace(/^(?:index |@@ ).*$/gm, "").replace(/^\n+|\n+$/g, "");

const patchesIn = (log: string | undefined): string[] | undefined => log?.split("\0").slice(1).map(changesIn);

/** Whether the history of `holders`, given as revisions and options, makes every change that `tip` alone has commits for. */
export function isMergedInto(git: Git, tip: string, holders: readonly string[]): boolean {
  const own = ["--ignore-missing", tip, "--not", ...holders, "--"];
  const listed = linesOf(git.ask(["rev-list", "--boundary", ...own]));
  if (!listed || listed.length > MAX_COMMITS) return false;
  if (listed.length === 0) return true;
  const boundary = listed.filter((line) => line.startsWith("-")).map((line) => line.slice(1));
  const [base, other] = linesOf(git.ask(["merge-base", "--independent", ...boundary])) ?? [];
  if (base === undefined || other !== undefined) return false;

  const files = fieldsOf(git.ask(["diff-tree", "-r", "--name-only", "-z", base, tip, "--"]));
  if (!files?.length || files.length > MAX_FILES) return false;
  const later = [`--max-count=${MAX_COMMITS}`, "--ignore-missing", ...holders, "--not", tip];
  const held = new Set(patchesIn(git.ask([...EACH_PATCH, "--no-merges", ...later, "--", ...files.map(literal)])));
  // Bytes that are not UTF-8 all read alike.
  const isHeld = (patch: string): boolean => patch !== "" && !patch.includes("\uFFFD") && held.has(patch);
  if (held.size === 0) return false;
  const squashed = changesIn(git.ask(["diff-tree", "-r", ...PATCH, base, tip, "--"]) ?? "");
  return isHeld(squashed) || patchesIn(git.ask([...EACH_PATCH, ...own]))?.every(isHeld) === true;
}
