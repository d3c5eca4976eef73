import type { JsonObject } from "../model/json.js";
import type { Environment, Site } from "../model/site.js";
import type { Adapter } from "./adapter.js";
import type { Inspection, PlacedHook } from "./inspection.js";
import type { Addition, Installer } from "./install/installer.js";
import type { RuleSource } from "./rules/source.js";

/** A settings file that may name MCP servers, with the keys that lead to them. */
export type ServerList = readonly [file: string, ...keys: string[]];

/** A program that sends calls to the hook. */
export interface Sender {
  /** As on the command line and in the ledger. */
  readonly name: string;
  readonly adapter: Adapter;
  /** Where it is told of MCP servers, the strongest first. */
  servers(site: Pick<Site, "home" | "root">, env: Environment): ServerList[];
}

/** A program that also runs the hooks that were installed for other hosts, and sends them payloads of its own. */
export interface Guest extends Sender {
  sends(payload: JsonObject): boolean;
  /** Whether a hook of its own judges the same call. Left out, the first hook that gets the call judges it. */
  hasOwnHook?(env: Environment): boolean;
}

/** All that is particular to one host. Each folder here exports one, and `list.ts` names it. */
export interface Host extends Sender {
  readonly title: string;
  /** What it calls its own reviewer, a model that answers in place of a person. */
  readonly reviewer?: string;
  /** Guests run its hooks too. */
  readonly hasGuests?: boolean;
  readonly aliases?: readonly string[];
  /** It is written from the host's documentation, and has never run against the host. */
  readonly untested?: boolean;
  /** Its programs, by which it is found on `PATH`. */
  readonly programs: readonly string[];
  /** The directory in which it keeps the user's settings. */
  configDir(env: Environment): string;
  readonly installer: Installer;
  /** For a host that runs a hook only once it is trusted: where that is recorded, and how. */
  readonly trust?: { file(env: Environment): string; addition(hooks: readonly PlacedHook[]): Addition };
  /** A second file that `init` adds to. */
  readonly companion?: { file(env: Environment): string; addition(stateDir: string): Addition };
  readonly inspection: Inspection;
  /** Its own rule lists, where `import` can read them. */
  readonly rules?: RuleSource;
  /** The name of the file in a project that lists what its agent must not read. */
  readonly ignoreFile?: string;
}
