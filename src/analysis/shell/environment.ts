import { resolve } from "node:path";
import { zoneOf } from "../../policy/places.js";
import { isSecretVariable } from "../../policy/secrets.js";
import type { AnalysisContext } from "../context.js";
import { CONNECTION_STRING, COSMETIC, GENERAL, PARTICULAR, REDIRECTING } from "../variables.js";
import type { State } from "./state.js";
import { literal, textOf, token, unknown, type Value } from "./syntax/value.js";

const NUMBERS =
  /^(?:[?$#!]|S?RANDOM|SECONDS|EPOCH(?:SECONDS|REALTIME)|LINENO|E?UID|PPID|BASHPID|SHLVL|OPTIND|HISTCMD)$/;
/** The shell fills these from the line's own text or data, whatever was assigned to them. */
const SHELL_OWNED = /^(?:[_-]|BASH_(?!ENV$|VERSION$)\w+|FUNCNAME|DIRSTACK|GROUPS|SHELLOPTS|BASHOPTS|COPROC)$/;

export const holdsNumber = (name: string): boolean => NUMBERS.test(name);

/** A name or a value that marks an inherited variable as a secret. */
export function isInheritedSecret(name: string, { env }: AnalysisContext): boolean {
  const value = Object.hasOwn(env, name) ? env[name] : undefined;
  if (value === undefined) return /[A-Z]/.test(name) && isSecretVariable(name);
  return isSecretVariable(name) || /:\/\/[^/\s:]*:[^/\s]+@/.test(value);
}

/** The items that a variable holds. One that neither the line nor the environment sets may be set by a profile. */
export function itemsOf(name: string, state: State, context: AnalysisContext): readonly Value[] {
  const source = `$${name}`;
  if (holdsNumber(name)) return [token(source)];
  if (name === "PIPESTATUS") return [[{ kind: "token", text: source, several: true }]];
  if (SHELL_OWNED.test(name)) return [unknown(source)];
  const variable = state.variables.get(name);
  if (variable) return variable.items;
  if (name === "IFS") return [literal(" \t\n")];
  if (name === "PWD" || name === "OLDPWD") return [name === "PWD" && state.cwd ? literal(state.cwd) : unknown(source)];
  const text = Object.hasOwn(context.env, name) ? context.env[name] : name === "HOME" ? context.site.home : undefined;
  const value = text === undefined || isInheritedSecret(name, context) ? undefined : literal(text);
  if (value && !state.options.includes("scrubbed")) return [value];
  return [[{ kind: "unknown", text: source, inherited: true, likely: value, several: name === "@" }]];
}

const IDLE_HELPER = /^(?:|cat|true|false|:|\/(?:usr\/)?bin\/(?:cat|true|false))$/;

/** Variables that the line has set, and that a program would be given. */
export function exportedBy(state: State, { env }: AnalysisContext): [string, Value | undefined][] {
  if (state.variables.size === 0) return [];
  return [...state.variables]
    .filter(([name, { exported }]) => exported || Object.hasOwn(env, name) || GENERAL.test(name))
    .map(([name, { items }]) => [name, items[0]]);
}

/**
 * A variable that the line has set and that may change what `program` does. Any other name is taken to be the
 * project's own: a program whose arguments are understood reads only the variables that its manual lists. There are
 * too many services to list theirs, so where the command `usesService`, the form of the name or value decides.
 */
export function alteringVariable(
  program: string,
  state: State,
  context: AnalysisContext,
  usesService: () => boolean,
): string | undefined {
  if (state.options.includes("unknown-exports")) return "a variable that is named at run time";
  if (state.variables.size === 0) return undefined;
  const alters = ([name, value]: [string, Value | undefined]): boolean => {
    const text = value && textOf(value);
    if (COSMETIC.test(name) || (text !== undefined && text === context.env[name])) return false;
    if (/(?:PAGER|EDITOR|^VISUAL)$/.test(name)) return value !== undefined && !IDLE_HELPER.test(text ?? "?");
    if (GENERAL.test(name)) return true;
    if (name === "TMPDIR")
      return (
        value !== undefined &&
        !["temp", "workspace"].includes(zoneOf(context.site, resolve(state.cwd ?? "/", text ?? "/")))
      );
    if (value === undefined) return false;
    const isOwnSetting = name.startsWith(program.toUpperCase().replaceAll("-", "_"));
    return (
      PARTICULAR.test(name) ||
      ((REDIRECTING.test(name) || /^https?:/i.test(text ?? "")) && !CONNECTION_STRING.test(name) && usesService()) ||
      (isOwnSetting && /(?:OPTS?|OPTIONS|ARGS|FLAGS|CONFIG\w*|RC|PATH|HOME|CMD|COMMAND)$/.test(name))
    );
  };
  return exportedBy(state, context).find(alters)?.[0];
}

/** Whether the shell itself would run what is assigned to this variable, or change its ways for it. */
export function runsAsCode(name: string, value: Value, zsh: boolean): boolean {
  if (/^(?:PS[0-4]|PROMPT[2-4]?)$/.test(name))
    return /\$[({[]|[`\\]/.test((textOf(value) ?? "`").replace(/\$\{\w+\}/g, ""));
  if (/^(?:PROMPT_COMMAND|BASH_CMDS|BASH_ALIASES|BASH_ARGV0|BASH_COMPAT)$/.test(name)) return true;
  return zsh && /^(?:(?:READ)?NULLCMD|commands|functions|[gs]?aliases|options|\w+_functions|argv|cdpath)$/.test(name);
}
