// Scripts that come first on a sandbox's PATH. They give no power: code that goes past one meets Seatbelt.
import { mkdirSync, writeFileSync } from "node:fs";
import { basename } from "node:path";
import type { Environment } from "../../model/site.js";
import { shellQuote } from "../../model/text.js";
import { entryAt } from "../../platform/files.js";
import { searchPath } from "../../platform/programs.js";

export class Shims {
  private readonly directories = new Set<string>();

  constructor(
    private readonly directory: string,
    private readonly env: Environment,
  ) {}

  get path(): string {
    return [...this.directories, ...(this.env.PATH ? [this.env.PATH] : ["/usr/bin", "/bin"])].join(":");
  }

  /** Takes the place of a program. Returns the script's path. */
  replace(name: string, lines: readonly string[], directory = `${this.directory}/own`): string {
    mkdirSync(directory, { recursive: true });
    this.directories.add(directory);
    writeFileSync(`${directory}/${name}`, ["#!/bin/bash -p", ...lines, ""].join("\n"), { mode: 0o700 });
    return `${directory}/${name}`;
  }

  /** Runs before a program that is installed. It takes itself off PATH, where a version manager would find it again. */
  precede(name: string, lines: readonly string[]): string | undefined {
    if (lines.length === 0 || !searchPath(this.env).some((each) => entryAt(`${each}/${name}`))) return undefined;
    const directory = `${this.directory}/${name}`;
    const leave = `own=:${shellQuote(directory)}:; PATH=:$PATH:; while [[ $PATH == *"$own"* ]]; do PATH=\${PATH%%"$own"*}:\${PATH#*"$own"}; done; PATH=\${PATH#:}; PATH=\${PATH%:}`;
    return this.replace(name, [leave, ...lines, `exec ${name} "$@"`], directory);
  }
}

/** SwiftPM would start a sandbox of its own for each manifest, which Seatbelt refuses inside another. */
export const SWIFT = ['case $1 in build|test|run|package) set -- "$1" --disable-sandbox "${@:2}" ;; esac'];

/** Where the user's own cache has all that a build needs, Cargo reads that one. With another it would rebuild everything. */
export const cargoReading = (home: string): string[] => [
  "case $1 in b|bench|build|c|check|clippy|doc|r|run|t|test|tree)",
  '  all=; case " $*" in *" --target"*|*features*|*" -F"*) all="--all-features --target all" ;; esac',
  `  [[ $* != *--manifest-path* ]] && CARGO_HOME=${shellQuote(home)} cargo tree --frozen --workspace $all </dev/null >/dev/null 2>&1 && export CARGO_HOME=${shellQuote(home)}`,
  "esac",
];

/** What the user's own cache has is taken from there, since private modules can be had nowhere else. */
export const goReading = (cache: string): string[] => [
  "case $1 in build|generate|list|mod|run|test|vet)",
  `  GOPROXY=${shellQuote(`file://${cache}/cache/download`)} GONOPROXY=none go mod download </dev/null >/dev/null 2>&1`,
  "esac",
];

/**
 * A search should pass over a hidden file in silence. Seatbelt makes that an error, so those errors are dropped, and
 * the status says whether anything matched. `patterns` is a file for the shim to read.
 */
export function passingOver(program: string, hidden: readonly string[], patterns: string): string[] {
  const complaints = hidden.flatMap((path) =>
    ["Operation not permitted", "Permission denied"].map((why) => `${basename(path)}: ${why}\n`),
  );
  writeFileSync(patterns, [...new Set(complaints)].join(""));
  return [
    `{ errors=$(${program} "$@" 2>&1 >&3 3>&-); status=$?; } 3>&1`,
    '[ "$errors" ] || exit $status',
    `printf '%s\\n' "$errors" | /usr/bin/grep -vF -f ${shellQuote(patterns)} >&2 || [ $status != 2 ] && exit $status`,
    `${program} -q "$@" </dev/null 2>/dev/null; exit $(($? != 0))`,
  ];
}
