// A host's ignore file has the syntax of gitignore, and names what the agent must not read.
import { dirname } from "node:path";
import ignore from "ignore";
import type { Scope } from "../../model/policy.js";
import { withFewerStars } from "./path-pattern.js";
import { type Anchors, type ForeignRule, omitted, translated } from "./translation.js";

/** With a slash before its end, a pattern starts at the file's own folder. Otherwise it holds at any depth. */
function scopeOf(line: string, { base }: Anchors): Scope {
  const anchored = /\/./.test(line) ? line.replace(/^\//, "") : `**/${line}`;
  const pattern = withFewerStars(anchored)
    .replace(/\/$/, "/**")
    .replace(/\\([^*?[\]{}\\])/gs, "$1")
    .replace(/(?<!\\)[{}]|^~/g, "\\$&");
  return { action: "read_file", pattern: base === undefined ? pattern : `${base}/${pattern}` };
}

/** Whether `!exception` takes something back from a line. As in git, it cannot where the line names a folder above. */
function lifts(exception: string, line: string): boolean {
  const sample = exception.replace(/^\//, "").replace(/\*+|\?/g, "x");
  if (!ignore.isPathValid(sample)) return false;
  // It then takes back only the folder itself, as `!*/` does after `*`.
  if (
    sample.endsWith("/") &&
    ignore()
      .add([line, `!${exception}`])
      .ignores(`${sample}x`)
  )
    return false;
  const matcher = ignore().add(line);
  return matcher.ignores(sample) && (dirname(sample) === "." || !matcher.ignores(`${dirname(sample)}/`));
}

export function readIgnoreFile(text: string, anchors: Anchors): ForeignRule[] {
  const lines = text
    .split("\n")
    .map((line) => line.replace(/(?<!\\)[ \t]+$/, "").trimStart())
    .filter((line) => line !== "" && !line.startsWith("#"));
  return lines.map((line, index): ForeignRule => {
    if (line.startsWith("!")) {
      const isUsed = lines.slice(0, index).some((earlier) => lifts(line.slice(1), earlier));
      const translation = isUsed
        ? omitted("needless", "it is an exception on a line above")
        : omitted("wider", "no line above plainly holds it");
      return { decision: "allow", text: line, translation };
    }
    const except = lines
      .slice(index + 1)
      .filter((later) => later.startsWith("!") && lifts(later.slice(1), line))
      .map((later) => scopeOf(later.slice(1), anchors));
    return {
      decision: "deny",
      text: line,
      translation: translated([scopeOf(line, anchors)]),
      ...(except.length > 0 && { except }),
    };
  });
}
