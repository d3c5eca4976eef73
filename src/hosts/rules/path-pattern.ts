import type { Decision, Scope } from "../../model/policy.js";
import { type Anchors, omitted, restricts, type Translation, translated } from "./translation.js";

/** A deny on one of these was meant for the machine's own folder, although one slash does not name it. */
const MEANT_ABSOLUTE = /^\/(?:etc|home|root|Users)\//;

/** With no slash but at its end, or as `name/**`, a gitignore pattern holds at any depth. */
const holdsAtAnyDepth = (pattern: string): boolean => /^(?!\.\.?(?:\/|$)|\*\*(?:\/|$))[^/]+(?:\/\*\*)?$/.test(pattern);

/** Keeps a name's first and last pieces where it has more stars than a policy accepts. */
export const withFewerStars = (pattern: string): string => pattern.replace(/\*(?:[^*/]+\*){3,}/g, "*");

function anchored(pattern: string, decision: Decision, { slash, base }: Anchors): string[] {
  if (pattern.startsWith("//")) return [pattern.replace(/^\/+/, "/")];
  if (/^~(?:\/|$)/.test(pattern)) return [pattern];
  if (pattern.startsWith("/")) {
    const own = slash === "." ? pattern.slice(1).replace(/^~/, "\\~") : slash + pattern;
    return restricts(decision) && MEANT_ABSOLUTE.test(pattern) ? [own, pattern] : [own];
  }
  const relative = pattern.replace(/^(?:\.\/)+(?=[^~/])/, "");
  const own = restricts(decision) && holdsAtAnyDepth(relative) ? `**/${relative}` : relative;
  return [base === undefined ? own : `${base}/${own}`];
}

/** Translates a path in the style of gitignore, as Claude Code anchors it. */
export function translatePath(
  action: "read_file" | "write_file",
  text: string,
  decision: Decision,
  anchors: Anchors,
): Translation {
  if (text.startsWith("!")) return omitted("not-understood", 'it is an exception; write it with "except" on its rule');
  if (/^[a-z]:[\\/]/i.test(text)) return omitted("not-understood", "it is a Windows path");
  const plain = text.replace(/\/$/, "/**").replace(/\\([^*?[\]{}\\])/gs, "$1");
  // Braces are ordinary characters to gitignore. A restriction keeps them as the choice that its writer meant.
  const pattern = restricts(decision)
    ? withFewerStars(plain.replace(/^\$\{?HOME\}?(?=\/)/, "~").replace(/:\*$/, ""))
    : plain.replace(/(?<!\\)[{}]/g, "\\$&");
  return translated(anchored(pattern, decision, anchors).map((each): Scope => ({ action, pattern: each })));
}
