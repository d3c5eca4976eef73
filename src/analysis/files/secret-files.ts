// What a file's content and history add to what its name says about secrets.
import { readFileSync } from "node:fs";
import { basename, dirname } from "node:path";
import type { Effect, ReadEffect, WriteEffect } from "../../model/effect.js";
import { remembered } from "../../model/memory.js";
import type { Environment, Site } from "../../model/site.js";
import { systemPath } from "../../platform/bytes.js";
import { entryAt, innermost, stampOf, textAt } from "../../platform/files.js";
import { askGitIn, splitRecords } from "../../platform/git.js";
import { nodeCrypto } from "../../platform/hash.js";
import { zoneOf } from "../../policy/places.js";
import { tokensIn } from "../../policy/secret-values.js";
import { isEnvFileName, isSecret, mayHoldToken } from "../../policy/secrets.js";
import { type Checkout, findCheckout } from "../site.js";
import { makesOrUsesKey } from "./made-keys.js";

const TEST_DIRECTORY =
  /^.*?\/(?:_*tests?_*|specs?|e2e|_*(?:test[_-]?)?fixtures?_*|test[_-]?(?:data|certs?|keys|resources|suite)|__mocks__)(?=\/)/is;
const KEY_NAME = /\.(?:pem|key)$/i;
const PUBLIC_BLOCK =
  /-----BEGIN ((?:[A-Z\d]+ )*(?:CERTIFICATE|PUBLIC KEY|CRL|PARAMETERS)(?: REQUEST| BLOCK)?)-----[^-]*-----END \1-----|^(?:ssh|ecdsa)-[\w-]+ AAAA\S+.*/gm;
const MAX_FIXTURE_BYTES = 1024 * 1024;
const MAX_REMEMBERED = 200;
const TIMEOUT_MS = 5000;

const answers = new Map<string, { readonly stamp: string; readonly answer: unknown }>();

/** Asks git about the last commit, and again only when something has happened that could have moved it. */
function askOfHead<Answer>(
  checkout: Checkout,
  env: Environment,
  args: string[],
  read: (stdout: string) => Answer,
): Answer {
  const key = JSON.stringify([checkout.root, args]);
  const stamp = ["HEAD", "logs/HEAD", "index"].map((name) => stampOf(`${checkout.gitDir}/${name}`)).join();
  const known = answers.get(key);
  if (known?.stamp === stamp) return known.answer as Answer;
  const variables = { GIT_LITERAL_PATHSPECS: "1", GIT_NO_REPLACE_OBJECTS: "1" };
  const { status, stdout } = askGitIn(checkout.root, env, variables, { args, input: "", timeoutMs: TIMEOUT_MS });
  const answer = read(status === 0 ? stdout : "");
  if (answers.size > MAX_REMEMBERED) answers.clear();
  if (status !== null) answers.set(key, { stamp, answer });
  return answer;
}

/** What the last commit has at this path, or nothing. */
export function committedText(path: string, env: Environment): string {
  const checkout = findCheckout(dirname(path));
  return checkout
    ? askOfHead(checkout, env, ["cat-file", "blob", `HEAD:${path.slice(checkout.root.length + 1)}`], String)
    : "";
}

const blobsIn = (listing: string): Map<string, string> =>
  new Map(splitRecords(listing).map((line) => [line.slice(line.indexOf("\t") + 1), line.split(/[ \t]/)[2] ?? ""]));

type BlobFinder = (path: string) => string | undefined;

function blobFinderIn(tests: string, env: Environment): BlobFinder {
  const checkout = findCheckout(tests);
  if (!checkout) return () => undefined;
  const relative = (path: string): string => path.slice(checkout.root.length + 1);
  const blobs = askOfHead(checkout, env, ["ls-tree", "-rz", "HEAD", "--", relative(tests) || "."], blobsIn);
  return (path) => blobs.get(relative(path));
}

/** By directory of tests. It lasts only until the caller next waits, which spares one pass over many files the look at git for each. */
const blobFinders = new Map<string, BlobFinder>();

/** The id of the committed file, where the path lies in a directory of tests. */
function fixtureBlob(site: Site, path: string, env: Environment): string | undefined {
  const workspace = innermost(site.workspaces, path);
  const tests = workspace && TEST_DIRECTORY.exec(path.slice(workspace.length))?.[0];
  if (!tests) return undefined;
  if (blobFinders.size === 0) queueMicrotask(() => blobFinders.clear());
  return remembered(blobFinders, workspace + tests, (directory) => blobFinderIn(directory, env))(path);
}

/** Whether the file is that blob, with either kind of line end. */
function isBlob(path: string, id: string): boolean {
  const stats = entryAt(path);
  if (!stats) return true;
  if (!stats.isFile() || stats.size > MAX_FIXTURE_BYTES) return false;
  const matches = (bytes: string): boolean =>
    nodeCrypto().hash(id.length === 40 ? "sha1" : "sha256", Buffer.from(`blob ${bytes.length}\0${bytes}`, "latin1")) ===
    id;
  try {
    const bytes = readFileSync(systemPath(path), "latin1");
    return matches(bytes) || matches(bytes.replaceAll("\r\n", "\n"));
  } catch {
    return false;
  }
}

/** Certificates and public keys, with nothing beside them but the text that tools print to describe them. */
function isPublicKey(path: string): boolean {
  const text = KEY_NAME.test(path) ? (textAt(path) ?? "") : "";
  const rest = text.replace(PUBLIC_BLOCK, "");
  return rest !== text && !/-----BEGIN|priv|secret|[\w+/=]{32}/i.test(rest);
}

/** For a path that has a secret's name: whether it is a public key, a certificate, or a test's fixture as it was committed. */
export function isPublic(site: Site, path: string, env: Environment): boolean {
  const blob = fixtureBlob(site, path, env);
  return (blob !== undefined && isBlob(path, blob)) || isPublicKey(path);
}

/** Whether the file is kept from contained code. A fixture counts once it differs from the commit. */
export const holdsSecret = (site: Site, path: string, env: Environment): boolean =>
  isSecret(site, path) && !isPublic(site, path, env);

export const tokensAt = (path: string): string[] => (mayHoldToken(path) ? tokensIn(textAt(path) ?? "") : []);

const isOfCode = ({ command }: Effect, effects: readonly Effect[]): boolean =>
  effects.some((other) => other.kind === "run" && other.command.words.join() === command?.words.join());

const sources = ({ command }: Effect): boolean => /^(?:source|\.)$/.test(command?.words[0] ?? "");

/** A line that calls a service itself wants the real values, and one that runs no code wants to show them. */
const isForCodeAlone = (effects: readonly Effect[]): boolean =>
  effects.some((each) => each.kind === "run" && !each.byVariable && !sources(each)) &&
  !effects.some(({ kind }) => /^(?:fetch|send|service-.*|secret|unconfined)$/.test(kind));

const namesEnvFile = ({ command }: Effect): boolean =>
  command?.words.some((word) => /^--env-?file|^dotenvx?$/.test(word)) === true;

/** `node --env-file=.env`, `source .env && npm test` and the like hand the file to code, and print none of it. */
function loadsSettings(effect: ReadEffect, effects: readonly Effect[]): boolean {
  if (!isEnvFileName(basename(effect.path))) return false;
  if (effect.exported) return isForCodeAlone(effects);
  return isOfCode(effect, effects) && (sources(effect) ? isForCodeAlone(effects) : namesEnvFile(effect));
}

/** Writing a new env file in temp shows no secret and replaces none. */
const makesScratchSettings = (site: Site, { kind, path, via }: ReadEffect | WriteEffect): boolean =>
  kind === "write" && !via && isEnvFileName(basename(path)) && zoneOf(site, path) === "temp" && !entryAt(path);

/** Adds to the effects what only the files themselves can tell. */
export function withContents(effects: readonly Effect[], site: Site, env: Environment): Effect[] {
  return effects.map((effect): Effect => {
    if (effect.kind !== "read" && effect.kind !== "write") return effect;
    const { path } = effect;
    if (!isSecret(site, path))
      return effect.kind === "read" && tokensAt(path).length > 0 ? { ...effect, holds: "token" } : effect;
    const isOwnKey = (): boolean => isOfCode(effect, effects) && makesOrUsesKey(site, effect);
    if (!effect.tree && (isPublic(site, path, env) || makesScratchSettings(site, effect) || isOwnKey()))
      return { ...effect, holds: "nothing-secret" };
    return effect.kind === "read" && loadsSettings(effect, effects) ? { ...effect, kind: "use" } : effect;
  });
}
