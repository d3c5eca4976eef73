import type { JsonObject } from "../../model/json.js";
import type { Environment } from "../../model/site.js";
import type { HookCommandOptions } from "./hook-command.js";
import type { Edited } from "./json-text.js";

/** A hook of ours that a host's settings hold. */
export interface InstalledHook {
  readonly event: string;
  readonly command: string;
  /** Which tools it is for, where the host has that idea. */
  readonly matcher?: string;
  /** Its entry, as the settings have it. */
  readonly definition: JsonObject;
  /** Its place in the event's list, then in its group. */
  readonly position: readonly number[];
}

/** How one host's hook is written into one file. All but `file` are pure functions of that file's text. */
export interface Installer {
  /** Events before a tool call. */
  readonly guards: readonly string[];
  /** Events that cannot stop anything. */
  readonly notices: readonly string[];
  file(env: Environment): string;
  /** Throws where the text is not something that can be added to. */
  check(text: string): void;
  hooksIn(text: string): InstalledHook[];
  /** Whether the text holds exactly the hooks that `add` would write. */
  isCurrent(text: string, options: HookCommandOptions): boolean;
  add(text: string, options: HookCommandOptions): Edited;
  /** Takes out every hook of ours, old or moved. */
  remove(text: string): string;
  /** Whether nothing of the person's is in the text. */
  isBare(text: string): boolean;
  /** Why the host would not load this text, though we can edit it. */
  objection(text: string): string | undefined;
}

/** What is to be in a file, and how to take it out again. Each works on the file's text. */
export interface Addition {
  /** Throws where the text cannot be edited. */
  check(text: string): void;
  isPresent(text: string): boolean;
  add(text: string): Edited;
  remove(text: string): string;
  /** Whether nothing of the person's is in the text. */
  isBare(text: string): boolean;
}
