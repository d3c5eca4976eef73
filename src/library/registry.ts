import { analyseCall, refusal } from "../analysis/tools.js";
import type { Analyser } from "../gate/judge.js";
import type { Judging } from "../gate/subject.js";
import type { ParsedCall } from "../model/call.js";
import type { Clearance } from "../model/clearance.js";
import type { Effect, ToolEffect } from "../model/effect.js";
import { messageOf, type SallyportError, usage } from "../model/errors.js";
import { TIERS, type Tier } from "../model/tier.js";
import type { Ended } from "../model/withheld.js";
import { withPoint } from "../undo/around-tool.js";
import { type DeclaredEffect, resolveDeclared } from "./declared-effects.js";

export type ToolInput = ParsedCall["input"];

/** What a tool says of itself. With neither `tier` nor `effects` it needs `full-access`. */
export interface Declaration<Input = ToolInput> {
  readonly tier?: Tier;
  /** What this call would do. It is asked whenever the call is judged, so it must change nothing. */
  effects?(input: Input): readonly DeclaredEffect[] | PromiseLike<readonly DeclaredEffect[]>;
  /** Every call asks, and one with a raw private key or seed among its arguments is denied. */
  readonly signs?: boolean;
}

export interface RunContext {
  /** Aborts when the call is cancelled or the gate is closed. */
  readonly signal: AbortSignal;
  /** Where the relative paths among its effects were judged to start. */
  readonly cwd: string;
  readonly clearance: Clearance;
}

export interface Tool<Input = ToolInput> extends Declaration<Input> {
  readonly name: string;
  /** Gets the frozen input that was judged. A throw makes the call `failed`. */
  run(input: Input, context: RunContext): unknown;
}

/** A tool as the gate holds it. */
export interface Executor extends Pick<Judging, "advisers"> {
  readonly analyse: Analyser;
  readonly signs?: boolean;
  /** A shell tool calls `record` with how its command ended. */
  run(clearance: Clearance, signal: AbortSignal, record?: (ended: Ended) => Promise<void>): unknown;
  /** Why a proposal must not go on after this output, where that is so. */
  faultIn?(output: unknown): string | undefined;
}

const misdeclared = (name: unknown, problem: string): SallyportError => usage(`The tool "${String(name)}" ${problem}.`);

/** Judges calls by a declaration. A name earns nothing, but rules and mappings for an MCP tool's name still hold. */
function analyserFor(name: string, declaration: Declaration): Analyser {
  const { tier, signs } = declaration;
  if (tier !== undefined && !TIERS.includes(tier)) {
    throw misdeclared(name, `declares the tier "${tier}". Use ${TIERS.join(", ")}`);
  }
  if (declaration.effects !== undefined && typeof declaration.effects !== "function") {
    throw misdeclared(name, "needs `effects` to be a function of its input");
  }
  const declare = declaration.effects?.bind(declaration);
  return async (call, context) => {
    const byName = name.startsWith("mcp__") ? analyseCall(call, context).effects : [];
    const named = byName.find((effect): effect is ToolEffect => effect.kind === "tool") ?? { kind: "tool", name };
    try {
      const declared = declare ? resolveDeclared(await declare(call.input), context) : [];
      const least = declared.length > 0 ? "read-only" : undefined;
      const own: Effect = { ...named, tier: tier ?? least, ...(signs && { signs: true }) };
      return { effects: [own, ...declared, ...byName.filter((effect) => effect !== named)] };
    } catch (error) {
      // With its effects unknown, no deny rule could be checked, so it is not put to a person either.
      return refusal(`the effects that ${name} declares cannot be read: ${messageOf(error)}`);
    }
  };
}

/** All of an executor but its `run`. It throws for a declaration that is not valid. */
export const judgedBy = (name: string, declaration: Declaration): Omit<Executor, "run"> => ({
  analyse: analyserFor(name, declaration),
  signs: Boolean(declaration.signs),
});

/** The tools of a gate and all its children. Nothing hands a tool back out. */
export class Registry {
  private readonly own = new Map<string, Executor>();

  constructor(private readonly ready: ReadonlyMap<string, Executor>) {}

  /** Takes the declaration as it is now. A ready tool may be replaced, and a registered one may not. */
  register(tool: Tool): void {
    const name = tool?.name;
    if (typeof name !== "string" || name === "") throw usage("A tool needs a name.");
    if (typeof tool.run !== "function") throw misdeclared(name, "needs a `run` function");
    if (this.own.has(name)) throw misdeclared(name, "is already registered");
    const run = tool.run.bind(tool);
    this.own.set(name, {
      ...judgedBy(name, tool),
      run: (clearance, signal) =>
        withPoint(clearance, () => run(clearance.call.input, { signal, cwd: clearance.call.cwd, clearance })),
    });
  }

  find(name: string): Executor | undefined {
    return this.own.get(name) ?? this.ready.get(name);
  }

  names(): string[] {
    return [...new Set([...this.ready.keys(), ...this.own.keys()])];
  }
}
