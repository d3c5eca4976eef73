import type { DiscoveredTool } from "./tool.js";

const STOP_WORDS = new Set(
  "a all an and any are as at be by can do for from how i in into is it its me my need of on one or our please several some that the their them then this to two up use want we what which with you".split(
    " ",
  ),
);

/** Words that people use for one idea. The first stands for all. */
const SYNONYMS = [
  "search find grep locate look",
  "text word string phrase",
  "download fetch",
  "url web website http https endpoint",
  "delete remove erase",
  "directory folder",
  "archive compress tarball unpack extract",
  "build compile",
  "database sql",
  "postgresql postgres",
  "kubernetes k8s pod",
  "javascript js",
  "repository repo",
  "package dependency library",
  "compare diff difference",
  "show print display view",
  "issue ticket",
];

const stem = (word: string): string =>
  word.length <= 3
    ? word
    : word
        .replace(/ies$/, "y")
        .replace(/(?<=\w{3})(?:ing|ed|(?<!s)s)$/, "")
        .replace(/(?<=\w{3})e$|(?<=(\w))\1$/, "");

const wordsOf = (text: string): string[] => text.toLowerCase().match(/[\p{L}\d]+/gu) ?? [];

/** Nearly any task can be put in these words, so they only break ties. */
const VAGUE_WORDS = "change file directory run show list output page data code project get make new".split(" ");
const VAGUE_WEIGHT = 0.25;

const WEIGHTS = { name: 3, summary: 2, offer: 1.2 } as const;
/** Many programs share a summary. Among those, these are the ones that people reach for. */
const USUAL_CHOICES = new Set(
  "cargo curl diff docker find gh git go grep jq ls make npm pip psql rg sed tar zip".split(" "),
);
const USUAL_WEIGHT = 1.25;
/** A tool that fits much worse than the best is noise. */
const CUT_OFF = 0.5;

/** The tools that share words with the task, best first. A word counts for more the fewer tools have it. */
export function rankByRelevance(tools: readonly DiscoveredTool[], task: string): DiscoveredTool[] {
  const ideas = new Map(
    SYNONYMS.map((line) => line.split(" ").map(stem)).flatMap((words) =>
      words.map((word) => [word, words[0]] as const),
    ),
  );
  const termsOf = (text: string): string[] =>
    wordsOf(text)
      .filter((word) => !STOP_WORDS.has(word))
      .map((word) => ideas.get(stem(word)) ?? stem(word));
  const spoken = new Set(task.toLowerCase().split(/[^\w.+-]+|\.(?!\w)/));
  const vague = new Set(VAGUE_WORDS.map(stem));
  const wanted = [...new Set(termsOf(task))];
  const names = new Set(tools.map(({ name }) => name));
  const isVersionOfAnother = (name: string): boolean => /\d$/.test(name) && names.has(name.replace(/-?[\d.]+$/, ""));
  const documents = tools
    .filter(({ kind, name }) => kind === "mcp" || spoken.has(name) || !isVersionOfAnother(name))
    .filter(({ name, summary }) => summary !== "" || (spoken.has(name.toLowerCase()) && !STOP_WORDS.has(name)))
    .map((tool) => {
      const weigh = (text: string, weight: number) => termsOf(text).map((term) => [term, weight] as const);
      const weights = new Map([
        ...weigh(tool.offers?.join(" ") ?? "", WEIGHTS.offer),
        ...weigh(tool.summary, WEIGHTS.summary),
        ...weigh(tool.name, tool.kind === "mcp" || spoken.has(tool.name) ? WEIGHTS.name : WEIGHTS.summary),
      ]);
      return { tool, weights };
    });
  const rarities = wanted.flatMap((term) => {
    const count = documents.filter(({ weights }) => weights.has(term)).length;
    return count === 0
      ? []
      : [{ term, rarity: Math.log(1 + documents.length / count) * (vague.has(term) ? VAGUE_WEIGHT : 1) }];
  });
  const scored = documents
    .map(({ tool, weights }) => ({
      tool,
      score:
        (USUAL_CHOICES.has(tool.name) ? USUAL_WEIGHT : 1) *
        rarities.reduce((sum, { term, rarity }) => sum + (weights.get(term) ?? 0) * rarity, 0),
    }))
    .sort((a, b) => b.score - a.score || a.tool.name.length - b.tool.name.length);
  const best = scored[0]?.score ?? 0;
  return scored.filter(({ score }) => score > 0 && score >= best * CUT_OFF).map(({ tool }) => tool);
}
