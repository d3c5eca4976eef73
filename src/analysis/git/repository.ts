import type { Command, Effect } from "../../model/effect.js";
import { perObject } from "../../model/memory.js";
import type { Environment } from "../../model/site.js";
import { known, type Word } from "../../model/word.js";
import { pathFrom } from "../../platform/paths.js";
import { awaitsFetch, isStartedByGit } from "../../policy/confinement.js";
import type { Intent, ParsedArgv, Reading } from "../../programs/intent.js";
import { readCommand } from "../../programs/read.js";
import type { Disk } from "../files/disk.js";
import { findCheckout } from "../site.js";
import { aliasIntents, foreachIntents } from "./aliases.js";
import { type Handler, RepositoryCall } from "./call.js";
import { codeEffects } from "./code.js";
import { isReadOnly } from "./conduct.js";
import { findRepository, type Repository } from "./finding.js";
import { jjCode, jjHandlers, jjRootOf, pastImmutable } from "./jj.js";
import { objects } from "./objects.js";
import { outputOf } from "./output.js";
import { recording } from "./recording.js";
import { refs } from "./refs.js";
import { remotes } from "./remotes.js";
import { removing } from "./removing.js";
import { rewinding } from "./rewinding.js";
import { showing } from "./showing.js";
import { stashes } from "./stashes.js";

/** What the line hands to the command besides its words. */
export interface Given {
  /** The variables that the line sets for it. One whose value is known only at run time is undefined. */
  readonly variables?: Environment;
  readonly stdin?: string | undefined;
}

export interface RepositoryResult {
  readonly effects: Effect[];
  /** What the command prints, where that is known or bounded. */
  readonly output?: Word;
  /** The commands that it starts in turn, as an alias does. */
  readonly intents?: readonly Intent[];
}

/** These take no notice of the repository that they are started in. */
const NEEDS_NO_REPOSITORY = /^(?:init|clone|git init|git clone)$/;

/** These can lose work, so it is not enough to contain them where the repository is not known. */
const DESTRUCTIVE = /^(?:reset|checkout|switch|restore|clean|rm|abandon|stash (?:drop|clear)|worktree remove)$/;

const GIT_HANDLERS = [showing, objects, recording, rewinding, removing, stashes, refs, remotes];
const JJ_HANDLERS = [jjHandlers];

const byName = perObject(
  (tables: readonly Readonly<Record<string, Handler>>[]): ReadonlyMap<string, Handler> =>
    new Map(
      tables.flatMap((table) =>
        Object.entries(table).flatMap(([names, handler]) => names.split(", ").map((name) => [name, handler] as const)),
      ),
    ),
);

/** The effects of a git or jj command that depend on the repository. `cwd` is where it runs, after any `-C`. */
export function repositoryEffects(
  reading: Reading,
  cwd: string | undefined,
  disk: Disk,
  given: Given = {},
): RepositoryResult {
  const { command, parsed } = reading;
  const isJj = command.meaning?.operands[0] === "jj";
  const directory = cwd === undefined ? undefined : disk.realPaths(cwd)?.at(-1);
  const repository =
    parsed && directory !== undefined
      ? isJj
        ? jjRepository(disk, directory, parsed)
        : findRepository(disk, directory, parsed, given.variables ?? {})
      : undefined;
  if (!parsed || directory === undefined || !repository) return { effects: inUnknownRepository(reading) };
  const call = new RepositoryCall(command, parsed, directory, disk, repository, given.stdin);
  const { effects, output, intents }: RepositoryResult = isJj
    ? { effects: jjEffects(call) }
    : gitEffects(call, given.variables ?? {});
  return { effects: effects.map((effect) => ({ command, ...effect })), output, intents };
}

/** By the commands of a forge's client, the git commands that they run in turn. */
const RUNS_GIT: readonly (readonly [RegExp, string])[] = [
  [/^(?:gh (?:pr|repo)|glab mr) create\b/, "push"],
  [/^(?:gh (?:pr (?:checkout|merge|close)|repo sync|issue develop)|glab mr checkout)\b/, "pull"],
];

/** A stranger's repository may hold a link to anywhere. */
const CLONES = /^(?:gh|glab) (?:repo|gist) (?:clone|fork)\b/;

/** What another program has git do beyond its own service change: start hooks, and check out what it fetches. */
export function gitStartedBy(command: Command, cwd: string | undefined, disk: Disk): Effect[] {
  if (command.words[0] !== "gh" && command.words[0] !== "glab") return [];
  const operands = command.meaning?.operands ?? [];
  if (cwd !== undefined && CLONES.test(operands.join(" "))) {
    const places = [".", ...operands.slice(4)].map((name) => disk.realPath(pathFrom(cwd, name)));
    for (const place of places) disk.files.layout.planUnpacking(place);
  }
  const verb = RUNS_GIT.find(([names]) => names.test(operands.join(" ")))?.[1];
  if (verb === undefined) return [];
  const { effects } = repositoryEffects(readCommand([known("git"), known(verb)], []), cwd, disk);
  return effects
    .filter((effect) => isStartedByGit(effect) || awaitsFetch(effect))
    .map((effect) => ({ ...effect, command }));
}

function inUnknownRepository({ command, parsed }: Reading): Effect[] {
  const name = parsed?.subcommand.join(" ") ?? "";
  const why = `${command.words[0]} ${name} acts on a repository that is known only at run time`;
  const deletesBranch =
    name === "branch" && parsed?.options.some(({ names }) => names.includes("-D") || names.includes("--force"));
  const loss: Effect[] = DESTRUCTIVE.test(name) || deletesBranch ? [{ kind: "discard", why, files: [], command }] : [];
  return [{ kind: "run", command, why }, ...loss];
}

/** A repository outside the workspace is judged by where it lies, like any other directory. */
function opening(call: RepositoryCall): Effect[] {
  const isUsers = call.name.startsWith("config") && call.has("--global", "--system", "--file");
  if (NEEDS_NO_REPOSITORY.test(call.name) || isUsers || (!call.git && call.name === "ls-remote")) return [];
  const { store } = call.repository;
  const places = store.startsWith(`${call.root}/`) ? [call.root] : [call.root, store];
  return places.map((path): Effect => ({ kind: "read", path })).concat(seenFromElsewhere(call));
}

/** With another work tree than its own, a repository's files go by paths that no rule knows. */
function seenFromElsewhere(call: RepositoryCall): Effect[] {
  const { git, root } = call;
  const { checkouts } = call.work.site;
  const isShared = (other: string): boolean => findCheckout(other)?.commonDir === git?.checkout.commonDir;
  const own = git && !checkouts.includes(root) ? checkouts.find(isShared) : undefined;
  return own === undefined ? [] : call.reads(git?.tracked()?.map(({ path }) => `${own}/${path}`));
}

function gitEffects(call: RepositoryCall, variables: Environment): RepositoryResult {
  const code = NEEDS_NO_REPOSITORY.test(call.name) && call.values("-c", "global").length === 0 ? [] : codeEffects(call);
  if (call.name === "") return call.operands.length === 0 ? { effects: [] } : aliasIntents(call);
  const moved = Object.keys(variables).find((name) =>
    /^GIT_(?:INDEX_FILE|COMMON_DIR|\w*OBJECT_DIRECTOR\w+|\w+_PATHSPECS)$/.test(name),
  );
  const handler = byName(GIT_HANDLERS).get(call.name);
  const own = handler ? handler(call) : isReadOnly(call) ? [] : [call.history()];
  const effects = opening(call).concat(own, code, moved ? [call.run(`is pointed elsewhere by ${moved}`)] : []);
  if (call.name === "submodule foreach") return { effects, intents: foreachIntents(call) };
  return { effects, output: code.length === 0 ? outputOf(call) : undefined };
}

function jjRepository(disk: Disk, cwd: string, parsed: ParsedArgv): Repository | undefined {
  const named = parsed.options.findLast(({ names }) => names.includes("--repository"))?.value ?? known(".");
  if (named.kind !== "known") return undefined;
  const start = disk.realPath(pathFrom(cwd, named.text));
  const root = jjRootOf(start, disk.files.layout.snapshot);
  const beside = findRepository(disk, root ?? start, { ...parsed, options: [] }, {});
  if (!beside || root === undefined || beside.checkout.root === root) return beside;
  const store = `${root}/.jj`;
  return { checkout: { root, gitDir: store, commonDir: store }, store, exists: false, isPlanted: beside.isPlanted };
}

function jjEffects(call: RepositoryCall): Effect[] {
  if (call.has("--help") || (call.name === "" && call.operands.length === 0)) return opening(call);
  const handler = byName(JJ_HANDLERS).get(call.name);
  return [
    ...opening(call),
    ...(handler?.(call) ?? [call.run("is an alias, or runs other programs")]),
    ...jjCode(call),
    ...pastImmutable(call),
  ];
}
