import { restricts } from "../../hosts/rules/translation.js";
import { counted, visible } from "../../model/text.js";
import type { Account } from "./account.js";

export interface ImportReport {
  readonly sources: readonly {
    readonly file: string;
    readonly policy: string;
    readonly rules: readonly Account[];
    readonly remarks: readonly string[];
  }[];
  readonly policies: readonly {
    readonly file: string;
    /** How many rules it did not hold yet. */
    readonly added: number;
    /** It is the workspace's file, whose allow rules count only once it is trusted as it now is. */
    readonly needsTrust: boolean;
  }[];
  readonly written: boolean;
}

const OUTCOMES: Readonly<Record<Account["outcome"], string>> = {
  imported: "imported",
  broad: "skipped as too broad",
  debris: "skipped as debris",
  needless: "skipped as needless",
  wider: "skipped so as not to widen",
  secret: "skipped for a possible password",
  "not-understood": "not understood",
};

function ruleLine({ decision, rule, outcome, as, note }: Account): string {
  const result = outcome === "imported" ? as.join(", ") : OUTCOMES[outcome];
  return `  ${decision.padEnd(5)}  ${rule}  ->  ${result}${note === undefined ? "" : ` (${note})`}`;
}

function sourceLines({ file, rules, remarks }: ImportReport["sources"][number]): string[] {
  const tally = Object.entries(OUTCOMES).flatMap(([outcome, words]) => {
    const count = rules.filter((rule) => rule.outcome === outcome).length;
    return count > 0 ? [`${count} ${words}`] : [];
  });
  const heading = `${file}: ${[counted(rules.length, "rule"), ...tally].join(", ")}`;
  return [heading, ...rules.map(ruleLine), ...remarks.map((remark) => `  ${remark}`), ""];
}

function warningLines(rules: readonly Account[]): string[] {
  const imported = rules.filter(({ outcome }) => outcome === "imported");
  const lines = [
    ...imported.flatMap(({ rule, warning }) => (warning ? [`Warning: allow ${rule}: ${warning}.`] : [])),
    ...imported.flatMap(({ rule, narrower }) => (narrower ? [`Note: allow ${rule}: ${narrower}.`] : [])),
    ...(imported.some(({ runsAnything }) => runsAnything)
      ? ["Delete those that you do not mean, or import with --skip-broad."]
      : []),
    ...imported.flatMap(({ decision, rule, breaks }) =>
      breaks
        ? [
            `Warning: ${decision} ${rule} also holds in the sandbox, so it will break installs, builds or tests that need ${breaks}. Delete it from the policy unless you mean that.`,
          ]
        : [],
    ),
    ...imported
      .filter(({ decision, note }) => restricts(decision) && note !== undefined)
      .map(({ decision, rule, as, note }) => `Check: ${decision} ${rule} became ${as.join(", ")}: ${note}.`),
  ];
  return lines.length > 0 ? [...lines, ""] : [];
}

/** The denies and asks that the policy does not hold in full. Empty where there are none. Safe to print. */
export function lossLines({ sources }: ImportReport): string[] {
  const lines = sources.flatMap(({ file, rules }) =>
    rules.flatMap(({ decision, rule, outcome, lost }) => {
      const part = outcome === "imported" ? "a part of " : "";
      return lost === undefined ? [] : [`  ${part}${decision} ${rule} is NOT in the policy: ${lost} (${file})`];
    }),
  );
  if (lines.length === 0) return [];
  const heading = `Warning: the policy is LOOSER than your agents' lists, by ${counted(lines.length, "rule")}.`;
  return [heading, ...lines, "Write those by hand, and keep them in the agent's own settings."].map(visible);
}

/** Every rule on a line of its own, what needs a person's eye, what was written, and last what was lost. Safe to print. */
export function reportLines(report: ImportReport): string[] {
  const { sources, policies, written } = report;
  const results = policies.flatMap(({ file, added, needsTrust }) => [
    added === 0
      ? `Nothing new for ${file}.`
      : `${written ? "Added" : "Would add"} ${counted(added, "rule")} to ${file}.`,
    ...(written && needsTrust && added > 0
      ? ['Its deny and ask rules hold now. Read it, then run "sallyport trust" for its allow rules to count.']
      : []),
  ]);
  const warnings = warningLines(sources.flatMap(({ rules }) => rules));
  const lines = [...sources.flatMap(sourceLines), ...warnings, ...results].map(visible);
  const losses = lossLines(report);
  return losses.length > 0 ? [...lines, ...(results.length > 0 ? [""] : []), ...losses] : lines;
}
