import { known, type Word } from "../model/word.js";
import type { Intent } from "./intent.js";
import { spellingsOf } from "./names.js";
import { readWithSpec } from "./read.js";
import type { ProgramSpec } from "./spec.js";

const textsOf = (words: readonly Word[]): string => words.map((word) => word.text).join(" ");

/** An intent as an example states it: `read in.txt`, `delete-tree dist`, `service-change`. */
export function describeIntent(intent: Intent): string {
  switch (intent.kind) {
    case "list":
    case "read":
    case "write":
    case "delete":
    case "own": {
      const verb = intent.kind === "write" && intent.keeps ? "append" : intent.kind;
      return `${verb}${intent.recursive ? "-tree" : ""} ${intent.path.text}`;
    }
    case "chdir":
      return `chdir ${intent.path.text}`;
    case "search":
      return `search ${intent.root.text}`;
    case "transfer":
      return `${intent.how} ${textsOf(intent.sources)} -> ${intent.target.text}`;
    case "fetch":
    case "send":
      return `${intent.kind} ${intent.url.text}`;
    case "secret":
      return intent.source === "service" ? "secret" : "environment";
    case "service-change":
    case "run":
      return intent.destroys ? `destructive ${intent.kind}` : intent.kind;
    case "exec":
      return `exec ${textsOf(intent.argv)}`;
    case "script":
      if (intent.source === "stdin") return "script-stdin";
      return "text" in intent.source ? `script ${intent.source.text.text}` : `script-file ${intent.source.file.text}`;
    default:
      return intent.kind;
  }
}

/** What is wrong with a spec's examples, one sentence for each that does not hold. */
export function checkExamples(spec: ProgramSpec): string[] {
  const [program = ""] = spellingsOf(spec.program);
  const listed = (effects: readonly string[]): string => [...new Set(effects)].sort().join(", ") || "nothing";
  return (spec.examples ?? []).flatMap(({ argv, effects }) => {
    const actual = listed(readWithSpec(spec, [program, ...argv].map(known)).intents.map(describeIntent));
    const expected = listed(effects.map((effect) => (effect === `run ${program}` ? "run" : effect)));
    return actual === expected
      ? []
      : [`"${[program, ...argv].join(" ")}" gives ${actual}, but its example expects ${expected}.`];
  });
}
