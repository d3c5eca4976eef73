// Checks each attempt against the profile and the real disk, and finds the narrowest rule that would let it through.
import { accessSync, constants } from "node:fs";
import { hostname } from "node:os";
import { basename, dirname, resolve } from "node:path";
import { resolveExisting } from "../../analysis/site.js";
import type { Effect } from "../../model/effect.js";
import { ruleText, type Scope } from "../../model/policy.js";
import type { Withheld } from "../../model/withheld.js";
import { systemPath } from "../../platform/bytes.js";
import { ancestorsOf, entryAt, targetAt } from "../../platform/files.js";
import { isWithin } from "../../platform/paths.js";
import { parseBinding } from "../../policy/binding.js";
import { judge } from "../../policy/judge.js";
import { parseHostPattern } from "../../policy/match-host.js";
import { belowHome, shortPath, zoneOf } from "../../policy/places.js";
import type { Profile } from "../../policy/profile.js";
import { liesInCodeCache } from "../../policy/protected.js";
import { scopeFor } from "../../policy/remedy.js";
import { isSecret } from "../../policy/secrets.js";
import type { Order } from "../order.js";
import type { Attempt } from "./attempts.js";
import { configAdvice } from "./git-config.js";
import { unsavedCause } from "./unsaved.js";

const DENIED = "The policy denies that, so no --with will get it.";

/** Programs try these in passing, and do the same work without them. */
const INCIDENTAL =
  /^\/(?:proc|sys)\/|^\/dev\/(?:tty|log|dri|shm|pts)\b|\/(?:__pycache__|nscd|dbus|systemd|fontconfig|\.X11-unix)(?:\/|$)|\/bus$/;
const INCIDENTAL_IN_HOME =
  /^(?:\.cache|\.claude\/rm-guard|\.local\/state|\.pki|\.config\/(?:chromium|google-chrome|dconf))(?:\/|$)|^\.(?:\w*history|bash\w*|profile|z(?:sh\w+|profile|login)|inputrc)$/;
/** Browsers and frameworks call these in the background. */
const INCIDENTAL_HOST =
  /^(?:(?:clients\d|accounts|android\.clients|mtalk)\.google\.com|(?:update|safebrowsing|optimizationguide-pa|content-autofill)\.googleapis\.com|[\w-]+\.gvt1\.com|telemetry\.(?:nextjs\.org|astro\.build|vercel\.com|nuxt\.com)|checkpoint\.prisma\.io)(?::\d+)?$/;

/** Whether a refused host is of no use to the work, so that nobody need hear of it. */
export const isBackgroundHost = ({ pattern }: Scope): boolean => INCIDENTAL_HOST.test(pattern);

/** Whoever reads one of these goes on to read the project around it. */
const MANIFEST = /^(?:package\.json|go\.mod|Cargo\.toml|pyproject\.toml|pom\.xml|tsconfig\.json)$/;
/** They hold keys for the user. Contained code that got the key itself could keep it. */
const KEY_PROGRAM = /^(?:ssh(?:-keygen|-add)?|scp|sftp|gpg(?:sm|2)?)$/;
const KEY_AGENT = /\/(?:S\.gpg-agent|agent\.\d+|keyring\/ssh)[^/]*$/;

function isPermittedOutside(path: string, mode: number): boolean {
  try {
    accessSync(systemPath(path), mode);
    return true;
  } catch {
    return false;
  }
}

/** A release script has changed files by the time that it commits, and a second run would change them again. */
const withCaution = (withheld: Withheld): Withheld => ({
  ...withheld,
  caution: "What it changed before that stays (see git status): take that back first, or commit it yourself instead.",
});

export class Causes {
  constructor(
    private readonly order: Order,
    private readonly profile: Profile,
    private readonly startedMs: number,
  ) {}

  /** Undefined where the attempt would have failed outside the sandbox too. */
  of(attempt: Attempt): Withheld | undefined {
    const { kind, subject, program } = attempt;
    if (kind === "network") return this.bypassing(subject);
    const isRead = kind === "read" || kind === "stat" || kind === "socket";
    // Most attempts are at names that are absent outside too, or that the command went on to make.
    if (isRead ? !this.existedBefore(subject) : attempt.isAbsent && !entryAt(dirname(subject))) return undefined;
    const path = resolveExisting(resolve(subject));
    if (this.isIncidental(path)) return undefined;
    if (kind === "socket" || (kind === "read" && entryAt(path)?.isSocket())) return this.socket(path);
    const withheld = isRead ? this.unread(attempt, path) : this.unwritten(attempt, path);
    if (!withheld || !KEY_PROGRAM.test(program)) return withheld;
    return this.outside(`your keys from ${program}`);
  }

  /** For a refusal that the helper saw itself, and knows the rule for. */
  ofScope(scope: Scope): Withheld | undefined {
    const binding = scope.action === "send_secret" && parseBinding(scope.pattern);
    if (binding)
      return this.needing(`sending ${scope.pattern.replace("@", " to ")}`, [{ kind: "send-secret", ...binding }]);
    if (isBackgroundHost(scope)) return undefined;
    const effect = {
      kind: scope.action === "read_url" ? "fetch" : "send",
      ...parseHostPattern(scope.pattern),
    } as const;
    // A local port is closed whole, whatever would have been sent there.
    const isWhole = scope.action === "read_url" || scope.pattern.startsWith("localhost:");
    return this.needing(isWhole ? scope.pattern : `sending to ${scope.pattern}`, [effect]);
  }

  /** For what no sandbox can be given. */
  outside(what: string): Withheld {
    const { site, findings } = this.order;
    const command = findings.find(({ effect }) => effect.kind === "run")?.effect.command;
    const scope = command && scopeFor(site, { kind: "run", command });
    const isShort = scope !== undefined && /^[\w ./:@*-]{1,60}$/.test(scope.pattern);
    return { what, rules: [`unconfined(${isShort ? scope.pattern : `${command?.words[0] ?? "COMMAND"} *`})`] };
  }

  private existedBefore(path: string): boolean {
    return isPermittedOutside(path, constants.R_OK) && (entryAt(path)?.birthtimeMs ?? 0) < this.startedMs;
  }

  private isIncidental(path: string): boolean {
    const { site } = this.order;
    const isInWorkspace = zoneOf(site, path) === "workspace";
    return (
      isWithin(path, site.stateDir) ||
      isWithin(site.home, path) ||
      liesInCodeCache(site, path) ||
      (!isInWorkspace && (INCIDENTAL.test(path) || INCIDENTAL_IN_HOME.test(belowHome(site, path) ?? "")))
    );
  }

  private needing(what: string, effects: readonly Effect[]): Withheld {
    const { policy, site } = this.order;
    if (effects.some((effect) => judge(policy, site, effect, "own").decision === "deny"))
      return { what, rules: [], advice: DENIED };
    const scopes = effects.flatMap((effect) => scopeFor(site, effect) ?? []);
    return scopes.length === effects.length ? { what, rules: scopes.map(ruleText) } : this.outside(what);
  }

  private bypassing(host: string): Withheld | undefined {
    if (host !== "" && (!/^[\w-]+(?:\.[\w-]+)+$/.test(host) || host === hostname())) return undefined;
    return this.outside(`${host || "the network"} from a program that ignores HTTP_PROXY`);
  }

  private socket(path: string): Withheld | undefined {
    const { site, env } = this.order;
    if (!entryAt(path)?.isSocket() || this.isIncidental(path)) return undefined;
    if (path === env.SSH_AUTH_SOCK || KEY_AGENT.test(path)) return this.outside("your key agent");
    return this.needing(`the socket ${shortPath(site, path)}`, [{ kind: "write", how: "write", path }]);
  }

  private unread({ kind }: Attempt, tried: string): Withheld | undefined {
    const { site } = this.order;
    const stats = targetAt(tried);
    if (stats?.isCharacterDevice()) return kind === "read" ? this.device(tried) : undefined;
    if (!stats || this.profile.accessTo(tried) !== "hidden") return undefined;
    // Tools look for their own folders in home before they make them.
    if (kind === "stat" && stats.isDirectory() && belowHome(site, tried)?.startsWith(".")) return undefined;
    const isProject =
      MANIFEST.test(basename(tried)) && ![site.home, ...site.workspaces].some((each) => isWithin(each, dirname(tried)));
    const path = isProject ? dirname(tried) : tried;
    if (site.workspaces.some((workspace) => isWithin(workspace, path))) return undefined;
    const tree = isProject || stats.isDirectory() ? "surveyed" : undefined;
    // Code can be given a secret that the model is not.
    return this.needing(shortPath(site, path), [{ kind: isSecret(site, path) ? "use" : "read", path, tree }]);
  }

  private device(path: string): Withheld {
    return this.needing(`the device ${path}`, [{ kind: "write", how: "write", path }]);
  }

  private unwritten({ kind, program, isAbsent }: Attempt, tried: string): Withheld | undefined {
    const { site } = this.order;
    const stats = entryAt(tried);
    if (stats?.isCharacterDevice()) return this.device(tried);
    if (this.profile.accessTo(tried) === "write") return unsavedCause(this.order, tried);
    // Programs make a missing folder and try again. That fails only where the folder is hidden.
    const mayRetry = kind !== "write" || belowHome(site, tried)?.startsWith(".");
    if (isAbsent && (mayRetry || this.profile.accessTo(dirname(tried)) !== "hidden")) return undefined;
    if (kind === "make-directory" && stats) return undefined;
    const isInPlace = kind === "write" && stats !== undefined;
    const holder = ancestorsOf(tried).find((each) => entryAt(each)) ?? "/";
    if (!isPermittedOutside(isInPlace ? tried : holder, constants.W_OK)) return undefined;
    // Git tries to remove each folder above one that it has emptied.
    if (basename(tried) === ".git" && stats) return undefined;
    const gitDir = ancestorsOf(tried).findLast((each) => basename(each) === ".git");
    if (gitDir !== undefined) return this.inGitDirectory(gitDir, tried, program);

    // A file that is opened by itself can be written in place. Anything else needs its folder.
    const needsFolder = kind === "change-entry" && this.profile.accessTo(dirname(tried)) !== "write";
    const path = needsFolder && dirname(tried) !== site.home ? dirname(tried) : tried;
    const tree =
      path !== tried || kind === "make-directory" || (kind !== "write" && stats?.isDirectory())
        ? "surveyed"
        : undefined;
    const reading = stats && isSecret(site, path) ? [{ kind: "use", path, tree } as const] : [];
    return this.needing(`writing to ${shortPath(site, path)}`, [
      ...reading,
      { kind: "write", how: "write", path, tree },
    ]);
  }

  private inGitDirectory(gitDir: string, path: string, program: string): Withheld {
    const shown = shortPath(this.order.site, gitDir);
    const writing = (name: string, tree?: "surveyed"): Effect => ({
      kind: "write",
      how: "write",
      path: gitDir + name,
      tree,
    });
    const [inner] = /^\/(?:hooks|modules|config)(?=[/.]|$)/.exec(path.slice(gitDir.length)) ?? [];
    if (inner === "/modules" || /^git submodule/.test(program))
      return this.needing("setting up submodules", [writing("/config"), writing("/modules", "surveyed")]);
    if (inner === "/hooks") return this.needing(`writing to ${shown}/hooks`, [writing(inner, "surveyed")]);
    if (inner === undefined) return withCaution(this.needing("changing git's history", [writing("/HEAD")]));
    const [what, advice] = [`writing to ${shown}/config`, configAdvice(gitDir, program)];
    return advice === undefined ? this.needing(what, [writing(inner)]) : { what, rules: [], advice };
  }
}
