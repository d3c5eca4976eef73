import * as v from "valibot";
import type { Rule } from "../../model/policy.js";
import { known } from "../../model/word.js";
import { checkExamples } from "../../programs/examples.js";
import { mistakesIn } from "../../programs/mistakes.js";
import { readCommand } from "../../programs/read.js";
import { programSpecSchema } from "../../programs/schema.js";
import { compileObject, compileText } from "./compile.js";
import type { Layer, RuleLists } from "./layer.js";

function checkProgram(spec: unknown): string[] {
  const result = v.safeParse(programSpecSchema, spec);
  if (!result.success) return result.issues.map((issue) => `${v.getDotPath(issue) ?? "program"}: ${issue.message}`);
  const mistakes = mistakesIn(result.output);
  return mistakes.length > 0 ? mistakes : checkExamples(result.output);
}

/** A deny on `npm i *` also means `npm install *`, since commands are matched by their main names. */
function withSynonym(rule: Rule, programs: Layer["programs"]): Rule {
  const [named] = rule.action === "command" ? (/^[\w.][\w.:-]*(?: \w[\w.:-]*)*(?= |$)/.exec(rule.pattern) ?? []) : [];
  const main = named && readCommand(named.split(" ").map(known), programs).command.meaning?.operands.join(" ");
  return named && main && main !== named ? { ...rule, synonym: main + rule.pattern.slice(named.length) } : rule;
}

function withSynonyms(layer: Layer): Layer {
  const widen = <Lists extends RuleLists>(lists: Lists): Lists => ({
    ...lists,
    ask: lists.ask.map((rule) => withSynonym(rule, layer.programs)),
    deny: lists.deny.map((rule) => withSynonym(rule, layer.programs)),
  });
  return {
    ...widen(layer),
    roles: Object.fromEntries(Object.entries(layer.roles).map(([name, role]) => [name, widen(role)])),
  };
}

/** Compiles a policy file's bytes, with its in-house programs checked against their own examples. */
export const compilePolicyText = (file: string, bytes: Uint8Array): Layer =>
  withSynonyms(compileText(file, bytes, checkProgram));

/** The same for an object in the file's shape. */
export const compilePolicyObject = (policy: unknown): Layer => withSynonyms(compileObject(policy, checkProgram));
