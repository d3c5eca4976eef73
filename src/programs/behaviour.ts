import { perObject } from "../model/memory.js";
import { matchesWildcard } from "../model/wildcard.js";
import { known, type TreeFilter } from "../model/word.js";
import { hasOption, type Invocation, optionsNamed } from "./invocation.js";
import { entriesOf } from "./names.js";
import type { Behaviour, CommandSpec, Deed, Names, Operands } from "./spec.js";

/** A command's behaviour once its `when` has been applied. */
export interface Settled {
  readonly does: readonly Deed[];
  readonly why?: string;
  readonly operands: Operands;
  readonly filter: TreeFilter;
  readonly writes?: string;
  readonly implies?: Names;
  readonly prints?: Behaviour["prints"];
  /** A condition turned on a word that is known only at run time. */
  readonly unsure?: boolean;
}

/** Whether a condition holds; `undefined` where that is known only at run time. */
export function holds(condition: string, call: Invocation): boolean | undefined {
  if (condition[0] === "!") {
    const opposite = holds(condition.slice(1), call);
    return opposite === undefined ? undefined : !opposite;
  }
  if (condition[0] === "#") {
    const count = Number.parseInt(condition.slice(1), 10);
    if (call.operands.some((word) => word.kind === "paths") && call.operands.length <= count) return undefined;
    return condition.endsWith("+") ? call.operands.length >= count : call.operands.length === count;
  }
  if (condition[0] !== "-" || condition === "-") {
    if (call.operands.some((word) => matchesWildcard(condition.split("*"), word.text.toLowerCase()))) return true;
    return call.operands.every((word) => word.kind === "known" || (word.kind === "unknown" && word.token))
      ? false
      : undefined;
  }
  if (!condition.includes("=")) return hasOption(call, condition);
  const [name = "", pattern = ""] = condition.split("=");
  const values = optionsNamed(call, name).map((option) => option.value ?? known(""));
  if (values.length === 0) return false;
  if (values.some((value) => value.kind !== "known")) return undefined;
  // Programs differ on which of an option's values counts, so those must agree.
  const matches = values.map(({ text }) =>
    matchesWildcard(pattern.toLowerCase().split("*"), text.replace(/^=/, "").toLowerCase()),
  );
  return matches.every((each) => each === matches[0]) ? matches[0] : undefined;
}

function anyHolds(conditions: string, call: Invocation): boolean | undefined {
  let unsure = false;
  for (const together of entriesOf(conditions)) {
    const results = together.map((condition) => holds(condition, call));
    if (results.includes(false)) continue;
    if (!results.includes(undefined)) return true;
    unsure = true;
  }
  return unsure ? undefined : false;
}

const listOf = (does: Behaviour["does"] = []): readonly Deed[] => (typeof does === "string" ? [does] : does);

function apply(settled: Settled, change: Behaviour): Settled {
  const operands = typeof change.operands === "string" ? { each: change.operands } : change.operands;
  return {
    unsure: settled.unsure,
    does: change.does === undefined ? settled.does : listOf(change.does),
    why: change.does === undefined ? (change.why ?? settled.why) : change.why,
    operands: operands ? { ...settled.operands, ...operands } : settled.operands,
    filter: change.filter ? { ...settled.filter, ...change.filter } : settled.filter,
    implies: change.implies ? `${settled.implies ?? ""}, ${change.implies}` : settled.implies,
    writes: change.writes ?? settled.writes,
    prints: change.prints ?? settled.prints,
  };
}

/** What a subcommand does before any condition is applied, given the spec that it takes its deeds from. */
const startingPoints = perObject((spec: CommandSpec) =>
  perObject((source: CommandSpec) => ({
    settled: apply({ does: listOf(source.does), why: source.does && source.why, operands: {}, filter: {} }, spec),
    changes: Object.entries(spec.when ?? {}).map(([conditions, change]) => ({ conditions, change })),
  })),
);

export function behaviourOf(call: Invocation): Settled {
  const start = startingPoints(call.spec)(call.path.findLast((spec) => spec.does !== undefined) ?? call.spec);
  let { settled } = start;
  for (const { conditions, change } of start.changes) {
    const result = anyHolds(conditions, call);
    if (result) settled = apply(settled, change);
    else if (result === undefined) settled = { ...settled, unsure: true };
  }
  return settled;
}
