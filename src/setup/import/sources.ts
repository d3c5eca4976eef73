import { readFileSync, statSync } from "node:fs";
import { basename, dirname, extname, join, relative, resolve } from "node:path";
import { parse } from "jsonc-parser";
import { TomlError } from "smol-toml";
import { resolveExisting } from "../../analysis/site.js";
import { syntaxError } from "../../hosts/install/json-text.js";
import { HOSTS } from "../../hosts/list.js";
import { readIgnoreFile } from "../../hosts/rules/ignore-file.js";
import type { RuleList } from "../../hosts/rules/source.js";
import type { Anchors } from "../../hosts/rules/translation.js";
import { messageOf, usage } from "../../model/errors.js";
import { isObject } from "../../model/json.js";
import type { Environment, Site } from "../../model/site.js";
import { isWithin } from "../../platform/paths.js";
import { escapeGlob } from "../../policy/match-path.js";

const IMPORTED = HOSTS.filter(({ rules, ignoreFile }) => rules ?? ignoreFile);

export const IMPORT_HOSTS: readonly string[] = IMPORTED.map(({ name }) => name);

export interface RuleFile {
  readonly file: string;
  /** Absent for a file that was named, whose format its ending and its content tell. */
  readonly host?: string;
  /** A user's rules go to the user's policy, and a project's to the workspace's, so that none reaches further. */
  readonly level: "user" | "project";
}

const MAX_BYTES = 4 * 1024 * 1024;

const isFile = (file: string): boolean => statSync(file, { throwIfNoEntry: false })?.isFile() === true;

/** The hosts' files that exist for this user, this workspace and the directory within it where the agent starts. */
export function findRuleFiles({ root }: Site, env: Environment, startDir: string = root): RuleFile[] {
  const projects = [...new Set([root, startDir].map(resolveExisting))];
  return IMPORTED.flatMap(({ name: host, configDir, rules, ignoreFile }) => {
    const own = resolveExisting(configDir(env));
    const folders = rules ? [...new Set([own, ...projects.map((each) => join(each, rules.folder))])] : [];
    return [
      ...folders
        .filter((folder) => statSync(folder, { throwIfNoEntry: false })?.isDirectory())
        .flatMap((folder) =>
          (rules?.files(folder) ?? []).map(
            (file): RuleFile => ({ file, host, level: folder === own ? "user" : "project" }),
          ),
        ),
      ...(ignoreFile
        ? projects.map((each): RuleFile => ({ file: join(each, ignoreFile), host, level: "project" }))
        : []),
    ].filter(({ file }) => isFile(file));
  });
}

/** A file that a person names. */
export function namedRuleFile(name: string, env: Environment): RuleFile {
  const file = join(resolveExisting(dirname(resolve(name))), basename(name));
  if (!isFile(file)) throw usage(`There is no file ${name} to import.`);
  const isOwn = IMPORTED.some(({ configDir }) => isWithin(file, resolveExisting(configDir(env))));
  return { file, level: isOwn ? "user" : "project" };
}

const isIgnoreFile = (file: string): boolean => /^\.\w+ignore$/i.test(basename(file));

function anchorsOf({ file, level }: RuleFile, { home, root }: Site): Anchors {
  const folder = dirname(file);
  if (level === "user")
    return { home, slash: isWithin(folder, home) ? join("~", escapeGlob(relative(home, folder))) : escapeGlob(folder) };
  const project = isIgnoreFile(file) ? folder : basename(folder) === ".claude" ? dirname(folder) : root;
  if (project === root || !isWithin(project, root)) return { home, slash: "." };
  const base = escapeGlob(relative(root, project));
  return { home, slash: base, base };
}

function parseSettings(text: string): unknown {
  const mistake = syntaxError(text, { comments: true, trailingCommas: true });
  if (mistake) throw new SyntaxError(`this is not JSON: ${mistake}`);
  const settings: unknown = parse(text);
  if (settings !== undefined && !isObject(settings)) throw new SyntaxError("it must be a JSON object");
  return settings;
}

function formatOf(file: string, text: string): "json" | "toml" | "starlark" {
  const ending = extname(file).toLowerCase();
  if (/^\.jsonc?$/.test(ending)) return "json";
  if (ending === ".toml" || /^\s*\[\[rule\]\]/m.test(text)) return "toml";
  return ending === ".rules" || /^\s*(?:prefix|network)_rule\s*\(/m.test(text) ? "starlark" : "json";
}

function read(source: RuleFile, site: Site): Required<RuleList> {
  if (statSync(source.file).size > MAX_BYTES) throw new Error(`it is over the limit of ${MAX_BYTES / 2 ** 20} MB`);
  const text = new TextDecoder().decode(readFileSync(source.file)).replace(/\r\n?/g, "\n");
  if (/[\0\uFFFD]/.test(text)) throw new Error("this is not UTF-8 text. Save the file as UTF-8");
  const anchors = anchorsOf(source, site);
  if (isIgnoreFile(source.file)) return { rules: readIgnoreFile(text, anchors), remarks: [] };
  const format = formatOf(source.file, text);
  const settings = format === "json" ? parseSettings(text) : undefined;
  const lists = IMPORTED.flatMap(
    ({ rules }) => (format === "json" ? rules?.json?.(settings, anchors) : rules?.[format]?.(text, anchors)) ?? [],
  );
  return { rules: lists.flatMap(({ rules }) => rules), remarks: lists.flatMap(({ remarks = [] }) => remarks) };
}

/** Throws where any of the file cannot be read, since that part may hold a deny. The message quotes none of it. */
export function readRuleFile(source: RuleFile, site: Site): RuleFile & Required<RuleList> {
  try {
    return { ...source, ...read(source, site) };
  } catch (error) {
    const place = error instanceof TomlError ? `line ${error.line}: ` : "";
    const [problem] = messageOf(error).split("\n");
    throw usage(`${source.file}: ${place}${problem}. Nothing was imported.`);
  }
}
