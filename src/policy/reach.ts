import type { UrlEffect } from "../model/effect.js";
import type { Policy, Rule, Scope } from "../model/policy.js";
import type { Site } from "../model/site.js";
import { satisfies } from "../model/tier.js";
import { hostScopeOf, matchesBinding, parseBinding } from "./binding.js";
import { judge } from "./judge.js";
import { covers, overlaps } from "./match.js";
import { isLoopback, matchesHost, parseHostPattern } from "./match-host.js";
import type { Terms } from "./profile.js";
import { matchesName } from "./wildcard.js";

/** `read` is the HTTP requests that only read, with or without TLS. */
export type Reach = "none" | "read" | "write";

/** What contained code may do on the network. */
export interface NetworkProfile {
  /** Equal for profiles that give the same answers. */
  readonly key: string;
  /** Nothing at all may be reached. */
  readonly isClosed: boolean;
  /** Its servers are reachable by the user and by other contained commands, and theirs by it. */
  readonly sharesServers: boolean;
  reach(host: string, port: number): Reach;
  /** The tier, a rule or the command itself opens a host beyond the package registries. */
  readonly hasRuledHosts: boolean;
  isRegistry(host: string, port: number): boolean;
  /** Whether some secret is bound to the host. Code may then send it any HTTP request, unless it is a registry. */
  isBound(host: string, port: number): boolean;
  maySend(name: string, host: string, port: number): boolean;
  /** Whether the secret is bound to some host. */
  isSent(name: string): boolean;
}

const isAboutUrls = ({ action }: Scope): boolean => action === "read_url" || action === "write_url";

const isBinding = ({ action }: Scope): boolean => action === "send_secret";

/** A command rule lifts the question, not the sandbox, so only a person can open a host that has no name yet. */
function grantedScopes({ findings }: Terms): Scope[] {
  return findings.flatMap(({ effect, withheld, decision }) => {
    if (withheld || (effect.kind !== "fetch" && effect.kind !== "send")) return [];
    if (effect.host === undefined && decision !== "ask") return [];
    const pattern = `${effect.host ?? "*"}${effect.port === undefined ? "" : `:${effect.port}`}`;
    const isFree = decision === "allow" && effect.host !== undefined && isLoopback(effect.host);
    // Reading from loopback asks nobody, so it opens one port and never all of them.
    if (isFree && effect.port === undefined) return [];
    return { action: effect.kind === "fetch" ? "read_url" : "write_url", pattern };
  });
}

function mayDo(
  policy: Policy,
  site: Site,
  granted: readonly Scope[],
  effect: Required<Pick<UrlEffect, "kind" | "host" | "port">>,
): boolean {
  const { kind, host, port } = effect;
  const finding = judge(policy, site, effect, "own");
  if (finding.decision === "deny") return false;
  const opens = (scope: Scope): boolean =>
    (kind === "fetch" || scope.action === "write_url") && matchesHost(scope, host, port);
  if (granted.some((scope) => opens(scope) && !(scope.pattern === "*" && (finding.rule || isLoopback(host)))))
    return true;
  if (finding.decision !== "allow") return false;
  // Outside, any tier may read from loopback. Code that nobody has read gets a port only by a rule.
  return (
    finding.cause !== "tier" ||
    satisfies(policy.tier, "full-access") ||
    policy.allow.some((rule) => isAboutUrls(rule) && covers(site, rule, effect))
  );
}

/** Pure. `registries` are `host:port`. */
export function networkProfileOf(terms: Terms, registries: readonly string[]): NetworkProfile {
  const { site, policy } = terms;
  const sharesServers = satisfies(policy.tier, "workspace-write");
  const granted = grantedScopes(terms);
  const open = (sharesServers ? registries : []).map((pattern): Scope => ({ action: "read_url", pattern }));
  const allowed = policy.allow.filter(isAboutUrls);
  const restricted = [...policy.deny, ...policy.ask];
  const approved = terms.findings.flatMap(({ effect }): Scope[] =>
    effect.kind === "send-secret"
      ? [{ action: "send_secret", pattern: `${effect.name}@${effect.host}:${effect.port ?? "*"}` }]
      : [],
  );
  const bindings = [...policy.allow.filter(isBinding), ...approved];
  const brief = (rules: readonly Rule[]): unknown[] =>
    rules
      .filter((rule) => isAboutUrls(rule) || isBinding(rule))
      .map(({ action, pattern, except }) => [action, pattern, except]);

  function maySend(name: string, host: string, port: number): boolean {
    const effect = { kind: "send-secret", name, host, port } as const;
    const { decision } = judge(policy, site, effect, "own");
    return decision === "allow" || (decision === "ask" && approved.some((scope) => matchesBinding(scope, effect)));
  }

  const isBound = (host: string, port: number): boolean =>
    bindings.some(
      (scope) =>
        matchesHost(hostScopeOf(scope), host, port) && maySend(parseBinding(scope.pattern)?.name ?? "", host, port),
    );
  const isRegistry = (host: string, port: number): boolean => open.some((scope) => matchesHost(scope, host, port));

  function reach(host: string, port: number): Reach {
    if (mayDo(policy, site, granted, { kind: "send", host, port })) return "write";
    const fetch = { kind: "fetch", host, port } as const;
    if (mayDo(policy, site, granted, fetch) || isBound(host, port)) return "read";
    const isRestricted = restricted.some((rule) => overlaps(site, rule, fetch) !== "no");
    return !isRestricted && isRegistry(host, port) ? "read" : "none";
  }

  const ruled = [...allowed, ...granted, ...bindings.map(hostScopeOf)];
  const hosts = [...ruled, ...open].map(({ pattern }) => parseHostPattern(pattern)?.host ?? "");
  return {
    key: JSON.stringify([
      policy.tier,
      policy.ceiling?.tier,
      [policy.allow, policy.ask, policy.deny].map(brief),
      granted,
      approved,
      open,
    ]),
    isClosed: hosts.length === 0,
    sharesServers,
    reach,
    hasRuledHosts: ruled.length > 0 || satisfies(policy.tier, "full-access"),
    isRegistry,
    isBound,
    maySend,
    isSent: (name) => bindings.some(({ pattern }) => matchesName(parseBinding(pattern)?.name ?? "", name)),
  };
}
