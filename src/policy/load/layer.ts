import type { McpServerPolicy, Rule } from "../../model/policy.js";
import type { Mode, Tier, Unattended } from "../../model/tier.js";
import type { PolicyExample } from "./schema.js";

export interface RuleLists {
  readonly allow: readonly Rule[];
  readonly ask: readonly Rule[];
  readonly deny: readonly Rule[];
}

export interface Role extends RuleLists {
  readonly tier?: Tier;
}

/** One policy file, checked and compiled to plain data. */
export interface Layer extends RuleLists {
  readonly tier?: Tier;
  readonly mode?: Mode;
  readonly unattended?: Unattended;
  readonly reviewer?: "person" | "host";
  readonly maxConsecutiveAuto?: number;
  readonly workspaces: readonly string[];
  readonly roles: Readonly<Record<string, Role>>;
  readonly subagents: Readonly<Record<string, string>>;
  readonly mcp: Readonly<Record<string, McpServerPolicy>>;
  readonly programs: readonly unknown[];
  readonly tests: readonly (PolicyExample & { readonly source: string })[];
}

/**
 * How far a layer is believed. Later layers may loosen a `trusted` one, and may not loosen what a `system` one sets.
 * A `team` layer also binds by its defaults. An `untrusted` one can only tighten.
 */
export type Standing = "system" | "team" | "trusted" | "untrusted";

export interface PlacedLayer {
  /** The file, or what stands for one. */
  readonly name: string;
  readonly standing: Standing;
  readonly layer: Layer;
}
