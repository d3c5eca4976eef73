import { partsOf, type WordNode, type WordPart } from "./syntax.js";

const MAX_WORDS = 1024;
const MAX_ATOMS = 4096;

/**
 * The texts that a word's braces expand to, each to be parsed as a word again, as bash does.
 * `undefined` where they are too many, or are no ordinary characters.
 */
export function expandBraces(word: WordNode): readonly string[] | undefined {
  const atoms = partsOf(word).flatMap(atomsOf);
  if (!atoms.includes("{")) return [word.text];
  return atoms.length > MAX_ATOMS ? undefined : expand(atoms);
}

/** Unquoted characters one by one, and everything else whole, since only the former can be brace syntax. */
function atomsOf(part: WordPart): readonly string[] {
  const characters = (text: string): string[] => (text.match(/\\.|./gs) ?? []).filter((atom) => atom !== "\\\n");
  if (part.type === "Literal") return characters(part.text);
  if (part.type === "BraceExpansion")
    return part.parts ? ["{", ...part.parts.flatMap(atomsOf), "}"] : characters(part.text);
  if (part.type === "Glob" && part.parts) return ["[", ...part.parts.flatMap(atomsOf), "]"];
  return [part.text];
}

function expand(atoms: readonly string[]): readonly string[] | undefined {
  for (let open = atoms.indexOf("{"); open >= 0; open = atoms.indexOf("{", open + 1)) {
    const group = groupAt(atoms, open);
    if (!group) continue;
    const tails = group.choices && expand(atoms.slice(group.close + 1));
    if (!group.choices || !tails || group.choices.length * tails.length > MAX_WORDS) return undefined;
    const head = atoms.slice(0, open).join("");
    return group.choices.flatMap((choice) => tails.map((tail) => head + choice + tail));
  }
  return [atoms.join("")];
}

interface Group {
  readonly close: number;
  readonly choices: readonly string[] | undefined;
}

function groupAt(atoms: readonly string[], open: number): Group | undefined {
  if (open === 0 && atoms[1] === "}") return undefined;
  const cuts = [open];
  let depth = 0;
  for (let at = open + 1; at < atoms.length; at++) {
    const atom = atoms[at];
    if (atom === "{") depth++;
    else if (atom === "}" && depth > 0) depth--;
    else if (atom === "," && depth === 0) cuts.push(at);
    else if (atom === "}" && cuts.length > 1) return { close: at, choices: alternatives(atoms, [...cuts, at]) };
    else if (atom === "}") {
      // Bash passes over a closing brace that no comma or `..` comes before.
      const body = atoms.slice(open + 1, at).join("");
      if (body.includes("..")) return { close: at, choices: sequence(body) };
    }
  }
  return undefined;
}

function alternatives(atoms: readonly string[], cuts: readonly number[]): readonly string[] | undefined {
  const choices: string[] = [];
  for (const [index, end] of cuts.slice(1).entries()) {
    const expanded = expand(atoms.slice((cuts[index] ?? 0) + 1, end));
    if (!expanded || choices.push(...expanded) > MAX_WORDS) return undefined;
  }
  return choices;
}

function sequence(body: string): readonly string[] | undefined {
  const match = /^(?:(-?\d{1,15})\.\.(-?\d{1,15})|([a-z])\.\.([a-z])|([A-Z])\.\.([A-Z]))(?:\.\.-?(\d+))?$/.exec(body);
  if (!match) return undefined;
  const [first = "", last = ""] = match.slice(1, 7).filter((end) => end !== undefined);
  const isNumeric = match[1] !== undefined;
  const [from, to] = isNumeric ? [Number(first), Number(last)] : [first.charCodeAt(0), last.charCodeAt(0)];
  const step = (Number(match[7]) || 1) * (from <= to ? 1 : -1);
  const length = Math.floor((to - from) / step) + 1;
  const width = /^-?0\d/.test(first) || /^-?0\d/.test(last) ? Math.max(first.length, last.length) : 0;
  if (length > MAX_WORDS || (width > 0 && Math.min(from, to) < 0)) return undefined;
  return Array.from({ length }, (_, index) => from + index * step).map((item) =>
    isNumeric ? String(item).padStart(width, "0") : String.fromCharCode(item),
  );
}
