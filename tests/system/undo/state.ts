// All that undo promises to bring back, in a form that can be compared.
import { execFileSync } from "node:child_process";
import { hash } from "node:crypto";
import { lstatSync, readdirSync, readFileSync, readlinkSync } from "node:fs";

/** Each file's mode and content, each link's target and each directory's mode. Names are bytes. */
export function filesIn(directory, isSkipped = (_path) => false, below = "") {
  const at = (path) => Buffer.concat([Buffer.from(`${directory}/`), Buffer.from(path, "latin1")]);
  return Object.fromEntries(
    readdirSync(at(below), "latin1").flatMap((name) => {
      const path = below + name;
      if (name === ".git" || isSkipped(path)) return [];
      const stats = lstatSync(at(path));
      const mode = (stats.mode & 0o7777).toString(8);
      if (stats.isSymbolicLink()) return [[path, `link ${readlinkSync(at(path), "latin1")}`]];
      if (stats.isFile()) return [[path, `${mode} ${hash("sha256", readFileSync(at(path)))}`]];
      return [[path, `directory ${mode}`], ...Object.entries(filesIn(directory, isSkipped, `${path}/`))];
    }),
  );
}

const GIT_STATE = `git for-each-ref; git symbolic-ref -q HEAD; git rev-parse -q --verify HEAD; git ls-files --stage
git stash list --format='%H %gs'; git fsck --connectivity-only --no-dangling --no-reflogs 2>&1; true`;

/** Refs, HEAD, the index and the stash, and whatever object they lack. */
export const gitStateOf = (cwd, env, ids = {}) =>
  execFileSync("sh", ["-c", GIT_STATE], { cwd, env, encoding: "utf8", ...ids });
