import type { Anchors, ForeignRule } from "./translation.js";

export interface RuleList {
  readonly rules: readonly ForeignRule[];
  /** On settings beside the rules that are not imported. */
  readonly remarks?: readonly string[];
}

/** Where a host keeps its rules, and a reader for each format that it uses. */
export interface RuleSource {
  /** Its folder in a project. */
  readonly folder: string;
  /** The files that may hold rules, in that folder or in the user's. */
  files(directory: string): string[];
  json?(settings: unknown, anchors: Anchors): RuleList;
  toml?(text: string, anchors: Anchors): RuleList;
  starlark?(text: string, anchors: Anchors): RuleList;
}
