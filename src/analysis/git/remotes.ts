import { basename, join } from "node:path";
import type { Effect } from "../../model/effect.js";
import { known, type Word } from "../../model/word.js";
import { expandHome, pathFrom } from "../../platform/paths.js";
import { zoneOf } from "../../policy/places.js";
import { urlEffect } from "../urls.js";
import { type Handler, type RepositoryCall, textsOf } from "./call.js";
import { fieldsOf } from "./client.js";
import { isHarmlessSetting } from "./code.js";
import { lostCommits, unknownLoss } from "./losses.js";
import { merged } from "./recording.js";
import { newCheckout } from "./refs.js";

/** A scheme, or the `host:path` form, whose colon comes before any slash. */
const URL_FORM = /^[^/]+:/;

const serviceRead = ({ command }: RepositoryCall): Effect => ({ kind: "service-read", command });

const isPath = ({ disk, cwd }: RepositoryCall, text: string): boolean =>
  /^[.~]|\//.test(text) || ["", ".git"].some((ending) => disk.kindOf(pathFrom(cwd, text + ending)) !== "missing");

/** The effects of reading from a remote, a URL or another repository on this machine. */
function contact(call: RepositoryCall, word: Word | undefined): Effect[] {
  if (!word) return [serviceRead(call)];
  if (word.kind !== "known") return [{ kind: "fetch" }];
  const text = word.text.replace(/^file:\/\//, "");
  if (/^[\w+.-]+::/.test(text)) return [{ kind: "fetch" }, call.run("starts a transport helper")];
  if (URL_FORM.test(text)) return [urlEffect("fetch", text)];
  return call.name === "clone" || isPath(call, text) ? localRepository(call, text) : [serviceRead(call)];
}

/** Copying a repository's commits copies the guarded files that it tracks. */
function localRepository(call: RepositoryCall, text: string): Effect[] {
  const path = call.disk.realPath(pathFrom(call.cwd, expandHome(text, call.work.site.home)));
  const git =
    call.name === "ls-remote" || (call.name !== "clone" && path === call.root) ? undefined : call.work.gitAround(path);
  const tracked = git?.tracked()?.map((entry) => join(git.checkout.root, entry.path));
  return [{ kind: "read", path }, ...call.reads(tracked ?? [])];
}

/** A refspec with a destination writes a local ref, and a forced one may leave commits behind. */
function fetchedInto(call: RepositoryCall, refspecs: readonly Word[]): Effect[] {
  const aimed = refspecs.flatMap(({ text }) => {
    const [, plus, target] = /^(\+?)[^:]*:(.+)$/.exec(text) ?? [];
    return target === undefined ? [] : [{ target, isForced: plus === "+" || call.has("--force") }];
  });
  const forced = aimed.filter(({ target, isForced }) => isForced && !target.startsWith("refs/remotes/"));
  const refs = forced.map(({ target }) => (target.startsWith("refs/") ? target : `refs/heads/${target}`));
  const lost = refs.some((ref) => ref.includes("*")) ? unknownLoss(call, "local branches") : lostCommits(call, refs);
  return aimed.length === 0 ? [] : [call.history(), ...lost];
}

const fetch: Handler = (call) => {
  const [remote, ...rest] = call.operands;
  const contacts = call.has("--multiple")
    ? [serviceRead(call), ...call.operands.flatMap((word) => contact(call, word))]
    : contact(call, remote);
  const isDirectory = contacts.some((effect) => effect.kind === "read" && effect.path !== call.root);
  const refs = call.has("--multiple") ? [] : fetchedInto(call, rest);
  call.note({ kind: "fetched", from: isDirectory ? "directory" : "remote" });
  return [...contacts, ...refs];
};

/** What a pull will bring cannot be known before it is fetched, so at first it is judged by what the last fetch brought. */
const pull: Handler = (call) => {
  const [remote, ...branches] = textsOf(call.operands) ?? [];
  const tips =
    branches.length > 0 ? branches.map((name) => (remote === "." ? name : `${remote}/${name}`)) : ["@{upstream}"];
  return [...fetch(call), ...merged(call, tips.map(known))];
};

/** Pushing to a directory runs the hooks of the repository there, which no rule about pushing vouches for. */
const push: Handler = (call) => {
  const word = call.operands[0] ?? call.values("--repo")[0];
  const kind = call.has("--dry-run") ? "fetch" : "send";
  const isUrl = word?.kind === "known" && URL_FORM.test(word.text) && !word.text.startsWith("file:");
  const isLocal = word?.kind === "known" && !isUrl && isPath(call, word.text);
  const why = `${call.title} starts another program, or another repository's hooks`;
  const startsCode = isLocal || call.has("--receive-pack") || word?.text.includes("::");
  const code: Effect[] = startsCode ? [{ kind: "run", command: { ...call.command, altered: why }, why }] : [];
  if (word && word.kind !== "known") return [...code, { kind }];
  return isUrl ? [...code, urlEffect(kind, word.text)] : code;
};

const clone: Handler = (call) => {
  const [source, named] = call.operands;
  if (!source) return [];
  const name = basename(source.text.replace(/\/?(?:\.git)?\/*$/, "")).replace(/.*:/, "");
  const target = named ?? (source.kind === "known" ? known(name) : source);
  const local = URL_FORM.test(source.text)
    ? "remote"
    : call.work.gitAround(call.disk.realPath(pathFrom(call.cwd, source.text)));
  return [...contact(call, source), ...newCheckout(call, target, local)];
};

const configWrite = ({ repository }: RepositoryCall): Effect => ({
  kind: "write",
  how: "write",
  path: join(repository.store, "config"),
});

/** URLs and headers in a repository's settings often carry a token. */
function shownCredentials(call: RepositoryCall, isShown: (key: string) => boolean): Effect[] {
  const credential = /:\/\/(?:[^/@\s:]*:[^/@\s]+|[\w-]{30,})@|^authorization:/i;
  const settings = call.git?.settings(/./, /:\/\/[^/\s]+@|extraheader/i) ?? [];
  const found = settings.find(({ key, value }) => isShown(key) && (credential.test(value) || credential.test(key)));
  return found
    ? [{ kind: "secret", source: "service", why: `${call.title} prints a setting that holds a credential` }]
    : [];
}

function configFile(call: RepositoryCall): Word | undefined {
  if (call.has("--global"))
    return known(call.disk.context.env.GIT_CONFIG_GLOBAL ?? join(call.work.site.home, ".gitconfig"));
  return call.has("--system") ? known("/etc/gitconfig") : call.values("--file").at(-1);
}

const config: Handler = (call) => {
  const { operands, disk, cwd, command } = call;
  const [, verb] = call.parsed.subcommand;
  const isGetting =
    verb === "get" || verb === "list" || call.has("--get", "--get-all", "--get-regexp", "--get-urlmatch", "--list");
  const isChanging =
    verb !== undefined ||
    call.has("--unset", "--unset-all", "--remove-section", "--edit") ||
    operands.length > 1 ||
    call.hasWildWord;
  const file = configFile(call);
  if (isGetting || !isChanging) {
    const reads = file && call.has("--file") ? disk.effectsOf({ kind: "read", path: file }, cwd, command) : [];
    const isOne = operands[0]?.kind === "known" && !call.has("--get-regexp", "--regexp");
    return [
      ...reads,
      ...shownCredentials(call, (key) => !isOne || key.toLowerCase() === operands[0]?.text.toLowerCase()),
    ];
  }
  if (file) return disk.effectsOf({ kind: "write", path: file, keeps: true }, cwd, command);
  const [key = "", value = ""] = textsOf(operands) ?? [];
  const isHarmless = isHarmlessSetting(key, value) && !/^alias\./i.test(key);
  if (!isHarmless) call.work.noteChanged(join(call.repository.checkout.commonDir, "config"));
  // Giving a throwaway repository an author decides nothing about what runs.
  return [isHarmless && zoneOf(call.work.site, call.repository.store) === "temp" ? call.history() : configWrite(call)];
};

const remoteUrls: Handler = (call) =>
  call.name === "remote" && !call.has("--verbose") ? [] : shownCredentials(call, (key) => /^remote\..*url$/.test(key));

const addRemote: Handler = (call) => [
  configWrite(call),
  ...(call.has("--fetch") ? contact(call, call.operands[1]) : []),
];

/** Anyone can put an address in `.gitmodules`, so one that the user's settings do not hold yet is a fetch. */
function newSubmodules(call: RepositoryCall): Effect[] {
  const file = join(call.root, ".gitmodules");
  if (call.disk.mayDiffer(file)) return [{ kind: "fetch" }];
  const settings = call.git?.settings(/^submodule\..*\.url$/s, /submodule/i) ?? [];
  const listed = fieldsOf(call.git?.ask(["config", "--file", file, "-z", "--get-regexp", "^submodule\\..*\\.url$"]));
  return (listed ?? [])
    .map((field) => field.slice(field.indexOf("\n") + 1))
    .filter((url) => !url.startsWith(".") && !settings.some(({ value }) => value === url))
    .flatMap((url) => contact(call, known(url)));
}

const updateSubmodules: Handler = (call) => {
  call.disk.files.layout.planUnpacking(call.root);
  return [
    serviceRead(call),
    call.history(),
    ...(call.has("--init") ? newSubmodules(call) : []),
    ...(call.has("--force") ? unknownLoss(call, "uncommitted work in submodules") : []),
  ];
};

const updateRemote: Handler = (call) => {
  const effects = [...contact(call, call.operands[0]), call.history()];
  call.note({ kind: "fetched", from: "remote" });
  return effects;
};

/** The commands that reach other repositories, or say which ones git may reach. */
export const remotes: Readonly<Record<string, Handler>> = {
  fetch,
  pull,
  push,
  clone,
  "ls-remote, lfs locks": (call) => contact(call, call.operands[0]),
  "lfs push": (call) => contact(call, call.operands[0]),
  "lfs pull": (call) => [...contact(call, call.operands[0]), call.history(), ...call.rewrites([])],
  "lfs fetch": (call) => [...contact(call, call.operands[0]), call.history()],
  "remote, remote get-url": remoteUrls,
  "remote show": (call) => [...contact(call, call.operands[0]), ...remoteUrls(call)],
  "remote prune, remote update, remote set-head": updateRemote,
  "remote add": addRemote,
  "remote set-url, remote set-branches, remote rename, remote remove": (call) => [configWrite(call)],
  "config, config get, config list, config set, config unset, config edit": config,
  "config rename-section, config remove-section": config,
  "submodule update": updateSubmodules,
  "submodule init, submodule sync": (call) => [call.history(), ...newSubmodules(call)],
  "submodule add": (call) => [...clone(call), call.history()],
  "submodule deinit": (call) => [
    call.history(),
    ...(call.has("--force") ? unknownLoss(call, "uncommitted work in submodules") : []),
  ],
};
