// Contained code stages in a private copy of the git directory, as on Linux. Seatbelt cannot show that copy in place of
// the real one, so links stand for its mounts, and a script named `git` leads git to it.
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { copyFileSync, mkdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { basename, dirname, relative } from "node:path";
import type { Checkout } from "../../analysis/site.js";
import type { Environment } from "../../model/site.js";
import { shellQuote } from "../../model/text.js";
import { entryAt, innermost, namesIn } from "../../platform/files.js";
import { randomId } from "../../platform/hash.js";
import { isWithin } from "../../platform/paths.js";
import { systemProgram } from "../../platform/programs.js";
import { isGitCommand } from "../../policy/git-directory.js";
import type { Profile } from "../../policy/profile.js";
import { type DoorRequest, doorServer, knock, ownGitCommands } from "../git-view/door.js";
import { checkoutsOf, GitView, grantedInGit, usualViewFor, type ViewRequest } from "../git-view/view.js";
import { hiddenIn, type Mounts, showsDisk } from "../layout/mounts.js";
import type { Order } from "../order.js";
import { accessIn } from "./profile.js";

export interface Repositories {
  readonly views: readonly GitView[];
  /** Bash to run before git. Empty where git needs none. */
  readonly script: readonly string[];
  /** By which the line's own git commands leave the sandbox. */
  readonly socket?: string;
}

/** Finds the git directory that the arguments lead to. */
const FIND = [
  'globals=(); takes=; for word; do case $takes$word in -C|-c|--git-dir|--work-tree|--namespace) takes=+ ;; [-+]*) takes= ;; *) break ;; esac; globals+=("$word"); done',
  'case $word in init|clone) ;; *) found=$(git "${globals[@]}" rev-parse --absolute-git-dir 2>/dev/null) ;; esac',
];

/** Puts a link at `path` to each thing that Linux would mount there. */
function link(path: string, real: string, wanted: Mounts): void {
  const mount = wanted.get(real);
  const source = (mount?.kind === "bind" && mount.source) || real;
  rmSync(path, { recursive: true, force: true });
  const inner = [...wanted.keys()].filter((each) => dirname(each) === real).map((each) => basename(each));
  if (inner.length > 0 || mount?.kind === "empty") {
    mkdirSync(path);
    for (const name of new Set([...namesIn(real), ...inner])) link(`${path}/${name}`, `${real}/${name}`, wanted);
  } else if (basename(real) === "HEAD") copyFileSync(source, path);
  else symlinkSync(source, path);
}

async function lay(view: GitView, { root, gitDir, commonDir }: Checkout, mounts: Mounts): Promise<string> {
  const wanted: Mounts = new Map();
  await view.lay(wanted);
  const own = view.standIns.at(-1)?.path ?? "";
  const common = view.standIns.find(({ real }) => real === commonDir)?.path ?? commonDir;
  const keep = (path: string, isWritable: boolean): unknown => mounts.set(path, { kind: "bind", isWritable });
  keep(dirname(own), false);
  for (const { path } of view.standIns) keep(path, true);
  for (const [real, mount] of wanted) {
    const standIn = view.standIns.findLast((each) => real.startsWith(`${each.real}/`));
    if (mount.kind === "bind" && mount.source && isWithin(mount.source, dirname(own)))
      keep(mount.source, mount.isWritable);
    const path = standIn && standIn.path + real.slice(standIn.real.length);
    const isInner = wanted.has(dirname(real)) && !view.standIns.some((each) => each.real === dirname(real));
    if (!path || isInner || view.standIns.some((each) => each.real === real) || !entryAt(dirname(path))) continue;
    link(path, real, wanted);
    keep(path, false);
  }
  if (gitDir !== commonDir) {
    rmSync(`${own}/commondir`, { force: true });
    writeFileSync(`${own}/commondir`, `${common}\n`);
  }
  const objects = `${dirname(own)}/objects`;
  writeFileSync(`${objects}/info/alternates`, `${commonDir}/objects\n`);
  const [real, shown] = [gitDir, own].map(shellQuote);
  return [
    `if [ "$found" -ef ${real} ]; then`,
    `  [ "$GIT_WORK_TREE" ] || export GIT_WORK_TREE=${shellQuote(root)}`,
    `  [ "$GIT_OBJECT_DIRECTORY" ] || export GIT_OBJECT_DIRECTORY=${shellQuote(objects)}`,
    `  export GIT_DIR=${shown}`,
    `  case $GIT_INDEX_FILE in /*) index=$GIT_INDEX_FILE ;; *) index=${shellQuote(root)}/$GIT_INDEX_FILE ;; esac`,
    `  if [ "\${index%/*}" -ef ${real} ]; then export GIT_INDEX_FILE=${shown}/\${index##*/}; fi`,
    "fi",
  ].join("\n");
}

/** Returns the bash that leads to it. The attendant serves one command, so it may change its own directory. */
async function openDoor(request: DoorRequest, mounts: Mounts): Promise<string[]> {
  const { scratch } = request;
  mkdirSync(scratch);
  // The whole path may be too long for a socket.
  process.chdir(scratch);
  await once(doorServer(request, mounts).listen("socket"), "listening").finally(() => process.chdir("/"));
  mounts.set(scratch, { kind: "bind", isWritable: false });
  return knock(request, scratch);
}

/** Leave to change history is none to destroy objects, so that too goes through the copy. */
function closeReal({ commonDir }: Checkout, profile: Profile, mounts: Mounts): void {
  const granted = grantedInGit(profile).filter(
    (path) => !/\/(?:objects|lfs)(?:\/|$)/.test(path.slice(commonDir.length)),
  );
  for (const [path, mount] of mounts)
    if (isWithin(path, commonDir) && showsDisk(mount) && !innermost(granted, path)) mounts.delete(path);
  mounts.set(commonDir, { kind: "bind", isWritable: false });
}

/** The script of a hook or an editor, with the copies of the files that git has handed to it. Those can be replaced. */
export function withHandedCopies({ script, cwd, startedByGit }: Order, views: readonly GitView[]): string {
  const standIns = views.flatMap((view) => view.standIns);
  return (startedByGit?.files ?? []).reduce((text, file) => {
    const standIn = standIns.findLast(({ real }) => isWithin(file, real));
    if (!standIn) return text;
    const copy = ` ${shellQuote(standIn.path + file.slice(standIn.real.length))} `;
    return [file, relative(cwd, file)].reduce(
      (each, name) => each.split(` ${shellQuote(name)} `).join(copy),
      `${text} `,
    );
  }, script);
}

/** Git puts its own programs first on PATH for an alias or `submodule foreach`. This makes `directory` their place. */
export function linkGitPrograms({ env }: Order, directory: string): Environment {
  const real = execFileSync(systemProgram("git", env), ["--exec-path"], { env: {}, encoding: "utf8" }).trim();
  for (const name of namesIn(real)) if (name !== "git") symlinkSync(`${real}/${name}`, `${directory}/${name}`);
  return { GIT_EXEC_PATH: directory };
}

/** A command that has leave to write a whole git directory, as to delete it, writes the real one. */
export async function viewRepositories(request: Omit<ViewRequest, "hidden">, mounts: Mounts): Promise<Repositories> {
  const { order, env, profile, scratch } = request;
  const { stateDir, workspaces } = order.site;
  const hidden = hiddenIn(mounts, workspaces);
  const all = checkoutsOf(order, profile);
  const isOpened = ({ gitDir, commonDir }: Checkout): boolean => [gitDir, commonDir].some(profile.writesHistory);
  const isCopied = ({ root, commonDir }: Checkout): boolean =>
    accessIn(mounts, root) === "write" &&
    !profile.granted.some(
      (effect) => effect.kind === "write" && !isGitCommand(effect.command) && isWithin(commonDir, effect.path),
    );
  const commands = all.some(isOpened) ? [] : ownGitCommands(order);
  const views: GitView[] = [];
  const cases: string[] = [];
  for (const checkout of all.filter(isCopied)) {
    const terms = { checkout, profile, env: order.env, hidden, scratch: `${scratch}/${randomId()}` };
    const view = new GitView(order, isOpened(checkout) ? "history" : usualViewFor(order, commands), terms);
    if (isOpened(checkout)) closeReal(checkout, profile, mounts);
    views.push(view);
    cases.push(await lay(view, checkout, mounts));
  }
  const script = views.length > 0 ? [...FIND, ...cases] : [];
  if (commands.length === 0) return { views, script };
  const door = {
    order,
    env,
    commands,
    views,
    gitDir: profile.toolbox.gitDir,
    scratch: `${scratch}/door`,
    inside: stateDir,
  };
  return { views, script: [...(await openDoor(door, mounts)), ...script], socket: `${door.scratch}/socket` };
}
