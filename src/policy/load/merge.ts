import { SallyportError } from "../../model/errors.js";
import { remembered } from "../../model/memory.js";
import { joinRules, type Policy, rolesOfSubagent } from "../../model/policy.js";
import { lowerTier, type Mode, type Tier, type Unattended } from "../../model/tier.js";
import type { Layer, PlacedLayer, Role } from "./layer.js";

const NO_RULES = { allow: [], ask: [], deny: [] };

const PRESET_ROLES: Readonly<Record<string, Role>> = {
  "read-only": { ...NO_RULES, tier: "read-only" },
  "read-write": { ...NO_RULES, tier: "workspace-write" },
};

/** What narrows one caller, beyond the files. */
export interface Narrowing {
  /** Outermost first. Each narrows the last. */
  readonly roles?: readonly string[];
  /** The host's name for the kind of subagent that calls. */
  readonly subagent?: string;
  /** The tier that a person has set, in place of the files'. */
  readonly tier?: Tier;
  /** A limit on the tier, such as a token's. Above it is still an ask. */
  readonly tierCap?: Tier;
  /** In place of the files', as with `--allow-changes`. It cannot loosen what a system or team layer sets. */
  readonly unattended?: Unattended;
}

/** A limit may demand prompt mode, or forbid allow mode. */
const limitMode = (mode: Mode, limit: Mode): Mode =>
  limit === "prompt" ? limit : limit === "auto" && mode === "allow" ? limit : mode;

const limitUnattended = (value: Unattended, limit: Unattended): Unattended =>
  limit === "deny" || value === "allow" ? limit : value;

function rolesNamed(layers: readonly PlacedLayer[], name: string): Role[] {
  const tables = [PRESET_ROLES, ...layers.map(({ layer }) => layer.roles)];
  const found = tables.flatMap((table) => (Object.hasOwn(table, name) && table[name] ? [table[name]] : []));
  if (found.length > 0) return found;
  const known = [...new Set(tables.flatMap(Object.keys))].join(", ");
  throw new SallyportError("policy-invalid", `There is no role "${name}". Use one of: ${known}.`);
}

/** No layer takes away a role that another gives. */
function subagentsOf(layers: readonly PlacedLayer[]): Policy["subagents"] {
  const roles = new Map<string, string[]>();
  for (const [type, role] of layers.flatMap(({ layer }) => Object.entries(layer.subagents)))
    remembered(roles, type, () => []).push(role);
  return Object.fromEntries(roles);
}

/** Merges layers, lowest first, and narrows the result. Deny and ask rules from every layer hold. */
export function mergeLayers(layers: readonly PlacedLayer[], narrowing: Narrowing = {}): Policy {
  const believed = layers.filter(({ standing }) => standing !== "untrusted").map(({ layer }) => layer);
  const limits = layers.filter(({ standing }) => standing !== "trusted");
  const last = <Key extends keyof Layer>(key: Key): Layer[Key] | undefined =>
    believed.findLast((layer) => layer[key] !== undefined)?.[key];

  let tier = narrowing.tier ?? last("tier") ?? "workspace-write";
  let mode = last("mode") ?? "auto";
  let unattended = narrowing.unattended ?? last("unattended") ?? "deny";
  let reviewer = last("reviewer");
  let budget = last("maxConsecutiveAuto");
  for (const { layer, standing } of limits) {
    const binds = standing === "team";
    tier = lowerTier(tier, layer.tier ?? (binds ? "workspace-write" : tier));
    mode = limitMode(mode, layer.mode ?? (binds ? "auto" : "allow"));
    unattended = limitUnattended(unattended, layer.unattended ?? (binds ? "deny" : "allow"));
    if (layer.reviewer === "person" || (binds && layer.reviewer === undefined)) reviewer = "person";
    if (layer.maxConsecutiveAuto !== undefined) budget = Math.min(budget ?? Infinity, layer.maxConsecutiveAuto);
  }

  const subagents = subagentsOf(layers);
  const mapped = rolesOfSubagent({ subagents }, narrowing.subagent);
  const roles = [...(narrowing.roles ?? []), ...mapped].flatMap((name) =>
    rolesNamed(layers, name).map((role) => ({ name, role })),
  );
  let ceiling: Policy["ceiling"];
  for (const { name, role } of roles) {
    if (role.tier && (!ceiling || lowerTier(ceiling.tier, role.tier) !== ceiling.tier))
      ceiling = { tier: role.tier, role: name };
  }

  const wideners = wideningLayers(layers);
  const restricting = [...layers.map(({ layer }) => layer), ...roles.map(({ role }) => role)];
  return {
    tier: [narrowing.tierCap, ceiling?.tier].reduce<Tier>((low, cap) => lowerTier(low, cap ?? low), tier),
    ...(ceiling && { ceiling }),
    mode,
    unattended,
    ...(reviewer === "host" && { reviewer }),
    ...(budget !== undefined && { maxConsecutiveAuto: budget }),
    allow: joinRules(wideners.map(({ allow }) => allow)),
    ask: joinRules(restricting.map(({ ask }) => ask)),
    deny: joinRules(restricting.map(({ deny }) => deny)),
    programs: wideners.flatMap(({ programs }) => programs),
    mcp: Object.assign({}, ...wideners.map(({ mcp }) => mcp)),
    subagents,
  };
}

/** The layers whose allow rules, workspaces, programs and MCP mappings count. Under a team, no local one does. */
export function wideningLayers(layers: readonly PlacedLayer[]): Layer[] {
  const team = layers.filter(({ standing }) => standing === "team");
  return (team.length > 0 ? team : layers.filter(({ standing }) => standing !== "untrusted")).map(({ layer }) => layer);
}
