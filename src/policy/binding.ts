// The pattern of `send_secret(NAME@host)`.
import { perObject } from "../model/memory.js";
import type { Scope } from "../model/policy.js";
import { type HostPattern, matchesHost, parseHostPattern } from "./match-host.js";
import { matchesName } from "./wildcard.js";

export interface Binding extends HostPattern {
  readonly name: string;
}

export function parseBinding(pattern: string): Binding | undefined {
  const [, name, address = ""] = /^\$?([\w.*-]+)@(.+)$/.exec(pattern) ?? [];
  const target = parseHostPattern(address);
  return name !== undefined && target ? { name, ...target } : undefined;
}

/** The rule's host, as a rule of its own. */
export const hostScopeOf: (scope: Scope) => Scope = perObject(
  ({ pattern }: Scope): Scope => ({ action: "write_url", pattern: pattern.slice(pattern.indexOf("@") + 1) }),
);

export const matchesBinding = (scope: Scope, { name, host, port }: Binding): boolean =>
  scope.action === "send_secret" &&
  matchesName(parseBinding(scope.pattern)?.name ?? "", name) &&
  matchesHost(hostScopeOf(scope), host, port);
