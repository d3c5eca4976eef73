import type { Environment, Site } from "../model/site.js";
import type { Adapter } from "./adapter.js";
import type { Inspection, PlacedHook } from "./inspection.js";
import type { Addition, Installer } from "./install/installer.js";
import type { RuleSource } from "./rules/source.js";

/** A settings file that may name MCP servers, with the keys that lead to them. */
export type ServerList = readonly [file: string, ...keys: string[]];

/** All that is particular to one host. Each folder here exports one, and `list.ts` names it. */
export interface Host {
  /** As on the command line and in the ledger. */
  readonly name: string;
  readonly title: string;
  readonly aliases?: readonly string[];
  /** It is written from the host's documentation, and has never run against the host. */
  readonly untested?: boolean;
  /** Its programs, by which it is found on `PATH`. */
  readonly programs: readonly string[];
  /** The directory in which it keeps the user's settings. */
  configDir(env: Environment): string;
  readonly adapter: Adapter;
  readonly installer: Installer;
  /** For a host that runs a hook only once it is trusted: where that is recorded, and how. */
  readonly trust?: { file(env: Environment): string; addition(hooks: readonly PlacedHook[]): Addition };
  readonly inspection: Inspection;
  /** Its own rule lists, where `import` can read them. */
  readonly rules?: RuleSource;
  /** Where it is told of MCP servers, the strongest first. */
  servers(site: Site, env: Environment): ServerList[];
}
