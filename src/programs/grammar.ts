import { perObject } from "../model/memory.js";
import { matchesWildcard } from "../model/wildcard.js";
import { entriesOf } from "./names.js";
import { type Behaviour, type CommandSpec, DEEDS, type Deed, type Names, type OptionRole, type Role } from "./spec.js";

export interface OptionRule {
  readonly names: readonly string[];
  /** One for each value that it takes. */
  readonly roles: readonly Role[];
  /** The value counts only where it is attached. */
  readonly optional?: boolean;
  readonly deed?: Deed;
}

export type OptionTable = ReadonlyMap<string, OptionRule>;

const isDeed = (role: string): role is Deed => DEEDS.some((deed) => deed === role);

function ruleFor(names: readonly string[], role: OptionRole): OptionRule {
  if (typeof role !== "string") return { names, roles: role };
  if (role === "flag") return { names, roles: [] };
  if (isDeed(role)) return { names, roles: [], deed: role };
  return { names, roles: [role.replace("?", "") as Role], optional: role.endsWith("?") };
}

/** A command's own options by spelling, compiled on first use. */
export const optionTable = perObject((spec: CommandSpec): OptionTable => {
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
  return table;
});

export interface Subcommand {
  readonly name: string;
  readonly spec: CommandSpec;
}

export const asSpec = (entry: CommandSpec | Deed): CommandSpec => (typeof entry === "string" ? { does: entry } : entry);

const subcommandsOf = perObject((spec: CommandSpec): ReadonlyMap<string, Subcommand> => {
  const table = new Map<string, Subcommand>();
  const enter = (names: Names, inner: CommandSpec): void => {
    for (const entry of entriesOf(names)) {
      for (const spelling of entry)
        if (!table.has(spelling)) table.set(spelling, { name: entry[0] ?? spelling, spec: inner });
    }
  };
  for (const [names, entry] of Object.entries(spec.commands ?? {})) enter(names, asSpec(entry));
  enter(spec.groups ?? "", spec);
  return table;
});

/** The subcommand that a word names. A group leads back to the same spec. */
export function findSubcommand(spec: CommandSpec, word: string): Subcommand | undefined {
  const exact = subcommandsOf(spec).get(word);
  if (exact || !/^\w[\w:@.-]*$/.test(word)) return exact;
  const matches = (names: string): boolean =>
    names.includes("*") && names.split(/[\s,]+/).some((pattern) => matchesWildcard(pattern.split("*"), word));
  const names = Object.keys(spec.commands ?? {}).find(matches);
  const entry = names === undefined ? undefined : spec.commands?.[names];
  return entry && { name: word, spec: asSpec(entry) };
}

/** The nearest value of a field along a path of subcommands. */
export function inherited<Field extends keyof CommandSpec>(
  path: readonly CommandSpec[],
  field: Field,
): CommandSpec[Field] | undefined {
  for (let index = path.length - 1; index >= 0; index--) {
    const value = path[index]?.[field];
    if (value !== undefined) return value;
  }
  return undefined;
}

/** A word in such a role takes all later words with it. */
export const endsOptions = (role: Role | undefined): boolean =>
  role === "command" || role === "command-line" || role === "rest";

const rolesOfOperands = ({ operands = {} }: Behaviour): (Role | undefined)[] =>
  typeof operands === "string" ? [operands] : [...(operands.first ?? []), operands.each];

export const mayEndOptions = perObject((spec: CommandSpec): boolean =>
  [spec, ...Object.values(spec.when ?? {})].some((behaviour) => rolesOfOperands(behaviour).some(endsOptions)),
);
