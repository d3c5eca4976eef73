import type { Command } from "../../model/effect.js";

/** Something that an earlier git command of the line did, which git cannot be asked about yet. */
export type GitChange =
  | {
      readonly kind: "staged";
      readonly surely: (path: string) => boolean;
      readonly possibly: (path: string) => boolean;
    }
  /** Brought in commits that git cannot yet be asked about. */
  | { readonly kind: "fetched"; readonly from: "remote" | "directory" }
  /** Made a commit. */
  | { readonly kind: "committed" }
  /** Put these files in a new stash. */
  | { readonly kind: "stashed"; readonly paths: readonly string[] }
  /** Copied this stash back into the work tree. */
  | { readonly kind: "applied"; readonly stash: string }
  | { readonly kind: "dropped" }
  | { readonly kind: "unstaged" }
  /** Took committed content out of the work tree, so that only commits hold it. */
  | { readonly kind: "removed" }
  /** Made a ref hold this revision. */
  | { readonly kind: "kept"; readonly revision: string; readonly ref: string | undefined }
  | { readonly kind: "deleted"; readonly ref: string }
  /** Brought HEAD to this revision, on whatever branch. */
  | { readonly kind: "moved"; readonly revision: string }
  /** Put HEAD on this branch, given by its full name, or `ELSEWHERE`. */
  | { readonly kind: "switched"; readonly ref: string };

/** Where HEAD is once a line has left it on no branch, or on one that is named only at run time. */
export const ELSEWHERE = "(no known branch)";

type Of<Kind extends GitChange["kind"]> = Extract<GitChange, { kind: Kind }>;

export class Steps {
  private readonly taken: { readonly step: GitChange; readonly command: Command; readonly repository: string }[] = [];

  constructor(private readonly succeeded: () => readonly Command[]) {}

  get hasAny(): boolean {
    return this.taken.length > 0;
  }

  note(repository: string, command: Command, step: GitChange): void {
    this.taken.push({ step, command, repository });
  }

  /** The steps of a kind that may have been taken in a repository, or only those that `surely` have. */
  find<Kind extends GitChange["kind"]>(repository: string, kind: Kind, certainty: "possibly" | "surely"): Of<Kind>[] {
    return this.taken
      .filter((each) => each.repository === repository)
      .filter(({ command }) => certainty === "possibly" || this.succeeded().includes(command))
      .map(({ step }) => step)
      .filter((step): step is Of<Kind> => step.kind === kind);
  }
}
