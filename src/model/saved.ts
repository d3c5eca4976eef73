import { counted } from "./text.js";

/** What a suggested rule would have saved. `failures` of the `count` were commands that failed in the sandbox. */
export const savedText = ({ count, failures }: { readonly count: number; readonly failures: number }): string =>
  [count > failures && counted(count - failures, "question"), failures > 0 && counted(failures, "failed command")]
    .filter(Boolean)
    .join(" and ");
