import type { Settled } from "./behaviour.js";
import type { Intent, Output } from "./intent.js";
import type { Invocation } from "./invocation.js";
import { entryFor } from "./names.js";

/** What a fully understood command prints, where its spec bounds that. */
export function outputOf(call: Invocation, { prints }: Settled, intents: readonly Intent[]): Output | undefined {
  if (!prints || call.hiddenOption) return undefined;

  if (!call.options.every(({ names }) => names.some((name) => entryFor(prints.with, name)))) return undefined;
  // With a file to read, a filter prints that file's lines, and a counter prints its name too.
  if (prints.kind !== "paths") return intents.length === 0 ? { kind: prints.kind } : undefined;
  const searches = intents.flatMap((intent) => (intent.kind === "search" ? [intent] : []));
  const files = intents.flatMap((intent) => (intent.kind === "read" ? [intent.path] : []));
  const roots = [...searches.map(({ root }) => root), ...files];
  if (roots.length === 0) return undefined;
  return { kind: "paths", roots, filter: { ...(files.length === 0 && searches[0]?.filter), type: "file" } };
}
