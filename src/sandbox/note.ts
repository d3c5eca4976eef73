import { basename } from "node:path";
import { ruleText, type Scope } from "../model/policy.js";
import { abridge, shellQuote, visible } from "../model/text.js";
import { entryAt, namesIn, textAt } from "../platform/files.js";
import { isWithin } from "../platform/paths.js";
import { judge } from "../policy/judge.js";
import { parseHostPattern } from "../policy/match-host.js";
import type { Profile } from "../policy/profile.js";
import { scopeFor } from "../policy/remedy.js";
import { isSecretName } from "../policy/secrets.js";
import { pathsMentioned } from "./mentions.js";
import type { Order } from "./order.js";

/** What is known about a contained command that failed. */
export interface Evidence {
  /** The end of its error output, where that could be seen. */
  readonly output: string;
  /** The rules that the proxy's refusals would have needed. */
  readonly refused: readonly Scope[];
  /** Ports of the user's machine that are in use and closed to the sandbox, if it tried any closed port. */
  readonly closedPorts: readonly number[];
  /** What was hidden in the workspace. */
  readonly hidden: readonly string[];
  readonly variables: readonly string[];
}

const MAX_RULES = 3;
const WRITE_FAILED = /read-only file system|EROFS|resource busy|EBUSY|EISDIR|is a directory/i;
const READ_FAILED = /permission denied|EACCES|EPERM|not permitted|no such file|ENOENT/i;
const NETWORK_FAILED = /EAI_AGAIN|ENETUNREACH|ENOTFOUND|unreachable|resolve host|name resolution|fetch failed/i;
const SOCKET_FAILED = /\.sock\b|docker daemon|authentication agent|failed to sign|publickey|gpg:/i;

/** Something that the command seems to have lacked. */
interface Lack {
  readonly scope: Scope;
  /** The policy denies it, so there is no use in asking. */
  readonly isDenied: boolean;
}

function fileRule({ policy, site }: Order, kind: "read" | "write", path: string): Lack[] {
  const tree = namesIn(path).length > 0 ? ("surveyed" as const) : undefined;
  const effect = kind === "read" ? { kind, path, tree } : { kind, path, tree, how: "write" as const };
  const scope = scopeFor(site, effect);
  return scope ? [{ scope, isDenied: judge(policy, site, effect, "own").decision === "deny" }] : [];
}

function hostRule({ policy, site }: Order, scope: Scope): Lack {
  const kind = scope.action === "read_url" ? "fetch" : "send";
  return {
    scope,
    isDenied: judge(policy, site, { kind, ...parseHostPattern(scope.pattern) }, "own").decision === "deny",
  };
}

function filesNeeded(order: Order, profile: Profile, { output }: Evidence): Lack[] {
  const mentioned = (text: string): string[] =>
    pathsMentioned(text, order.cwd, order.site).filter(
      (path) => !isWithin(order.site.home, path) && !/^\/(?:dev|proc)\//.test(path),
    );
  const isWithheld = (path: string): boolean => entryAt(path) !== undefined && profile.accessTo(path) === "hidden";
  const isShielded = (path: string): boolean => profile.accessTo(path) !== "write";
  const lines = (pattern: RegExp): string =>
    output
      .split("\n")
      .filter((line) => pattern.test(line))
      .join("\n");
  const unwritten = mentioned(lines(WRITE_FAILED).replace(/^\S+: /gm, "")).filter(isShielded);
  const unread = [...mentioned(lines(READ_FAILED)), ...mentioned(order.script)].filter(isWithheld);
  return [
    ...unwritten.flatMap((path) =>
      fileRule(order, "write", path.replace(/(?<=\/\.git)\/(?!hooks|config).*/s, "/HEAD")),
    ),
    ...unread.filter((path) => !unwritten.includes(path)).flatMap((path) => fileRule(order, "read", path)),
  ];
}

/** Programs often pass over an unreadable `.env` in silence, and then miss what was in it. */
function settingsNeeded(order: Order, { output, hidden }: Evidence): Lack[] {
  const words = new Set(output.match(/\b[A-Z][A-Z\d_]{2,}\b/g));
  const isMissed = (path: string): boolean =>
    output.includes(basename(path)) ||
    (textAt(path)?.match(/\b[A-Z][A-Z\d_]+(?=\s*=)/g) ?? []).some((name) => words.has(name));
  const nearest = hidden.filter((path) => isSecretName(basename(path))).toSorted((a, b) => a.length - b.length);
  const isUnexplained = output.trim() === "" || /permission denied|EACCES/i.test(output);
  return nearest
    .slice(0, 20)
    .filter((path) => isUnexplained || isMissed(path))
    .flatMap((path) => fileRule(order, "read", path));
}

function portsNeeded({ script }: Order, { output, closedPorts }: Evidence): Scope[] {
  const numbers = new Set(`${output} ${script}`.match(/\b\d{2,5}\b/g));
  const named = closedPorts.filter((port) => numbers.has(String(port)));
  const ports = named.length > 0 || closedPorts.length > MAX_RULES ? named : closedPorts;
  return ports.map((port) => ({ action: "write_url", pattern: `localhost:${port}` }));
}

function credentialsNeeded(order: Order, profile: Profile, { output }: Evidence): Lack[] {
  const npmrc = `${order.site.home}/.npmrc`;
  const isRefused = /\bE40[13]\b|ENEEDAUTH|401 Unauthorized/.test(output);
  return isRefused && entryAt(npmrc) && profile.accessTo(npmrc) === "hidden" ? fileRule(order, "read", npmrc) : [];
}

function unconfinedRule({ site, findings }: Order): string {
  const command = findings.find(({ effect }) => effect.kind === "run")?.effect.command;
  const scope = command && scopeFor(site, { kind: "run", command });
  const isShort = scope !== undefined && /^[\w ./:@*-]{1,60}$/.test(scope.pattern);
  return `unconfined(${isShort ? scope.pattern : `${command?.words[0] ?? "COMMAND"} *`})`;
}

const withOption = (rule: string): string => `--with ${shellQuote(visible(abridge(rule, 300)))}`;

const listed = (names: readonly string[]): string =>
  visible(abridge([...new Set(names)].slice(0, MAX_RULES).join(", "), 300));

/** Where a failure has the looks of one of these, and names nothing. */
const hintsIn = ({ output, closedPorts }: Evidence): string[] => [
  ...(NETWORK_FAILED.test(output) ? ["read_url(HOST)"] : []),
  ...(closedPorts.length > 0 ? ["write_url(localhost:PORT)"] : []),
  ...(/read-only file system|EROFS/i.test(output) ? ["write_file(PATH)"] : []),
];

function advice(order: Order, withheld: readonly string[], rules: readonly string[]): string {
  const wayOut = withOption(unconfinedRule(order));
  const what = listed(withheld) || "sockets, most hosts and local ports, and writes outside the workspace";
  const asking = `sallyport run ${rules.slice(0, MAX_RULES).map(withOption).join(" ") || wayOut} -- 'COMMAND'`;
  const otherwise = rules.length > 0 ? ` (or ${wayOut} to leave the sandbox)` : "";
  return `this ran in a sandbox, which withheld ${what}. If that is why it failed, ask with: ${asking}${otherwise}`;
}

/** One line for the agent where there is a sign that the sandbox caused the failure, and otherwise none. */
export function failureNote(order: Order, profile: Profile, evidence: Evidence): string[] {
  const text = `${evidence.output} ${order.script}`;
  const variables = evidence.variables.filter((name) => text.includes(name)).map((name) => `$${name}`);
  const needsWayOut = variables.length > 0 || SOCKET_FAILED.test(text);
  const certain = [
    ...credentialsNeeded(order, profile, evidence),
    ...[...evidence.refused, ...portsNeeded(order, evidence)].map((scope) => hostRule(order, scope)),
    ...filesNeeded(order, profile, evidence),
  ];
  const lacks = certain.length > 0 || needsWayOut ? certain : settingsNeeded(order, evidence);
  const scopes = lacks.filter(({ isDenied }) => !isDenied).map(({ scope }) => scope);
  if (lacks.length > 0 && scopes.length === 0) {
    const denied = listed(lacks.map(({ scope }) => scope.pattern));
    return [`this ran in a sandbox, which withheld ${denied}. The policy denies that, so no --with will get it.`];
  }
  const rules = scopes.length > 0 ? [...new Set(scopes.map(ruleText))] : hintsIn(evidence);
  if (rules.length === 0 && !needsWayOut) return [];
  return [advice(order, [...scopes.map(({ pattern }) => pattern), ...variables], rules)];
}
