// What the `git` of a sandbox and the helper say to each other, where the line has git commands that write history.

/** The client's exit code for a command that is to run in the sandbox after all. */
export const NOT_TAKEN = 250;

export type GitRequest =
  | {
      readonly kind: "call";
      readonly args: readonly string[];
      readonly cwd: string;
      readonly env: Readonly<Record<string, string>>;
    }
  /** In base 64. With no data it is the end. */
  | { readonly kind: "input"; readonly data?: string };

export type GitReply =
  | { readonly kind: "taken" }
  | { readonly kind: "output"; readonly fd: 1 | 2; readonly data: string }
  | { readonly kind: "ended"; readonly exitCode: number };
