import { join } from "node:path";
import { known } from "../../model/word.js";
import { isWithin, pathFrom } from "../../platform/paths.js";
import { changePlace } from "../files/changing.js";
import { type Handler, type RepositoryCall, textsOf } from "./call.js";
import { linesOf } from "./client.js";
import { isMadeAgain } from "./deletion.js";
import { unsavedFiles } from "./losses.js";
import { pathsOf, type Unsaved } from "./work.js";

/** Git names each thing that it would remove, in C quoting where the name is odd. */
function wouldClean(call: RepositoryCall): string[] | undefined {
  const { git, disk } = call;
  if (!git) return [];
  const ignores = join(call.root, ".gitignore");
  const isUnsure = call.hasWildWord || disk.mayDiffer(ignores);
  const flags = isUnsure ? ["-dx"] : ["-d", "-x", "-X"].filter((flag) => call.has(flag));
  const forces = call.parsed.options.filter(({ names }) => names.includes("--force")).map(() => "-f");
  const excludes = (textsOf(call.values("--exclude")) ?? []).map((glob) => `--exclude=${glob}`);
  const args = [
    "-c",
    "core.quotePath=false",
    "clean",
    "-n",
    ...flags,
    ...forces,
    ...excludes,
    "--",
    ...call.pathspecs(call.operands),
  ];
  const names = linesOf(git.ask(args, call.directory))?.flatMap((line) => /^Would remove (.*)/.exec(line)?.[1] ?? []);
  const unquote = (name: string): string => (name.startsWith('"') ? name.slice(1, name.search(/[^/]*\\/)) : name);
  return names?.map((name) => pathFrom(call.directory, unquote(name)));
}

/** The files that earlier parts of the line may have taken out of the index, and that no commit holds by then. */
function loosened(call: RepositoryCall): string[] {
  if (call.steps("unstaged", "possibly").length === 0) return [];
  const unsaved = unsavedFiles(call, [], "tracked") ?? [];
  const isLoosened = ({ state, path }: Unsaved): boolean => state === "added" || call.disk.mayDiffer(path);
  return unsaved.filter(isLoosened).map(({ path }) => path);
}

const clean: Handler = (call) => {
  if (call.has("--dry-run") && !call.hasWildWord) return [];
  const { git, disk, work } = call;
  const removed = wouldClean(call);
  const unsaved = removed?.length ? unsavedFiles(call, [], "ignored") : [];
  const lost = unsaved?.filter((file) => {
    const isLoose = file.state === "untracked" || file.state === "ignored";
    return (
      git &&
      isLoose &&
      removed?.some((path) => isWithin(file.path, path) || isWithin(path, file.path)) &&
      !isMadeAgain(git, file)
    );
  });
  const reaches = call.reach(call.operands.length > 0 ? call.operands : [known(".")], true);
  const moved = work.moves.map(({ to }) => to).filter((path) => isWithin(path, call.root) && reaches(path));
  return [
    ...call.rewrites([], lost?.length ? "replaces" : undefined),
    ...(removed ?? []).flatMap((path) => changePlace(disk.files, { path }, { how: "remove", recursive: true })),
    ...work.discard(
      removed && lost && [...lost.map(({ path }) => path), ...loosened(call).filter(reaches), ...moved],
      call.root,
    ),
  ];
};

const remove: Handler = (call) => {
  if (call.has("--dry-run")) return [];

  const pathspecs = call.pathspecs(call.operands);
  const files = call.trackedUnder(pathspecs);
  if (call.has("--cached")) {
    for (const path of files ?? [call.root]) call.disk.noteRewritten(path);
    call.note({ kind: "unstaged" });
    return [call.history()];
  }
  call.note({ kind: "removed" });
  const lost = call.has("--force") || call.hasWildWord ? unsavedFiles(call, pathspecs, "tracked") : [];
  return [
    call.history(),
    ...call.rewrites(files && [...files, ...call.ruledByName(pathspecs)], "replaces"),
    ...call.work.discard(pathsOf(lost), call.root),
  ];
};

const move: Handler = (call) => {
  const target = call.operands.at(-1);
  if (!target || call.has("--dry-run")) return [];
  const transfer = { kind: "transfer", how: "move", sources: call.operands.slice(0, -1), target } as const;
  return [call.history(), ...call.disk.effectsOf(transfer, call.cwd, call.command)];
};

/** The commands that take working files away. */
export const removing: Readonly<Record<string, Handler>> = { clean, rm: remove, mv: move };
