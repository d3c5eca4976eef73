/** Reading what a glob matches is a search of the folder where the glob starts. */
export function searchFor(pattern: string): { path: string; glob: string | undefined } {
  const segments = pattern.split("/");
  const first = segments.findIndex((segment) => /[*?[{(!]/.test(segment));
  const rest = first === -1 ? "" : segments.slice(first).join("/");
  const base = first === -1 ? pattern : segments.slice(0, first).join("/") || (pattern.startsWith("/") ? "/" : ".");
  const wanders = /\.\.|[{(][^})]*\//.test(rest);
  return { path: wanders ? "/" : base, glob: wanders || /[(!]/.test(rest) ? "" : rest.split("/").at(-1) };
}
