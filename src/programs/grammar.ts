import { matchesWildcard } from "../model/wildcard.js";
import { entriesOf, entryFor } from "./names.js";
import { type Behaviour, type CommandSpec, DEEDS, type Deed, type OptionRole, type Role } from "./spec.js";

export interface OptionRule {
  readonly names: readonly string[];
  /** One for each value that it takes. */
  readonly roles: readonly Role[];
  /** The value counts only where it is attached. */
  readonly optional?: boolean;
  readonly deed?: Deed;
}

export type OptionTable = ReadonlyMap<string, OptionRule>;

const tables = new WeakMap<CommandSpec, OptionTable>();

const isDeed = (role: string): role is Deed => DEEDS.some((deed) => deed === role);

function ruleFor(names: readonly string[], role: OptionRole): OptionRule {
  if (typeof role !== "string") return { names, roles: role };
  if (role === "flag") return { names, roles: [] };
  if (isDeed(role)) return { names, roles: [], deed: role };
  return { names, roles: [role.replace("?", "") as Role], optional: role.endsWith("?") };
}

/** A command's own options by spelling, compiled on first use. */
export function optionTable(spec: CommandSpec): OptionTable {
  const cached = tables.get(spec);
  if (cached) return cached;
  const table = new Map<string, OptionRule>();
  const lists: [string, OptionRole][] = [
    [spec.flags ?? "", "flag"],
    [spec.values ?? "", "text"],
    ...Object.entries(spec.options ?? {}),
  ];
  for (const [list, role] of lists) {
    for (const names of entriesOf(list)) {
      const rule = ruleFor(names, role);
      for (const name of names) table.set(name, rule);
    }
  }
  tables.set(spec, table);
  return table;
}

export interface Subcommand {
  readonly name: string;
  readonly spec: CommandSpec;
}

export const asSpec = (entry: CommandSpec | Deed): CommandSpec => (typeof entry === "string" ? { does: entry } : entry);

/** The subcommand that a word names. A group leads back to the same spec. */
export function findSubcommand(spec: CommandSpec, word: string): Subcommand | undefined {
  const commands = Object.entries(spec.commands ?? {});
  for (const [names, entry] of commands) {
    const name = entryFor(names, word)?.[0];
    if (name !== undefined) return { name, spec: asSpec(entry) };
  }
  const group = entryFor(spec.groups ?? "", word)?.[0];
  if (group !== undefined) return { name: group, spec };
  const matches = (names: string): boolean =>
    names.includes("*") && names.split(/[\s,]+/).some((pattern) => matchesWildcard(pattern.split("*"), word));
  const match = /^\w[\w:@.-]*$/.test(word) ? commands.find(([names]) => matches(names)) : undefined;
  return match && { name: word, spec: asSpec(match[1]) };
}

/** The nearest value of a field along a path of subcommands. */
export const inherited = <Field extends keyof CommandSpec>(
  path: readonly CommandSpec[],
  field: Field,
): CommandSpec[Field] | undefined => path.findLast((spec) => spec[field] !== undefined)?.[field];

/** A word in such a role takes all later words with it. */
export const endsOptions = (role: Role | undefined): boolean =>
  role === "command" || role === "command-line" || role === "rest";

const rolesOfOperands = ({ operands = {} }: Behaviour): (Role | undefined)[] =>
  typeof operands === "string" ? [operands] : [...(operands.first ?? []), operands.each];

export const mayEndOptions = (spec: CommandSpec): boolean =>
  [spec, ...Object.values(spec.when ?? {})].some((behaviour) => rolesOfOperands(behaviour).some(endsOptions));
