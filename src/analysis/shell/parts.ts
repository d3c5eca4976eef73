import type { Part } from "../../model/effect.js";
import { endsOf, type Flow, type Frame } from "./frame.js";
import { type State, sameState } from "./state.js";
import { forEachChild, type Script, type SyntaxNode } from "./syntax/syntax.js";
import type { Trace } from "./trace.js";

const MAX_PARTS = 256;

interface Candidate {
  readonly node: SyntaxNode;
  operator: string;
}

/** Cuts a line at its top-level operators, and watches whether the parts share anything but the directory. */
export class Splitter {
  private readonly candidates: readonly Candidate[];
  private readonly indices = new Map<SyntaxNode, number>();
  private readonly movers = new Set<number>();
  private isSplittable: boolean;

  constructor(
    script: Script,
    private readonly trace: Trace,
  ) {
    this.candidates = cut(script);
    this.isSplittable = this.candidates.length > 1 && this.candidates.length <= MAX_PARTS;
    if (this.isSplittable) this.candidates.forEach(({ node }, index) => void this.indices.set(node, index));
  }

  /** Wraps the function that follows commands. */
  watching(follow: Frame["follow"]): Frame["follow"] {
    if (!this.isSplittable) return follow;
    return (node: SyntaxNode, state: State, frame: Frame): Flow => {
      const index = this.indices.get(node);
      if (index === undefined) return follow(node, state, frame);
      this.trace.part = index;
      this.trace.earlierVariables = state.variables;
      const flow = follow(node, state, frame);
      for (const after of endsOf(flow, frame)) if (after !== state) this.noteChange(index, state, after, frame);
      return flow;
    };
  }

  private noteChange(index: number, before: State, after: State, frame: Frame): void {
    const { node } = this.candidates[index] ?? {};
    const isBareMove =
      node?.type === "Command" && node.name?.text === "cd" && node.prefix.length === 0 && frame.forks === 0;
    if (isBareMove) this.movers.add(index);
    else if (before.cwd !== after.cwd) this.isSplittable = false;
    if (!sameState({ ...before, cwd: after.cwd, variables: after.variables }, after)) this.isSplittable = false;
    for (const [name, variable] of after.variables) {
      if (variable === before.variables.get(name) || (isBareMove && name === "OLDPWD")) continue;
      // A name in capitals may mean something to the shell or to a program without being named.
      const isPrivate = !variable.exported && /^[a-z_][a-z\d_]*$/.test(name) && !/proxy|path/.test(name);
      if (!isPrivate || Object.hasOwn(this.trace.context.env, name)) this.isSplittable = false;
    }
  }

  parts(): readonly Part[] | undefined {
    const { source, effects, needsOneShell } = this.trace;
    if (!this.isSplittable || needsOneShell) return undefined;
    // A `cd` runs in the shell that joins the parts, which nothing contains.
    if (effects.some(({ kind, part = -1 }) => this.movers.has(part) && !["invoke", "list", "read"].includes(kind)))
      return undefined;
    return this.candidates.map(({ node, operator }, index) => {
      const text = textOf(node, source);
      return this.movers.has(index) ? { text, operator, changesDirectory: true } : { text, operator };
    });
  }
}

function cut({ commands }: Script): readonly Candidate[] {
  const candidates: Candidate[] = [];
  const add = (node: SyntaxNode, operator: string): void => {
    const isJoined = node.type === "AndOr" || (node.type === "Pipeline" && node.prefixes.length === 0);
    if (!isJoined) candidates.push({ node, operator });
    else node.commands.forEach((command, index) => void add(command, node.operators[index] ?? operator));
  };
  commands.forEach(({ command, background }, index) => {
    add(command, background ? "&" : index < commands.length - 1 ? ";" : "");
  });
  return candidates;
}

/** A command's own text, and the bodies of its here-documents, which may lie beyond the commands that follow it. */
function textOf(node: SyntaxNode, source: string): string {
  let text = source.slice(node.pos, node.end);
  if (!text.includes("<<")) return text;
  const visit = (child: SyntaxNode): void => {
    if (child.type === "HereDoc" && child.body.pos >= node.end)
      text += `\n${source.slice(child.body.pos, child.closing?.end)}`;
    else if (child.type !== "Word" && child.type !== "HereDoc") forEachChild(child, visit);
  };
  visit(node);
  return text;
}
