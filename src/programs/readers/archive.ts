import { posix } from "node:path";
import { known, type Word } from "../../model/word.js";
import type { Intent } from "../intent.js";
import { hasOption, type Invocation, optionsNamed, valuesOf } from "../invocation.js";
import { readFile } from "../roles.js";
import { startOf, textOf, unknownWord } from "../words.js";
import type { Addition } from "./addition.js";
import { plainGlobs } from "./globs.js";

/** Joined as text: `..` after a symlink is for the disk to resolve. */
export function under(directory: Word | undefined, path: Word): Word {
  if (!directory || posix.isAbsolute(startOf(path)) || path.kind === "paths") return path;
  const text = `${directory.text}/${path.text}`;
  return directory.kind === "known" && path.kind === "known" ? known(text) : unknownWord(text);
}

/** tar's `-C` holds for the words after it, and each is relative to the one before. */
const directoryAt = (call: Invocation, position: number): Word | undefined =>
  optionsNamed(call, "-C")
    .filter((option) => option.position < position)
    .flatMap((option) => option.values)
    .reduce<Word | undefined>(under, undefined);

function packedMembers(call: Invocation): Intent[] {
  const firstMember = call.positions[0] ?? 0;
  const early = optionsNamed(call, "--exclude").filter(({ position }) => position < firstMember);
  const exclude = plainGlobs(early.flatMap(({ values }) => values));
  const reach = { recursive: true, followsLinks: hasOption(call, "-h"), filter: { exclude, excludeDirs: exclude } };
  const members = call.operands.flatMap((member, index): Intent[] => {
    const path = under(directoryAt(call, call.positions[index] ?? 0), member);
    const removed: Intent[] = hasOption(call, "--remove-files") ? [{ kind: "delete", path, recursive: true }] : [];
    return [{ kind: "read", path, ...reach }, ...removed];
  });
  // BSD's tar ends its options at the first member, so it packs the value of any later one but -C.
  const onBsd = call.options.flatMap(({ names, value, position }): Intent[] => {
    const isMember = value && value === call.argv[position] && position > (call.positions[0] ?? position);
    if (!isMember || names.includes("-C") || names.includes("-f")) return [];
    return [{ kind: "read", path: under(directoryAt(call, position), value), ...reach }];
  });
  return [...members, ...onBsd];
}

export function readTar(call: Invocation): Addition {
  const archives = valuesOf(call, "-f").filter((word) => textOf(word) !== "-");
  const isIndirect =
    archives.some((word) => /^[^/]*:/.test(word.text)) || call.operands.some(({ text }) => text.startsWith("@"));
  const doubt = isIndirect ? "names a remote or nested archive" : undefined;
  if (hasOption(call, "-c", "-r", "-u")) {
    return { intents: [...archives.map((path): Intent => ({ kind: "write", path })), ...packedMembers(call)], doubt };
  }
  const reads = archives.flatMap(readFile);
  if (!hasOption(call, "-x") || hasOption(call, "-O")) return { intents: reads, doubt };
  const places = new Set([...call.positions, call.argv.length].map((position) => directoryAt(call, position)));
  const writes = [...places].map((path): Intent => ({ kind: "write", path: path ?? known("."), recursive: true }));
  return { intents: [...reads, ...writes], doubt };
}

export function readZip(call: Invocation): Addition {
  // The words after -x are patterns, up to the next option.
  const patternsStart = optionsNamed(call, "-x")[0]?.position ?? call.argv.length;
  const patternsEnd = call.options.find(({ position }) => position > patternsStart)?.position ?? call.argv.length;
  const isPattern = (position = 0): boolean => position > patternsStart && position < patternsEnd;
  const [archive, ...members] = call.operands.filter((_, index) => !isPattern(call.positions[index]));
  const recursive = hasOption(call, "-r");
  const intents = members.flatMap((path): Intent[] => [
    { kind: "read", path, recursive, followsLinks: !hasOption(call, "-y") },
    ...(hasOption(call, "-m") ? [{ kind: "delete", path, recursive } as const] : []),
  ]);
  if (archive && textOf(archive) !== "-") intents.push({ kind: "write", path: archive });
  const isOpenEnded =
    archive?.kind === "paths" ||
    (members.length === 0 && hasOption(call, "-u")) ||
    members.some((word) => /[*?[]/.test(textOf(word) ?? "")) ||
    call.argv.some(({ text }) => text.startsWith("@"));
  return { intents, doubt: isOpenEnded ? "finds its own files by a pattern or a list" : undefined };
}

const SUFFIXES: Readonly<Record<string, string>> = { bzip2: ".bz2", xz: ".xz", zstd: ".zst" };

function outputName(path: Word, program: string, decompresses: boolean): Word {
  const name = textOf(path);
  if (name !== undefined && !decompresses) return known(name + (SUFFIXES[program] ?? ".gz"));
  const plain = name?.replace(/\.(?:gz|bz2|xz|zst)$/, "").replace(/\.t[gbx]z$/, ".tar");
  return plain === undefined || plain === name ? unknownWord(path.text) : known(plain);
}

/** gzip and its kin replace each file with one of another name. */
export function readCompressor(call: Invocation): Addition {
  if (hasOption(call, "-c", "-t", "-l")) return { behaviour: { operands: { each: "read" } } };
  const program = call.argv[0]?.text ?? "";
  const decompresses = hasOption(call, "-d") || program.includes("un");
  const keeps = hasOption(call, "-k") || program.includes("zstd");
  const intents = call.operands
    .filter((path) => textOf(path) !== "-")
    .flatMap((path): Intent[] => [
      { kind: "read", path },
      { kind: "write", path: outputName(path, program, decompresses) },
      ...(keeps ? [] : [{ kind: "delete", path } as const]),
    ]);
  return { intents };
}

/** After the archive's name, all but `-d` and `-x` are names of members, even where they look like options. */
export function readUnzip(call: Invocation): Addition {
  const looks = optionsNamed(call, "-l", "-v", "-t", "-p", "-c", "-z", "-Z");
  const onlyLooks = looks.some(({ position }) => position < (call.positions[0] ?? call.argv.length));
  return onlyLooks || hasOption(call, "-d") ? {} : { behaviour: { writes: "." } };
}
