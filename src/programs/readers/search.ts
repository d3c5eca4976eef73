import { known, type TreeFilter, type Word } from "../../model/word.js";
import type { Settled } from "../behaviour.js";
import type { Intent, Output } from "../intent.js";
import { hasOption, type Invocation, optionsNamed, valuesOf } from "../invocation.js";
import { entryFor } from "../names.js";
import { textOf, unknownWord } from "../words.js";
import type { Addition } from "./addition.js";
import { directoryAnywhere, includesOf, isPlainGlob, plainGlobs } from "./globs.js";

/** The last pattern that matches a file decides, and with none a file is searched unless `--include` came first. */
export function readGrep(call: Invocation, { filter }: Settled): Addition {
  const patterns = optionsNamed(call, "--include", "--exclude");
  const lastInclude = patterns.findLastIndex(({ names }) => names.includes("--include"));
  const includes = patterns[0]?.names.includes("--include") ? valuesOf(call, "--include").map(textOf) : [];
  const exclude = plainGlobs(patterns.slice(lastInclude + 1).flatMap(({ values }) => values));
  const excludeDirs = plainGlobs(valuesOf(call, "--exclude-dir"));
  return { behaviour: { filter: { ...filter, include: includesOf(includes), exclude, excludeDirs } } };
}

/** Each entry is a type's name, then globs that match at least what ripgrep's do. */
const FILE_TYPES: Readonly<Record<string, string>> = {
  "ts typescript": "*.ts *.tsx *.cts *.mts",
  js: "*.js *.jsx *.vue *.cjs *.mjs",
  "py python": "*.py *.pyi",
  rust: "*.rs",
  go: "*.go",
  java: "*.java *.jsp *.jspx *.properties",
  kotlin: "*.kt *.kts",
  swift: "*.swift",
  "cs csharp": "*.cs",
  css: "*.css *.scss",
  html: "*.htm *.html *.ejs",
  "md markdown": "*.markdown *.md *.mdown *.mdwn *.mkd *.mkdn *.mdx",
  yaml: "*.yaml *.yml",
};

function globsOfType(type: Word): (string | undefined)[] {
  const globs = Object.entries(FILE_TYPES).find(([names]) => entryFor(names, type.text))?.[1];
  return globs?.split(" ") ?? [undefined];
}

function ripgrepFilter(call: Invocation, base: TreeFilter): TreeFilter {
  const globs = valuesOf(call, "-g", "--iglob").map(textOf);
  const wanted = globs.filter((glob) => !glob?.startsWith("!"));
  const lastWanted = globs.findLastIndex((glob) => !glob?.startsWith("!"));
  const caseless = hasOption(call, "--iglob", "--glob-case-insensitive");
  const unwanted = caseless
    ? []
    : globs.slice(lastWanted + 1).map((glob) => glob?.slice(1).replace(/^\*\*\/(?=[^/]+$)/, "") ?? "");
  const types = hasOption(call, "--type-add") ? [] : valuesOf(call, "-t").flatMap(globsOfType);
  const include = includesOf(wanted.length > 0 ? wanted : types);
  const unrestricted = optionsNamed(call, "-u").length;
  // A glob brings back hidden and ignored files, and a type brings back hidden ones.
  const unbounded = wanted.length > 0 && !include;
  return {
    ...base,
    include,
    includeWins: wanted.length > 0,
    ignoreCase: caseless,
    exclude: unwanted.filter(isPlainGlob),
    excludeDirs: unwanted.map((glob) => directoryAnywhere(glob) ?? glob.replace(/\/$/, "")).filter(isPlainGlob),
    skipsHidden: base.skipsHidden && unrestricted < 2 && !unbounded && !hasOption(call, "-t"),
    skipsIgnored: base.skipsIgnored && unrestricted < 1 && !unbounded,
  };
}

export function readRipgrep(call: Invocation, behaviour: Settled): Addition {
  const filter = ripgrepFilter(call, behaviour.filter);
  if (!hasOption(call, "--files")) return { behaviour: { filter } };
  const roots = call.operands.length > 0 ? call.operands : [known(".")];
  const plain = !hasOption(call, "--path-separator", "--color", "--json", "-p");
  return { output: plain ? { kind: "paths", roots, filter: { ...filter, type: "file" } } : undefined };
}

const FD_PLACEHOLDER = /\{(?:\.|\/|\/\/|\/\.)\}/;

function fdCommands(call: Invocation, from: Output): Intent[] {
  return optionsNamed(call, "-x", "-X").map(({ values, position }): Intent => {
    const words = [...values, ...call.argv.slice(position + 1)];
    const argv = words.map((word) => (FD_PLACEHOLDER.test(word.text) ? unknownWord(word.text) : word));
    const placed = words.some((word) => word.text.includes("{}") || FD_PLACEHOLDER.test(word.text));
    return { kind: "exec", argv, feed: placed ? { placeholder: "{}", from } : { from } };
  });
}

export function readFd(call: Invocation, behaviour: Settled): Addition {
  const end = optionsNamed(call, "-x", "-X")[0]?.position ?? call.argv.length;
  const own = call.operands.filter((_, index) => (call.positions[index] ?? 0) < end);
  const named = [...own.slice(1), ...valuesOf(call, "--search-path")];
  const roots = named.length > 0 ? named : [known(".")];
  const extensions = valuesOf(call, "-e").map((word) => textOf(word)?.replace(/^\.?/, "*."));
  const from: Output = {
    kind: "paths",
    roots,
    filter: { ...behaviour.filter, include: includesOf(extensions), ignoreCase: true },
  };
  const commands = fdCommands(call, from);
  const endsEarly = call.argv.slice(end).some((word) => textOf(word) === ";" || word.kind === "unknown");
  return {
    intents: [...roots.map((path): Intent => ({ kind: "list", path, recursive: true })), ...commands],
    doubt: endsEarly ? "may have further options after its command" : undefined,
    output: commands.length > 0 || hasOption(call, "-l", "--format", "--color") ? undefined : from,
  };
}
