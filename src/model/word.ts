/** Which files below a root a search opens or prints. With no field set, it reaches all of them. */
export interface TreeFilter {
  /** Globs of which a file must match one. A glob without a slash is matched against the base name. */
  readonly include?: readonly string[];
  /** Globs of files that are skipped. */
  readonly exclude?: readonly string[];
  /** Globs of directories that are not entered. */
  readonly excludeDirs?: readonly string[];
  readonly ignoreCase?: boolean;
  readonly skipsHidden?: boolean;
  /** Passes over what git ignores. */
  readonly skipsIgnored?: boolean;
  /** An include beats `skipsHidden` and `skipsIgnored`, as ripgrep's globs do. */
  readonly includeWins?: boolean;
  /** Only what git tracks. */
  readonly trackedOnly?: boolean;
  /** Opens or enters what symlinks point at. */
  readonly followsLinks?: boolean;
  /** Only this type of entry, as with `find -type`. */
  readonly type?: "file" | "directory";
  /** 1 is the root's own entries. */
  readonly maxDepth?: number;
}

/** An argument after expansion. `text` is its value where that is known, and otherwise its source, for messages. */
export type Word =
  /** A `matched` path was picked by a glob, so nobody has named it, or may know that it is there. */
  | { readonly kind: "known"; readonly text: string; readonly matched?: true }
  /** Any number of paths that lie at or under `roots` (absolute) and match `filter`. None looks like an option. */
  | {
      readonly kind: "paths";
      readonly text: string;
      readonly roots: readonly string[];
      readonly filter: TreeFilter;
      /** The names are cut at blanks and unquoted or globbed, so an odd name among them may stand for any path. */
      readonly cut?: true;
    }
  | {
      readonly kind: "unknown";
      readonly text: string;
      /** The known start of its value. With none, or a dash, it could be an option. */
      readonly prefix: string;
      /** It may become several words, any of which could be an option. */
      readonly splits: boolean;
      /** The unknown piece is a bare token (a number, a date, a hash): no slash, space or leading dash. */
      readonly token?: true;
    };

export const known = (text: string): Word => ({ kind: "known", text });

export const sourceOf = (word: Word): string => word.text;

const isKnown = (word: Word): boolean => word.kind === "known";

/** Where the words that are known only at run time stand, if there are any. */
export const unknownIndices = (words: readonly Word[]): number[] | undefined =>
  words.every(isKnown) ? undefined : words.flatMap((word, index) => (isKnown(word) ? [] : [index]));
