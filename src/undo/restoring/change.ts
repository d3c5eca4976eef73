import { type Entry, stateOf } from "../store/entries.js";
import type { GitItem } from "./git-state.js";

export type Value = Entry | { readonly kind: "git"; readonly value: string } | undefined;

/** What a command did to a file, or to a part of git's state. */
export interface Change {
  /** For git's state, the file that a staged entry is of, or else the git directory. */
  readonly path: string;
  readonly git?: GitItem;
  readonly before: Value;
  /** `unseen` where the command is known to have changed it, but not to what. */
  readonly after: Value | "unseen";
  /** The snapshot that `before` is from, and its point. */
  readonly snapshot?: string;
  readonly number?: number;
  /** Why it may be someone else's. */
  readonly doubt?: string;
}

export const keyOf = ({ path, git }: Pick<Change, "path" | "git">): string =>
  git ? `${git.gitDir}\0${git.part} ${git.name}` : path;

export const stateOfValue = (value: Value): string => (value?.kind === "git" ? value.value : stateOf(value));

export const gitValue = (value: string | undefined): Value =>
  value === undefined ? undefined : { kind: "git", value };
