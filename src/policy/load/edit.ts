import { existsSync, mkdirSync, readFileSync } from "node:fs";
import { dirname } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { lock } from "proper-lockfile";
import writeFileAtomic from "write-file-atomic";
import { type Document, isCollection, isNode, parseDocument, type YAMLSeq } from "yaml";
import { SallyportError, usage } from "../../model/errors.js";
import { asObject } from "../../model/json.js";
import { DECISIONS, type Decision, type Rule, ruleText, type Scope } from "../../model/policy.js";
import { visible } from "../../model/text.js";
import { isDirectory } from "../../platform/files.js";
import { compileText } from "./compile.js";
import type { Layer } from "./layer.js";

export interface NewRule {
  readonly decision: Decision;
  readonly scope: Scope;
  readonly except?: readonly Scope[];
  readonly reason?: string;
  /** One line, written above the rule. A JSON policy has no room for it. */
  readonly comment?: string;
}

export interface PolicyEdit {
  /** The file's new text. */
  readonly text: string;
  /** The rules that it did not hold yet. */
  readonly added: readonly NewRule[];
}

/** In-house programs are left as they are, so they need no checking here. */
const compile = (file: string, bytes: Uint8Array): Layer => compileText(file, bytes, () => []);

const identity = (decision: Decision, scope: Scope, except: readonly Scope[] = []): string =>
  JSON.stringify([decision, ruleText(scope), except.map(ruleText)]);

const identitiesIn = (layer: Layer): string[] =>
  DECISIONS.flatMap((decision) => layer[decision].map((rule: Rule) => identity(decision, rule, rule.except)));

const entryOf = ({ scope, except = [], reason }: NewRule): unknown =>
  except.length === 0 && !reason
    ? ruleText(scope)
    : { rule: ruleText(scope), ...(except.length > 0 && { except: except.map(ruleText) }), ...(reason && { reason }) };

/** Makes the value at `path` a block of its own where it is absent, empty, or borrowed through an alias or a merge. */
function open(document: Document, path: readonly string[], empty: object): void {
  const node = document.getIn(path, true);
  if (isCollection(node)) {
    node.flow = false;
    return;
  }
  const value = path.reduce<unknown>((above, key) => asObject(above)[key], document.toJS());
  const fresh = document.createNode(value ?? empty);
  if (isNode(node)) fresh.commentBefore = [node.commentBefore, node.comment].filter(Boolean).join("\n") || undefined;
  if (path.length === 0) document.contents = fresh;
  else document.setIn(path, fresh);
}

function isJson(text: string): boolean {
  try {
    return typeof JSON.parse(text) === "object";
  } catch {
    return false;
  }
}

/** The text after a change to its document, in its own format and with its own line ends. */
function edited(text: string, change: (document: Document) => void): string {
  const document: Document = parseDocument(text.replace(/\r\n?/g, "\n"), { merge: true });
  open(document, [], {});
  change(document);
  const written = isJson(text)
    ? `${JSON.stringify(document.toJS(), null, 2)}\n`
    : document.toString({ lineWidth: 0, flowCollectionPadding: false });
  return text.includes("\r\n") ? written.replaceAll("\n", "\r\n") : written;
}

function addTo(document: Document, rules: readonly NewRule[]): void {
  open(document, ["rules"], {});
  for (const decision of DECISIONS.filter((each) => rules.some((rule) => rule.decision === each))) {
    open(document, ["rules", decision], []);
    const list = document.getIn(["rules", decision]) as YAMLSeq;
    for (const rule of rules.filter((each) => each.decision === decision)) {
      const node = document.createNode(entryOf(rule));
      if (rule.comment !== undefined) node.commentBefore = ` ${visible(rule.comment)}`;
      list.add(node);
    }
  }
}

/** All that a layer says beside its own three lists, less where it says it. */
const restOf = ({ allow, ask, deny, ...rest }: Layer): unknown =>
  JSON.parse(JSON.stringify(rest, (key, value: unknown) => (key === "source" ? undefined : value)));

/** What adding rules to a policy file would give. It writes nothing, and throws where the file is or would be broken. */
export function planEdit(file: string, rules: readonly NewRule[]): PolicyEdit {
  if (isDirectory(file)) throw usage(`${file} is a directory. If a sandboxed command is running, let it end.`);
  const bytes = existsSync(file) ? readFileSync(file) : Buffer.alloc(0);
  const before = compile(file, bytes);
  const held = identitiesIn(before);
  const seen = new Set(held);
  const added = rules.filter(({ decision, scope, except }) => {
    const key = identity(decision, scope, except);
    return !seen.has(key) && seen.add(key);
  });
  const old = new TextDecoder().decode(bytes);
  if (added.length === 0) return { text: old, added };

  const text = edited(old, (document) => addTo(document, added));
  const after = compile(file, Buffer.from(text));
  const expected = [...held, ...added.map(({ decision, scope, except }) => identity(decision, scope, except))];
  if (!isDeepStrictEqual([identitiesIn(after).sort(), restOf(after)], [expected.sort(), restOf(before)])) {
    const problem = "adding rules would change more than those, as when a YAML alias shares a list. Add them by hand.";
    throw new SallyportError("policy-invalid", visible(`${file}: ${problem}`));
  }
  return { text, added };
}

async function locked<Result>(file: string, work: () => Promise<Result>): Promise<Result> {
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  const release = await lock(file, { realpath: false, retries: { retries: 60, minTimeout: 20, maxTimeout: 250 } });
  return work().finally(release);
}

/** Adds rules to a policy file, or creates it. Its comments stay, and a reader sees all of the change or none. */
export const addRules = (file: string, rules: readonly NewRule[]): Promise<PolicyEdit> =>
  locked(file, async () => {
    const edit = planEdit(file, rules);
    if (edit.added.length > 0) await writeFileAtomic(file, edit.text);
    return edit;
  });

/** Sets a policy file's `reviewer` in the same way. */
export const setReviewer = (file: string, reviewer: Layer["reviewer"]): Promise<void> =>
  locked(file, async () => {
    const bytes = existsSync(file) ? readFileSync(file) : Buffer.alloc(0);
    compile(file, bytes);
    await writeFileAtomic(
      file,
      edited(new TextDecoder().decode(bytes), (document) => document.set("reviewer", reviewer)),
    );
  });
