// A command that is aimed at what the agent itself started needs nothing of the user's. Such a command is judged as
// code, so it runs in the sandbox, and the sandbox keeps it from anything else that it might be aimed at.

import { resolve } from "node:path";
import type { Analysis, Command, CommandEffect, Effect } from "../model/effect.js";
import type { Environment, Site } from "../model/site.js";
import { satisfies } from "../model/tier.js";
import { expandHome, isWithin } from "../platform/paths.js";
import { usesCredentials } from "../policy/confinement.js";
import { overlaps } from "../policy/match.js";
import { isLoopback } from "../policy/match-host.js";
import { belowHome, CACHE_DIRS, isListed, zoneOf } from "../policy/places.js";
import type { AnalysisContext } from "./context.js";
import { distinct } from "./distinct.js";

/** What the repository's contained commands have running. */
export interface Owned {
  readonly hasProcesses: boolean;
  readonly ports: readonly number[];
  readonly sockets: readonly string[];
  isHeldByUser(port: number): boolean;
  /** Whether contained code has written over this cache, so that some of it can be read only in the sandbox. */
  hasLayerOver(cache: string): boolean;
}

const SIGNALLING = /^(?:kill|pkill|killall|skill|renice|kill-port|fkill|fuser|pg_ctl)$/;
/** On a Mac these send the signal themselves, which Seatbelt refuses from one command to another. */
const SIGNALS_DIRECTLY = /^(?:skill|renice|fkill|fuser|pg_ctl)$/;
const LISTING = /^(?:ps|pgrep|pidof|pstree|top|lsof|ss|netstat|fuser|kill)$/;
const ONLY_LISTING = /^(?:ps|pgrep|pidof|pstree|top|lsof|netstat)$/;
/** A job in the background, or a server that puts itself there. */
const STARTS_SERVER = /(?<![&|<>])&(?![&>])|\bpg_ctl\b|--daemonize\b|--fork\b/;

interface Client {
  readonly programs: RegExp;
  readonly port: number;
  /** Options and variables, as regular expressions. */
  readonly portFrom: string;
  readonly hostFrom: string;
}

// biome-ignore format: a table
const CLIENTS: readonly Client[] = [
  { programs: /^(?:psql|pgcli|pg_(?:isready|dump|dumpall|restore)|(?:create|drop)(?:db|user))$/, port: 5432,
    portFrom: "-p|--port|port|PGPORT", hostFrom: "-h|--host|host|PGHOST" },
  { programs: /^(?:redis|valkey)-cli$/, port: 6379, portFrom: "-p", hostFrom: "-h|-s" },
  { programs: /^(?:mysql|mariadb|mysqladmin|mysqldump)$/, port: 3306, portFrom: "-P|--port|MYSQL_TCP_PORT",
    hostFrom: "-h|--host|-S|--socket|MYSQL_HOST" },
  { programs: /^mongo(?:sh|dump|export|restore)?$/, port: 27017, portFrom: "--port", hostFrom: "--host" },
];

const programOf = ({ command }: Effect): string => command?.words[0] ?? "";
const clientOf = (effect: Effect): Client | undefined =>
  CLIENTS.find(({ programs }) => programs.test(programOf(effect)));
const signals = (effect: Effect): boolean => effect.kind === "service-change" && SIGNALLING.test(programOf(effect));
/**
 * In the sandbox, `ps` can print no variable that the command does not have itself. A word that is known only at run
 * time makes a listing count as a change, and there it can change nothing either.
 */
const lists = (effect: Effect): boolean =>
  usesCredentials(effect) && (effect.kind === "service-change" ? ONLY_LISTING : LISTING).test(programOf(effect));

/** The ports that a command such as `lsof -i :3000` or `fuser 3000/tcp` names. */
export const portsNamedBy = ({ words }: Command): number[] =>
  words.slice(1).flatMap((word) => {
    const pattern = /kill-port$/.test(words[0] ?? "") ? /^\d+$/g : /(?<=:)\d+\b|^\d+(?=\/tcp$)/g;
    return word.match(pattern)?.map(Number) ?? [];
  });

/** A URL on this machine, whatever its port turns out to be. */
const namesLoopback = ({ command }: Effect): boolean =>
  command?.words.some((word) => /^["']?(?:https?:\/\/)?(?:localhost|127\.0\.0\.1):["']?[$`]/.test(word)) === true;

/** The cache in home that an effect reads from, as an agent does to see a dependency's source. */
function cacheReadBy(site: Site, effect: Effect): string | undefined {
  const path = effect.kind === "read" || effect.kind === "list" ? belowHome(site, effect.path) : undefined;
  if (path === undefined || !isListed(site, CACHE_DIRS, path)) return undefined;
  return `${site.home}/${CACHE_DIRS.find((name) => isWithin(path, name))}`;
}

/** A quick test, which spares most calls the question of what is running. */
export const mayAimAtOwn = (site: Site, { script, effects }: Analysis): boolean =>
  script !== undefined &&
  effects.some((effect) =>
    effect.kind === "send" || effect.kind === "fetch"
      ? effect.host === undefined
        ? namesLoopback(effect)
        : effect.kind === "send" && isLoopback(effect.host)
      : signals(effect) ||
        lists(effect) ||
        cacheReadBy(site, effect) !== undefined ||
        (usesCredentials(effect) && clientOf(effect) !== undefined),
  );

/** The value of an option, of a `key=value` word, or of a variable that the line or the environment sets. */
function settingOf(names: string, { words }: Command, script: string, env: Environment): string | undefined {
  const given = new RegExp(`(?:^|[\\s?&])(?:${names})(?:[ =]|(?<=\\s-\\w))([^\\s&]+)`).exec(words.join(" "))?.[1];
  const variable = /[A-Z_]{2,}/.exec(names)?.[0];
  if (given !== undefined || variable === undefined) return given;
  return new RegExp(`\\b${variable}=["']?([^\\s"';]+)`).exec(script)?.[1] ?? env[variable];
}

class Targets {
  private readonly script: string;
  private readonly effects: readonly Effect[];

  constructor(
    { script = "", effects }: Analysis,
    private readonly context: AnalysisContext,
    private readonly owned: Owned,
  ) {
    this.script = script;
    this.effects = effects;
  }

  /** Undefined where the effect is not aimed at the agent's own. */
  asOwn(effect: Effect): Pick<CommandEffect, "why" | "onProcesses"> | undefined {
    const { command } = effect;
    const why = `${programOf(effect)} reaches only what the agent started`;
    if (!command || command.altered !== undefined || this.isRestricted(effect)) return undefined;
    if (this.context.site.platform === "darwin" && SIGNALS_DIRECTLY.test(programOf(effect))) return undefined;
    if (signals(effect)) return this.namesOutside(command) ? undefined : { why, onProcesses: "signal" };
    if (lists(effect)) return this.listsOwn(command) ? { why, onProcesses: "list" } : undefined;
    if (effect.kind === "send" || effect.kind === "fetch") {
      if (effect.host === undefined)
        return namesLoopback(effect) && (this.owned.ports.length > 0 || this.startsServer) ? { why } : undefined;
      return effect.kind === "send" && isLoopback(effect.host) && this.isOwnPort(effect.port) ? { why } : undefined;
    }
    const cache = cacheReadBy(this.context.site, effect);
    if (cache)
      return this.owned.hasLayerOver(cache) ? { why: "what contained code downloaded is in the sandbox" } : undefined;
    const client = usesCredentials(effect) ? clientOf(effect) : undefined;
    return client && this.isOwnDatabase(client, command) ? { why } : undefined;
  }

  private get startsServer(): boolean {
    return STARTS_SERVER.test(this.script) && this.effects.some((effect) => effect.kind === "run" || signals(effect));
  }

  private isOwnPort(port: number | undefined): boolean {
    if (port === undefined) return false;
    return this.owned.ports.includes(port) || (this.startsServer && !this.owned.isHeldByUser(port));
  }

  /** A rule about a host would no longer meet the effect once it is code. */
  private isRestricted(effect: Effect): boolean {
    const { policy, site } = this.context;
    const isUrl = effect.kind === "send" || effect.kind === "fetch";
    return isUrl && [...policy.deny, ...policy.ask].some((rule) => overlaps(site, rule, effect) !== "no");
  }

  /** `pg_ctl` on a database that lies outside the workspace and temp. */
  private namesOutside(command: Command): boolean {
    const { site, env, cwd } = this.context;
    const data = command.words[0] === "pg_ctl" ? settingOf("-D|--pgdata|PGDATA", command, this.script, env) : undefined;
    return data !== undefined && !/^(?:workspace|temp)$/.test(zoneOf(site, resolve(cwd, expandHome(data, site.home))));
  }

  /** A listing goes with the rest of its line. On its own, it shows the user's processes until the agent has some. */
  private listsOwn(command: Command): boolean {
    if (this.effects.some(signals)) return true;
    const ports = portsNamedBy(command);
    if (ports.length > 0) return ports.some((port) => this.isOwnPort(port));
    return this.owned.hasProcesses || this.startsServer;
  }

  private isOwnDatabase(client: Client, command: Command): boolean {
    const { env, cwd } = this.context;
    const url = command.words
      .map((word) => /^[a-z+]+:\/\/(?:[^/]*@)?(\[.*?\]|[^/:?]*)(?::(\d+))?/.exec(word))
      .find(Boolean);
    const host = url?.[1] || settingOf(client.hostFrom, command, this.script, env);
    const given = url?.[2] ?? settingOf(client.portFrom, command, this.script, env);
    const port = Number(given ?? client.port);
    const isPath = host !== undefined && /^\.$|\/|\.sock$|^"?\$\(?pwd\b/i.test(host);
    if (host !== undefined && !isPath && !isLoopback(host)) return false;
    const place = isPath ? resolve(cwd, host) : undefined;
    const isSocket = (path: string): boolean => path === place || path.endsWith(`/.s.PGSQL.${port}`);
    if ((host === undefined || isPath) && this.owned.sockets.some(isSocket)) return true;
    // With no address at all, it is the user's own server unless the agent's is known to be there.
    return host === undefined && given === undefined ? this.owned.ports.includes(port) : this.isOwnPort(port);
  }
}

/** The analysis, with each effect that is aimed at the agent's own processes and servers as a `run`. */
export function withOwnTargets(analysis: Analysis, context: AnalysisContext, owned: Owned): Analysis {
  const { effects, parts } = analysis;
  if (!satisfies(context.policy.tier, "workspace-write") || effects.some(({ kind }) => kind === "unconfined"))
    return analysis;
  const targets = new Targets(analysis, context, owned);
  const own = new Map(effects.map((effect) => [effect, targets.asOwn(effect)]));
  // What cannot be split from a command that uses credentials runs outside with it.
  const outside = effects.filter((effect) => usesCredentials(effect) && !own.get(effect));
  const isOutside = ({ part }: Effect): boolean => outside.some((each) => parts === undefined || each.part === part);
  const changed = effects.flatMap((effect): Effect[] => {
    const { command, part } = effect;
    const how = own.get(effect);
    if (!how || !command || isOutside(effect)) return [effect];
    // A read is still judged as one.
    return [...("path" in effect ? [effect] : []), { kind: "run", command, part, ...how }];
  });
  return changed.some((effect, index) => effect !== effects[index])
    ? { ...analysis, effects: distinct(changed) }
    : analysis;
}
