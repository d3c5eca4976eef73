// What a project's contained commands are likely to need, read from its files before any of them has failed.
import { basename, dirname, join, resolve } from "node:path";
import { breadthOf } from "../analysis/breadth.js";
import { resolveExisting } from "../analysis/site.js";
import type { Effect } from "../model/effect.js";
import { type Policy, ruleText } from "../model/policy.js";
import type { Site } from "../model/site.js";
import { entriesIn, entryAt, innermost, linkAt, namesIn, textAt } from "../platform/files.js";
import { judge } from "../policy/judge.js";
import { belowHome, shortPath } from "../policy/places.js";
import { scopeFor } from "../policy/remedy.js";
import { isEnvFileName, isSecret } from "../policy/secrets.js";
import { localPortsIn, SERVICE_PORTS } from "../sandbox/secrets/databases.js";
import { piecesOf, settingsIn } from "../sandbox/secrets/env-file.js";

export type Need =
  | { readonly why: string; readonly rule: string }
  /** No narrow rule supplies it, so the person runs `command` once. */
  | { readonly why: string; readonly command: string };

interface Wanted {
  readonly why: string;
  readonly effect: Effect;
}

const MAX_DEPTH = 2;
const MAX_DIRECTORIES = 500;
const UNSEARCHED = /^(?:\..*|node_modules|vendor|target|dist|build|venv|tests?|fixtures|examples?)$/;

const PUBLISHED_PORT = /^\s*(?:ports: *\[|-) *["']?(?:[\d.]+:)?(?:\$\{\w+:?-)?(\d+)\}?:(\d+)/gm;
const COMPOSE = /^(?:docker-)?compose(?:\.\w+)?\.ya?ml$/;

/** By manifest, how it names a dependency's folder. */
const LOCAL_DEPENDENCY: Readonly<Record<string, RegExp>> = {
  "package.json": /"(?:file:|link:|portal:|(?=\.\.\/))([^"]+)"/g,
  "go.mod": /=> *([./]\S+)/g,
  "Cargo.toml": /\bpath *= *"([^"]+)"/g,
  "pyproject.toml": /\bpath *= *"([^"]+)"/g,
};

/** The files near the top of a workspace, where projects and their packages keep their settings. */
function topFiles(root: string): string[] {
  const directories = [{ path: root, depth: 0 }];
  const files: string[] = [];
  for (const { path, depth } of directories) {
    for (const entry of entriesIn(path) ?? []) {
      if (!entry.isDirectory()) files.push(join(path, entry.name));
      else if (depth < MAX_DEPTH && directories.length < MAX_DIRECTORIES && !UNSEARCHED.test(entry.name))
        directories.push({ path: join(path, entry.name), depth: depth + 1 });
    }
  }
  return files;
}

function portsIn(file: string): number[] {
  const text = textAt(file) ?? "";
  if (!COMPOSE.test(basename(file))) return localPortsIn(text);
  return [...text.matchAll(PUBLISHED_PORT)].flatMap(([, outer, inner]) =>
    Object.values(SERVICE_PORTS).includes(Number(inner)) ? Number(outer) : [],
  );
}

function linkedFrom(manifest: string): string[] {
  const pattern = Object.hasOwn(LOCAL_DEPENDENCY, basename(manifest)) && LOCAL_DEPENDENCY[basename(manifest)];
  if (!pattern) return [];
  const named = [...(textAt(manifest) ?? "").matchAll(pattern)].map(([, path = ""]) =>
    resolve(dirname(manifest), path),
  );
  const modules = `${dirname(manifest)}/node_modules`;
  const installed = namesIn(modules).flatMap((name) =>
    name.startsWith("@")
      ? namesIn(`${modules}/${name}`).map((inner) => `${modules}/${name}/${inner}`)
      : `${modules}/${name}`,
  );
  return [...named, ...installed.filter(linkAt)].map(resolveExisting);
}

/** A project's files can name any folder, so only one that is itself a project is offered. */
const isSibling = (site: Site, path: string): boolean =>
  !innermost(site.workspaces, path) &&
  !belowHome(site, path)?.startsWith(".") &&
  Object.keys(LOCAL_DEPENDENCY).some((name) => entryAt(`${path}/${name}`));

const holdsSecretValue = (file: string): boolean =>
  Object.entries(settingsIn(textAt(file) ?? "")).some(([name, value]) => piecesOf(name, value).length > 0);

function wantedBy(site: Site, file: string): Wanted[] {
  const name = shortPath(site, file);
  const isEnvFile = isEnvFileName(basename(file)) && isSecret(site, file) && linkAt(file) === undefined;
  const ports = isEnvFile || COMPOSE.test(basename(file)) ? portsIn(file) : [];
  return [
    ...(isEnvFile && holdsSecretValue(file)
      ? [
          {
            why: `the real values in ${name}; code gets stand-ins for its secrets`,
            effect: { kind: "use", path: file },
          } as const,
        ]
      : []),
    ...ports.map(
      (port): Wanted => ({ why: `a database that ${name} names`, effect: { kind: "send", host: "localhost", port } }),
    ),
    ...linkedFrom(file)
      .filter((path) => isSibling(site, path))
      .map(
        (path): Wanted => ({ why: `a linked dependency of ${name}`, effect: { kind: "read", path, tree: "surveyed" } }),
      ),
  ];
}

function hookNeeds({ root }: Site): Need[] {
  const usesHusky = /"(?:prepare|postinstall)": *"[^"]*\bhusky\b/.test(textAt(`${root}/package.json`) ?? "");
  const isSetUp = /^\s*hooksPath\s*=/im.test(textAt(`${root}/.git/config`) ?? "hooksPath =");
  const why = "husky sets core.hooksPath, which contained code may not change";
  return usesHusky && !isSetUp ? [{ why, command: "npx husky" }] : [];
}

/** What the policy, with its grants, neither allows nor denies. */
export function findNeeds(site: Site, policy: Policy): Need[] {
  if (!site.workspaces.includes(site.root)) return [];
  const needs = new Map<string, Need>();
  for (const { why, effect } of topFiles(site.root).flatMap((file) => wantedBy(site, file))) {
    const { decision, rule } = judge(policy, site, effect, "own");
    const scope = decision === "ask" && rule === undefined ? scopeFor(site, effect) : undefined;
    if (scope && !breadthOf(site, scope) && !needs.has(ruleText(scope)))
      needs.set(ruleText(scope), { why, rule: ruleText(scope) });
  }
  return [...needs.values(), ...hookNeeds(site)];
}
