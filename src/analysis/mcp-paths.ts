import { existsSync, readdirSync } from "node:fs";
import { dirname, isAbsolute, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { expandHome } from "../platform/paths.js";
import type { AnalysisContext } from "./context.js";

/** The path in a `file:` URL, whatever host it names. Undefined where it is malformed. */
export function pathOfFileUrl(text: string): string | undefined {
  try {
    return fileURLToPath(`file://${new URL(text).pathname.replace(/%2f/gi, "/")}`);
  } catch {
    return undefined;
  }
}

export const isFileUrl = (text: string): boolean => /^\s*file:/i.test(text);
export const isRelative = (text: string): boolean => !/^(?:\/|~\/|~$)/.test(text) && !isFileUrl(text);

/** The reference server opens an entry that differs from the name it was given only in Unicode normal form. */
function withEquivalentNames(path: string): string {
  if (/^[ -~]*$/.test(path)) return path;
  return path.split("/").reduce((directory, name) => {
    if (existsSync(join(directory, name))) return join(directory, name);
    try {
      return join(directory, readdirSync(directory).find((entry) => entry.normalize() === name.normalize()) ?? name);
    } catch {
      return join(directory, name);
    }
  }, "/");
}

/** A hook cannot see where a server was pointed. It is most often the workspace, or a folder above it. */
function likelyDirectories(text: string, { site }: AnalysisContext): string[] {
  const above: string[] = [];
  for (let directory = site.root; directory !== "/"; directory = dirname(directory)) above.push(dirname(directory));
  const [first = ""] = text.split("/").filter((name) => name !== "" && name !== ".");
  const holdsIt = (directory: string): boolean => !/^\.{0,2}$/.test(first) && existsSync(join(directory, first));
  return [site.root, ...[...site.workspaces, ...above].filter(holdsIt)];
}

/**
 * Every absolute path that a server may take `text` for. Servers differ in where a relative path starts, in whether
 * they trim it, and in whether `..` is resolved before symlinks or after, so each reading is judged.
 */
export function readingsOf(
  text: string,
  directories: readonly string[] | undefined,
  context: AnalysisContext,
): string[] {
  const spellings = [text, text.trim()].flatMap((each) =>
    isFileUrl(each) ? (pathOfFileUrl(each) ?? []) : expandHome(each, context.site.home),
  );
  const paths = spellings.flatMap((each) => {
    if (isAbsolute(each)) return [each];
    return [context.cwd, ...(directories ?? likelyDirectories(each, context))].map((start) => `${start}/${each}`);
  });
  return [...new Set(paths.flatMap((path) => [path, resolve(path), withEquivalentNames(resolve(path))]))];
}
