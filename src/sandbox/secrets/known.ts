// Which values a command's output must not show.
import { mkdirSync } from "node:fs";
import { basename, dirname } from "node:path";
import { isPublic, tokensAt } from "../../analysis/files/secret-files.js";
import type { Environment, Site } from "../../model/site.js";
import { nameFor, namesIn, replaceFile, textAt } from "../../platform/files.js";
import { judge } from "../../policy/judge.js";
import type { Terms } from "../../policy/profile.js";
import { isDistinctive } from "../../policy/secret-values.js";
import { isEnvFileName, isSecret, isSecretVariable, WORKSPACE_SETTINGS } from "../../policy/secrets.js";
import { piecesOf, settingsIn } from "./env-file.js";
import type { Masked } from "./mask.js";
import { grantedVariables, secretVariablesIn } from "./variables.js";

/** What the sandboxes of a repository have found, for the process that masks: it has no time to search. It holds no secret. */
interface Found {
  readonly files: readonly string[];
  readonly standIns: readonly string[];
}

const MAX_FOUND = 500;

const fileFor = ({ stateDir, repository }: Site): string => `${stateDir}/sandbox/env-files/${nameFor(repository)}`;

const foundIn = (site: Site): Found => JSON.parse(textAt(fileFor(site)) || '{"files":[],"standIns":[]}');

export function noteFound(site: Site, { files, standIns }: Found): void {
  const before = foundIn(site);
  if (files.every((file) => before.files.includes(file)) && standIns.every((each) => before.standIns.includes(each)))
    return;
  const latest = (now: readonly string[], earlier: readonly string[]): string[] =>
    [...new Set([...now, ...earlier])].slice(0, MAX_FOUND);
  mkdirSync(dirname(fileFor(site)), { recursive: true });
  replaceFile(
    fileFor(site),
    JSON.stringify({ files: latest(files, before.files), standIns: latest(standIns, before.standIns) }),
  );
}

interface Piece {
  readonly name: string;
  readonly value: string;
  /** It is a credential inside a longer value. */
  readonly isPart: boolean;
}

function piecesAt(path: string): Piece[] {
  if (!isEnvFileName(basename(path))) return tokensAt(path).map((value) => ({ name: "TOKEN", value, isPart: true }));
  const settings = settingsIn(textAt(path) ?? "");
  return Object.entries(settings).flatMap(([name, whole]) =>
    piecesOf(name, whole, settings).map((value) => ({ name, value, isPart: value !== whole })),
  );
}

/** A value as it is, in JSON and in a URL. One of several lines, such as a key, is found line by line, and a long one in pieces. */
const formsOf = (value: string): string[] =>
  value
    .split(/\r?\n|\\n/)
    .filter((line) => line === value || (line.length >= 16 && !line.startsWith("-----")))
    .flatMap((line) => line.match(/.{1,1000}(?:.{1,100}$)?/gsu) ?? [])
    .flatMap((line) => [line, JSON.stringify(line).slice(1, -1), encodeURIComponent(line)]);

/** `env` holds real values. What a rule or a person lets the model see is not masked. */
export function maskedFor(terms: Terms & { readonly cwd: string }, env: Environment): Masked {
  const { policy, site, findings, cwd } = terms;
  const found = foundIn(site);
  const open = findings
    .filter(({ withheld, required }) => !withheld && required === "person")
    .map(({ effect }) => effect);
  const isShown = (path: string): boolean =>
    open.some((effect) => effect.kind === "read" && effect.path === path) ||
    (isSecret(site, path) && isPublic(site, path, terms.env)) ||
    judge(policy, site, { kind: "read", path, holds: "token" }, "own").decision === "allow";
  const nearby = [site.root, cwd].flatMap((directory) =>
    [...namesIn(directory).filter(isEnvFileName), ...WORKSPACE_SETTINGS].map((name) => `${directory}/${name}`),
  );
  const named = findings.flatMap(({ effect }) => (effect.kind === "read" || effect.kind === "use" ? effect.path : []));
  const files = [...new Set([...nearby, ...named, ...found.files])].map((path) => ({ path, pieces: piecesAt(path) }));
  const [shown, kept] = [true, false].map((wanted) =>
    files.filter(({ path, pieces }) => pieces.length > 0 && isShown(path) === wanted).flatMap(({ pieces }) => pieces),
  );
  const showsOthers = open.some(
    (effect) => effect.kind === "secret" || (effect.kind === "read" && piecesAt(effect.path).length === 0),
  );
  const granted = grantedVariables(terms, []);
  const showsAllVariables = open.some(({ kind }) => kind === "secret") && ![...granted].some((name) => name in env);
  const variables = secretVariablesIn(showsAllVariables ? {} : env)
    .filter(({ name }) => !granted.has(name))
    .flatMap(({ name, pieces }) => pieces.map((value) => ({ name, value, isPart: value !== env[name] })));

  const spared = (shown ?? []).map(({ value }) => value);
  const pieces = [...(kept ?? []), ...variables].filter(({ value }) => !spared.includes(value));
  const labelOf = ({ name, isPart }: Piece): string => (isPart ? "PASSWORD" : name);
  const distinctive = pieces.filter((piece) => isDistinctive(labelOf(piece), piece.value));
  return {
    values: [...new Set(distinctive.flatMap(({ value }) => formsOf(value)))],
    words: pieces
      .filter((piece) => !distinctive.includes(piece) && isSecretVariable(labelOf(piece)))
      .map(({ name, value }) => [name, value]),
    spared: [...spared, ...found.standIns],
    byShape: !showsOthers,
  };
}
