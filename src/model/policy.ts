import { perObject } from "./memory.js";
import type { Mode, Tier, Unattended } from "./tier.js";

export const DECISIONS = ["allow", "ask", "deny"] as const;
export type Decision = (typeof DECISIONS)[number];

export const ACTIONS = [
  "read_file",
  "write_file",
  "use_file",
  "read_url",
  "write_url",
  "send_secret",
  "command",
  "change",
  "unconfined",
  "mcp",
  "tool",
] as const;
export type Action = (typeof ACTIONS)[number];

/** `action(pattern)`. */
export interface Scope {
  readonly action: Action;
  readonly pattern: string;
}

export const GRANT_SCOPES = ["once", "session", "always"] as const;
export type GrantScope = (typeof GRANT_SCOPES)[number];

export interface Rule extends Scope {
  readonly except?: readonly Scope[];
  readonly reason?: string;
  /** The same command pattern in its program's main names, for deny and ask. */
  readonly synonym?: string;
  /** For a person: `file:line`, or the grant. */
  readonly source: string;
  /** Set where the rule is a remembered answer. `digest` ties it to one version of an MCP tool. */
  readonly grant?: { readonly id: string; readonly scope: GrantScope; readonly digest?: string };
}

/** What a policy says of one MCP server. */
export interface McpServerPolicy {
  /** The server's own `readOnlyHint` counts. */
  readonly trusted?: boolean;
  /** A shipped mapping to start from, such as `filesystem`. */
  readonly preset?: string;
  /** Tool name, then argument name, then what is done with that argument. */
  readonly tools?: Readonly<Record<string, Readonly<Record<string, ArgumentUse>>>>;
}

export const ARGUMENT_USES = ["read", "write", "delete", "list", "search", "fetch", "send"] as const;
export type ArgumentUse = (typeof ARGUMENT_USES)[number];

/** All layers, roles and grants, merged. */
export interface Policy {
  /** Already lowered to `ceiling`. */
  readonly tier: Tier;
  /** The roles' tier, above which is deny. */
  readonly ceiling?: { readonly tier: Tier; readonly role: string };
  readonly mode: Mode;
  readonly unattended: Unattended;
  /** Ordinary fetches and service changes are left to a host's own reviewer, where that is on. */
  readonly reviewer?: "host";
  readonly maxConsecutiveAuto?: number;
  readonly allow: readonly Rule[];
  readonly ask: readonly Rule[];
  readonly deny: readonly Rule[];
  /** Program specs from trusted layers, already validated. */
  readonly programs: readonly unknown[];
  readonly mcp: Readonly<Record<string, McpServerPolicy>>;
  /** A host's subagent type, to the roles that the layers give it. They all hold. */
  readonly subagents: Readonly<Record<string, readonly string[]>>;
}

export const rolesOfSubagent = ({ subagents }: Pick<Policy, "subagents">, type: unknown): readonly string[] =>
  (typeof type === "string" && Object.hasOwn(subagents, type) && subagents[type]) || [];

export const ruleText = ({ action, pattern }: Scope): string => `${action}(${pattern})`;

type Rules = readonly Rule[];

const followedBy = perObject((first: Rules) => perObject((second: Rules): Rules => first.concat(second)));

/** The same lists give the very same list again, so that a long-lived process works out what it needs of one only once. */
export const joinRules = (lists: readonly Rules[]): Rules =>
  lists.reduce((all, next) => (next.length === 0 ? all : all.length === 0 ? next : followedBy(all)(next)), []);
