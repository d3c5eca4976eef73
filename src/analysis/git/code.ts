import { join } from "node:path";
import type { Effect } from "../../model/effect.js";
import { namesIn, targetAt, textAt } from "../../platform/files.js";
import { expandHome, pathFrom } from "../../platform/paths.js";
import { zoneOf } from "../../policy/places.js";
import { nodeOnDisk } from "../files/snapshot.js";
import type { RepositoryCall } from "./call.js";
import type { Git, Setting } from "./client.js";
import { type Activity, activitiesOf, hooksOf } from "./conduct.js";

/** The settings that name a program, by what git must be doing for it to run. */
const PROGRAM_KEYS: readonly (readonly [RegExp, Activity | "always"])[] = [
  [/^(?:core\.fsmonitor|filter\..*\.(?:clean|smudge|process))$/s, "files"],
  [/^diff\.(?:external|.*\.(?:command|textconv))$|^interactive\.difffilter$/s, "diff"],
  [/^(?:core\.pager|pager\..*)$/s, "page"],
  [/^(?:core|sequence)\.editor$/, "edit"],
  [/^merge\..*\.driver$/s, "merge"],
  [/^gpg\.(?:.*\.)?(?:program|defaultkeycommand)$/s, "sign"],
  [/^core\.(?:sshcommand|gitproxy|askpass|alternaterefscommand)$|^credential\.(?:.*\.)?helper$/s, "connect"],
  [/^remote\..*\.(?:uploadpack|receivepack|vcs)$|^protocol\.(?:ext\.)?allow$|^submodule\..*\.update$/s, "connect"],
  [/^(?:trailer\..*\.(?:cmd|command)|hook\..*\.command|gc\.recentobjectshook|tar\..*\.command)$/s, "write"],
  [/^core\.worktree$/, "always"],
];
const PROGRAM_HINT =
  /fsmonitor|filter|external|command|textconv|pager|editor|driver|program|proxy|askpass|helper|(?:upload|receive)pack|vcs|allow|update\s*=|cmd|hook|worktree/i;

/** Values that switch the feature off, or name a part of git or a plain system tool. */
const HARMLESS_VALUE =
  /^(?:|true|false|:|cat|less(?: -[A-Za-z]+)*|git-lfs (?:filter-process|clean -- %f|smudge -- %f))$/;

/** The same, for the settings whose values are keywords. */
const HARMLESS_CHOICE =
  /^(?:credential\..*=(?:store|cache|osxkeychain|manager)|submodule\..*=(?:checkout|merge|rebase|none)|protocol\..*=never)$/s;

/** A well-known signing program, on `PATH` or installed for the system. It needs the user's keys. */
const SIGNER =
  /^(?:\/(?:usr|opt|bin|nix\/store|Applications)\/(?!.*\.\.)(?:[^/]+\/)*)?(?:gpg2?|gpgsm|ssh-keygen|op-ssh-sign|gitsign|smimesign)$/;

/** What `-c` may set without changing what runs, where git connects, or which files it prints. */
const HARMLESS_KEY =
  /^(?:(?:user|author|committer|color|advice|column|i18n|pack|status|rerere|feature|index)\.[\w.-]+|core\.(?:quotepath|autocrlf|safecrlf|eol|filemode|abbrev|ignorecase|longpaths|whitespace|commentchar|untrackedcache|preloadindex)|(?:commit|tag)\.gpgsign|init\.defaultbranch|diff\.(?:noprefix|mnemonicprefix|renames|renamelimit|algorithm|context|colormoved)|log\.(?:date|decorate|showsignature)|pull\.(?:rebase|ff)|merge\.(?:ff|conflictstyle)|rebase\.auto(?:squash|stash)|push\.(?:default|autosetupremote)|fetch\.prune|grep\.\w+|protocol\.version|safe\.directory|(?:gc|maintenance)\.auto)$/i;

export function isHarmlessSetting(key: string, value: string): boolean {
  if (HARMLESS_KEY.test(key) || /^alias\./i.test(key)) return true;
  if (/^core\.hookspath$/i.test(key)) return value === "/dev/null";
  const isProgram = PROGRAM_KEYS.some(([keys, when]) => when !== "always" && keys.test(key.toLowerCase()));
  return isProgram && !/^protocol\./i.test(key) && HARMLESS_VALUE.test(value);
}

/** The `-c` settings of a command. One that is known only at run time has no key. */
export const givenSettings = (call: RepositoryCall): Setting[] =>
  call.values("-c", "global").map((word) => {
    const [, key = "", value = "true"] =
      /^([^=]*)(?:=(.*))?$/s.exec(word.kind === "unknown" ? word.prefix : word.text) ?? [];
    const isWhole =
      word.kind === "known" || (word.kind === "unknown" && word.prefix.includes("=") && HARMLESS_KEY.test(key));
    return { key: isWhole ? key.toLowerCase() : "", value, isForeign: true };
  });

/** Whether what the setting names can run in the sandbox while git runs outside. What connects needs the credentials. */
export function isContainable(key: string): boolean {
  const when = PROGRAM_KEYS.find(([keys]) => keys.test(key))?.[1];
  return key === "core.hookspath" || (when !== undefined && when !== "connect" && when !== "always");
}

export const isHarmlessValue = ({ key, value }: Setting): boolean =>
  HARMLESS_VALUE.test(value) ||
  HARMLESS_CHOICE.test(`${key}=${value}`) ||
  (key.startsWith("gpg.") && SIGNER.test(value));

/** The `run` effects of the code that the command line, or the repository's hooks or settings, have this command start. */
export function codeEffects(call: RepositoryCall): Effect[] {
  const { git } = call;
  const settings = git ? programSettings(call, git) : [];
  const cause = call.repository.isPlanted
    ? "hooks or settings that this line puts in place"
    : git && containedCode(call, git, settings);
  const why = `${call.title} runs ${cause}`;
  const started: Effect[] = cause ? [{ kind: "run", command: call.command, why, startedByGit: true }] : [];
  const given = givenSettings(call).find(({ key, value }) => !isHarmlessSetting(key, value));
  if (given) {
    const why = `${call.title} is given the setting ${given.key || "of a variable"}, which may run other code`;
    return [
      { kind: "run", command: { ...call.command, altered: "a -c setting changes what git does" }, why },
      ...started,
    ];
  }
  const remote = git && call.name === "push" ? remoteWithHooks(call, git) : undefined;
  if (remote !== undefined) {
    const why = `${call.title} may run the hooks of ${remote}, which contained code can write`;
    return [{ kind: "run", command: { ...call.command, altered: why }, why }, ...started];
  }
  if (!settings) return [call.run("runs by settings that could not be read"), ...started];
  const loose = settings.find((key) => !isContainable(key));
  return loose === undefined ? started : [call.run(`runs ${programOf(loose)}`), ...started];
}

/** A remote that is a directory in the workspace or temp, and has hooks. They would run outside, with the push. */
function remoteWithHooks(call: RepositoryCall, git: Git): string | undefined {
  const { site } = call.work;
  const isAimedAt = (key: string): boolean => {
    const [name] = call.operands;
    return name?.kind !== "known" || key.startsWith(`remote.${name.text}.`);
  };
  return git
    .ownSettings(/url\s*=\s*"?(?:file:|[./])/i)
    ?.filter(({ key, value }) => /^remote\..*url$/s.test(key) && /^(?:file:|[./])/.test(value) && isAimedAt(key))
    .map(({ value }) => call.disk.realPath(pathFrom(call.root, value.replace(/^file:\/\//, ""))))
    .filter((path) => ["workspace", "temp"].includes(zoneOf(site, path)))
    .flatMap((path) => [path, `${path}/.git`, `${path}.git`])
    .find(
      (path) =>
        namesIn(`${path}/hooks`).some((name) => !name.endsWith(".sample")) ||
        /hookspath|include|command|fsmonitor|filter/i.test(textAt(`${path}/config`) ?? ""),
    );
}

const programOf = (key: string): string => `the program that the repository's ${key} names`;

function containedCode(call: RepositoryCall, git: Git, settings: readonly string[] | undefined): string | undefined {
  const { gitDir, commonDir } = git.checkout;
  const isChanged = (directory: string): boolean =>
    call.work.changedBelow(directory).some((path) => /\/(?:config|hooks)/.test(path.slice(directory.length)));
  if (call.parsed.subcommand[0] !== "config" && [gitDir, commonDir].some(isChanged))
    return "hooks or settings that this line changes";
  const key = settings?.find(isContainable);
  if (key !== undefined) return programOf(key);
  if (
    call.name === "rebase" &&
    call.has("--continue", "--skip") &&
    /^\s*(?:x|exec)\s/m.test(textAt(`${gitDir}/rebase-merge/git-rebase-todo`) ?? "")
  )
    return "the commands that the rebase has yet to run";
  const entersSubmodules =
    git.submodules().length > 0 && /^(?:submodule|checkout|switch|reset|restore|pull|fetch|push)\b/.test(call.name);
  const inner = entersSubmodules ? call.work.submodulesOf(git) : [];
  return [git, ...inner].map((each) => activeHook(call, each)).find(Boolean);
}

/** The keys of the settings that name a program for this command, or undefined where they cannot be read. */
function programSettings(call: RepositoryCall, git: Git): string[] | undefined {
  if (git.ownSettings(PROGRAM_HINT)?.length === 0 && git.submodules().length === 0) return [];
  const activities = activitiesOf(call);
  const inner = activities.includes("files") ? call.work.submodulesOf(git) : [];
  const keys = [git, ...inner].map((each) => programSettingsOf(call, each, activities));
  return keys.every((each) => each !== undefined) ? keys.flat() : undefined;
}

function programSettingsOf(call: RepositoryCall, git: Git, activities: readonly Activity[]): string[] | undefined {
  const overridden = givenSettings(call).map(({ key }) => key);
  const named = git.ownSettings(PROGRAM_HINT)?.filter((setting) => {
    const { key, value } = setting;
    const when = PROGRAM_KEYS.find(([keys]) => keys.test(key))?.[1];
    if (when === "always") return pathFrom(git.checkout.gitDir, value) !== git.checkout.root;
    const isOff = isHarmlessValue(setting) || (overridden.includes(key) && when !== "connect");
    return when !== undefined && activities.includes(when) && !isOff && isAssigned(call, key);
  });
  return named?.map(({ key }) => key);
}

/** A pager for one subcommand is not in play for the others. */
const isAssigned = (call: RepositoryCall, key: string): boolean =>
  !key.startsWith("pager.") || key === `pager.${call.parsed.subcommand[0]}`;

function activeHook(call: RepositoryCall, git: Git): string | undefined {
  if (givenSettings(call).some(({ key }) => key === "core.hookspath")) return undefined;
  const names = hooksOf(call);
  if (names.length === 0) return undefined;
  const { site } = call.work;
  const setting = git.settings(/^core\.hookspath$/, /hookspath/i)?.at(-1);
  const directory = setting
    ? pathFrom(git.checkout.root, expandHome(setting.value, site.home))
    : `${git.checkout.commonDir}/hooks`;
  const isUsers =
    setting?.isForeign === false &&
    /^[~/]/.test(setting.value) &&
    !["workspace", "temp"].includes(zoneOf(site, directory));
  if (isUsers) return undefined;
  const present = call.disk.files.layout.snapshot.childrenOf(directory).map(({ name }) => name);
  const hook = names.find((name) => {
    if (call.disk.isUnchanged && !present.includes(name)) return false;
    const path = join(directory, name);
    return (
      (present.includes(name) && (isExecutable(path) || call.disk.mayChangeMode(path))) ||
      call.work.changedBelow(path).length > 0 ||
      isArriving(call, path)
    );
  });
  return hook && `the repository's ${hook} hook`;
}

const isExecutable = (path: string): boolean => ((targetAt(path)?.mode ?? 0) & 0o111) !== 0;

const isArriving = ({ disk }: RepositoryCall, path: string): boolean =>
  disk.files.layout
    .originsOf(path)
    .slice(1)
    .some((origin) => nodeOnDisk(origin).kind !== "missing");
