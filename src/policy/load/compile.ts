import * as v from "valibot";
import { type Document, isMap, isNode, isPair, isScalar, LineCounter, parseDocument, visit } from "yaml";
import { messageOf, SallyportError } from "../../model/errors.js";
import { DECISIONS, type Rule, type Scope } from "../../model/policy.js";
import { visible } from "../../model/text.js";
import { parseScope } from "../scope.js";
import type { Layer, RuleLists } from "./layer.js";
import { type PolicyFile, policySchema } from "./schema.js";

export type KeyPath = readonly (string | number)[];

/** Names the place of a value for a person: `file:line`, or a path of keys. */
type Locate = (path: KeyPath) => string;

/** Finds what is wrong with one in-house program spec. */
export type CheckProgram = (spec: unknown) => readonly string[];

function invalid(place: string, problem: string): never {
  throw new SallyportError("policy-invalid", visible(`${place}: ${problem}`));
}

/** Below these, keys are names that the user chose. */
const NAMING = new Set(["roles", "subagents", "mcp"]);
const FREE_FORM = new Set(["programs", "input", "tools", "subagents"]);
const WORDED = new Set(["tier", "mode", "unattended", "reviewer", "expect", "sandbox", "preset"]);

/** Lets the policy's own keys and words be written in any letter case. */
function foldCase(document: Document, at: (offset: number) => string): void {
  visit(document, {
    Pair(_index, { key, value }, ancestors) {
      const above = ancestors.flatMap((node) => (isPair(node) && isScalar(node.key) ? [String(node.key.value)] : []));
      if (above.some((name) => FREE_FORM.has(name))) return visit.SKIP;
      if (!isScalar(key) || typeof key.value !== "string" || (above.length === 1 && NAMING.has(above[0] ?? "")))
        return undefined;
      const [folded, parent] = [key.value.toLowerCase(), ancestors.at(-1)];
      if (folded !== key.value && isMap(parent) && parent.has(folded))
        invalid(at(key.range?.[0] ?? 0), `"${folded}" is given twice.`);
      key.value = folded;
      if (WORDED.has(folded) && isScalar(value) && typeof value.value === "string")
        value.value = value.value.toLowerCase();
      return undefined;
    },
  });
}

/** Compiles a policy file's bytes, YAML or JSON. Any fault throws, naming the file, the line and the cause. */
export function compileText(file: string, bytes: Uint8Array, checkProgram: CheckProgram): Layer {
  // The parser takes a lone carriage return for text, so a first comment would swallow the whole file.
  const text = new TextDecoder().decode(bytes).replace(/\r\n?/g, "\n");
  const undecoded = text.search(/[\0\uFFFD]/);
  const lines = new LineCounter();
  const at = (offset: number): string => `${file}:${lines.linePos(offset).line}`;
  const document = parseDocument(text, { lineCounter: lines, prettyErrors: false, merge: true });
  if (undecoded !== -1) invalid(at(undecoded), "this is not UTF-8 text. Save the file as UTF-8.");
  const [fault] = [...document.errors, ...document.warnings];
  if (fault) invalid(at(fault.pos[0]), `${fault.message}.`);

  foldCase(document, at);

  const locate: Locate = (path) => {
    const parent = document.getIn(path.slice(0, -1), true);
    const pair = isMap(parent) ? parent.items.find(({ key }) => isScalar(key) && key.value === path.at(-1)) : undefined;
    const node = pair?.key ?? document.getIn(path, true);
    if (isNode(node) && node.range) return at(node.range[0]);
    return path.length > 0 ? locate(path.slice(0, -1)) : at(0);
  };
  let value: unknown;
  try {
    value = document.toJS();
  } catch (error) {
    invalid(at(0), `${messageOf(error)}.`);
  }
  return compile(value ?? {}, locate, checkProgram);
}

/** Compiles a policy that a program passes as an object. */
export const compileObject = (value: unknown, checkProgram: CheckProgram): Layer =>
  compile(value, (path) => ["policy", ...path].join("."), checkProgram);

function reportIssue(issue: v.BaseIssue<unknown>, above: KeyPath, locate: Locate): never {
  const path = [...above, ...(issue.path ?? []).map(({ key }) => key as string | number)];
  const deeper = issue.issues?.find((each) => each.path !== undefined);
  if (deeper) reportIssue(deeper, path, locate);
  const name = path.findLast((key) => typeof key === "string") ?? "the policy";
  if (issue.expected === "never") {
    const known =
      path.length === 1 ? Object.keys(policySchema.entries).slice(1) : path.at(-2) === "rules" ? DECISIONS : [];
    invalid(locate(path), `"${name}" is not a known key.${known.length > 0 ? ` Use ${known.join(", ")}.` : ""}`);
  }
  if (issue.input === undefined) invalid(locate(path), `"${name}" is missing.`);
  const expected = (issue.expected ?? "another value").replace("Array", "a list").replace("Object", "a mapping");
  const hint =
    issue.type === "picklist" ? "" : typeof path.at(-1) === "number" ? ' Quote a rule that holds ": " or " #".' : "";
  return invalid(locate(path), `${name} must be ${expected}, not ${issue.received}.${hint}`);
}

function compile(value: unknown, locate: Locate, checkProgram: CheckProgram): Layer {
  if (Array.isArray(value))
    invalid(locate([]), "the policy must be a mapping with keys such as tier and rules, not a list.");
  const result = v.safeParse(policySchema, value, { abortEarly: true });
  if (!result.success) reportIssue(result.issues[0], [], locate);
  const file = result.output;
  const programs = file.programs ?? [];
  programs.forEach((spec, index) => {
    const [problem] = checkProgram(spec);
    if (problem !== undefined) invalid(locate(["programs", index]), problem);
  });
  const roles = Object.entries(file.roles ?? {}).map(([name, role]) => [
    name,
    { tier: role.tier ?? undefined, ...compileRules(role.rules, ["roles", name, "rules"], locate) },
  ]);
  const mcp = Object.entries(file.mcp ?? {}).map(([name, { trusted, preset, tools }]) => [
    name,
    { trusted: trusted ?? undefined, preset: preset ?? undefined, tools: tools ?? undefined },
  ]);
  return {
    tier: file.tier ?? undefined,
    mode: file.mode ?? undefined,
    unattended: file.unattended ?? undefined,
    reviewer: file.reviewer ?? undefined,
    maxConsecutiveAuto: file.budget?.max_consecutive_auto ?? undefined,
    workspaces: file.workspaces ?? [],
    ...compileRules(file.rules, ["rules"], locate),
    roles: Object.fromEntries(roles),
    subagents: file.subagents ?? {},
    mcp: Object.fromEntries(mcp),
    programs,
    tests: (file.tests ?? []).map((example, index) => ({ ...example, source: locate(["tests", index]) })),
  };
}

function compileRules(lists: PolicyFile["rules"], path: KeyPath, locate: Locate): RuleLists {
  if (Array.isArray(lists)) invalid(locate(path), "rules must have the keys allow, ask or deny, not be a list.");
  const list = (outcome: keyof RuleLists): Rule[] =>
    (lists?.[outcome] ?? []).map((entry, index) => {
      const source = locate([...path, outcome, index]);
      const read = (text: string): Scope => {
        const scope = parseScope(text);
        return "problem" in scope ? invalid(source, scope.problem) : scope;
      };
      if (typeof entry === "string") return { ...read(entry), source };
      const scope = read(entry.rule);
      const except = [entry.except ?? []]
        .flat()
        .map((text) => read(/^\w+\(.*\)$/s.test(text) ? text : `${scope.action}(${text})`));
      if (except.some(({ action }) => action !== scope.action))
        invalid(source, `an exception to this rule must also be ${scope.action}(...).`);
      return { ...scope, source, ...(except.length > 0 && { except }), ...(entry.reason && { reason: entry.reason }) };
    });
  return { allow: list("allow"), ask: list("ask"), deny: list("deny") };
}
