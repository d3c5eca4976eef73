import type { FunctionNode } from "./syntax/syntax.js";
import { anyWords, eitherValue, isSeveral, sameValue, unknown, type Value } from "./syntax/value.js";

export interface Variable {
  /** None where it is unset, one for a scalar. */
  readonly items: readonly Value[];
  readonly exported?: boolean | "maybe";
  readonly array?: boolean;
  /** What is assigned to an `integer` is evaluated. What is assigned to a `fixed` one may be changed or refused. */
  readonly attribute?: "integer" | "fixed";
  /** It may still hold what it inherited. */
  readonly inherits?: boolean;
}

export interface ShellFunction {
  /** Several where paths through the line disagree. `undefined` among them means that it may not be defined. */
  readonly bodies: readonly (FunctionNode | undefined)[];
  readonly exported?: boolean;
}

/** One way that the shell may be at a point in the line. */
export interface State {
  /** The logical directory, unless it is known only at run time. */
  readonly cwd: string | undefined;
  /** What `pushd` has saved, latest first. */
  readonly stack: readonly (string | undefined)[];
  /** Those that the line has set. `@` holds the positional parameters. */
  readonly variables: ReadonlyMap<string, Variable>;
  /** What the running function's locals hide. */
  readonly hidden: ReadonlyMap<string, Variable | undefined>;
  readonly functions: ReadonlyMap<string, ShellFunction>;
  /** Options that may be on. */
  readonly options: readonly string[];
  /** Handlers that may yet run. */
  readonly traps: readonly Trap[];
}

export interface Trap {
  readonly script: Value;
  /** It runs only as the shell ends, so what it changes does not matter. */
  readonly atExit: boolean;
}

export const NONE: readonly never[] = [];
const NOTHING: ReadonlyMap<string, never> = new Map<string, never>();

export const initialState = (cwd: string | undefined): State => ({
  cwd,
  stack: NONE,
  variables: NOTHING,
  hidden: NOTHING,
  functions: NOTHING,
  options: NONE,
  traps: NONE,
});

export function withEntry<Entry>(
  map: ReadonlyMap<string, Entry>,
  name: string,
  entry: Entry | undefined,
): ReadonlyMap<string, Entry> {
  const copy = new Map(map);
  if (entry === undefined) copy.delete(name);
  else copy.set(name, entry);
  return copy;
}

export const withVariable = (state: State, name: string, variable: Variable | undefined): State => ({
  ...state,
  variables: withEntry(state.variables, name, variable),
});

export const withOption = (state: State, option: string): State =>
  state.options.includes(option) ? state : { ...state, options: [...state.options, option] };

const sameList = <Item>(
  a: readonly Item[],
  b: readonly Item[],
  same: (a: Item, b: Item) => boolean = Object.is,
): boolean => a === b || (a.length === b.length && a.every((item, index) => same(item, b[index] as Item)));

function sameMap<Entry>(
  a: ReadonlyMap<string, Entry>,
  b: ReadonlyMap<string, Entry>,
  same: (a: Entry | undefined, b: Entry | undefined) => boolean,
): boolean {
  return a === b || (a.size === b.size && [...a].every(([name, entry]) => b.has(name) && same(entry, b.get(name))));
}

const sameVariable = (a: Variable | undefined, b: Variable | undefined): boolean =>
  a === b ||
  (a !== undefined &&
    b !== undefined &&
    (a.exported ?? false) === (b.exported ?? false) &&
    !a.array === !b.array &&
    !a.inherits === !b.inherits &&
    a.attribute === b.attribute &&
    sameList(a.items, b.items, sameValue));

const sameFunction = (a: ShellFunction | undefined, b: ShellFunction | undefined): boolean =>
  !a?.exported === !b?.exported && sameList(a?.bodies ?? [], b?.bodies ?? []);

export const sameTrap = (a: Trap, b: Trap): boolean => a.atExit === b.atExit && sameValue(a.script, b.script);

export const sameState = (a: State, b: State): boolean =>
  a === b ||
  (a.cwd === b.cwd &&
    sameList(a.stack, b.stack) &&
    sameList(a.options, b.options) &&
    sameList(a.traps, b.traps, sameTrap) &&
    sameMap(a.variables, b.variables, sameVariable) &&
    sameMap<Variable | undefined>(a.hidden, b.hidden, sameVariable) &&
    sameMap(a.functions, b.functions, sameFunction));

/** A variable that stands for either. `undefined` is one that the line has not set. */
export function joinVariables(name: string, a: Variable | undefined, b: Variable | undefined): Variable | undefined {
  if (sameVariable(a, b)) return a;
  const [one, other] = [a?.items ?? [], b?.items ?? []];
  const isList = name === "@" || [one, other].some((items) => items.length > 1 || items.some(isSeveral));
  const source = `$${name}`;
  const scalar = (variable: Variable | undefined): Value =>
    variable ? (variable.items[0] ?? unknown(source)) : [{ kind: "unknown", text: source, inherited: true }];
  const either = isList ? anyWords(source) : eitherValue(scalar(a), scalar(b), source);
  return {
    items: a && b && sameList(one, other, sameValue) ? one : [either],
    exported: (a?.exported ?? false) === (b?.exported ?? false) ? a?.exported : "maybe",
    array: a?.array || b?.array,
    attribute: [a?.attribute, b?.attribute].includes("integer") ? "integer" : (a?.attribute ?? b?.attribute),
    inherits: !a || !b || a.inherits || b.inherits,
  };
}

const namesIn = (...maps: readonly ReadonlyMap<string, unknown>[]): string[] => [
  ...new Set(maps.flatMap((map) => [...map.keys()])),
];

/** Taking an option to be on assumes the worst of it, except where it decides which words or variables a command gets. */
function joinOptions(a: readonly string[], b: readonly string[]): readonly string[] {
  const globsDiffer = ["noglob", "nullglob"].some((option) => a.includes(option) !== b.includes(option));
  const exportsDiffer = a.includes("allexport") !== b.includes("allexport");
  return [...new Set([...a, ...b, ...(globsDiffer ? ["unknown-globs"] : []), ...(exportsDiffer ? ["scrubbed"] : [])])];
}

/** One state that stands for both. Joining again and again comes to rest, which is what ends a loop. */
export function joinStates(a: State, b: State): State {
  if (sameState(a, b)) return a;
  const variables = new Map<string, Variable>();
  for (const name of namesIn(a.variables, b.variables)) {
    const joined = joinVariables(name, a.variables.get(name), b.variables.get(name));
    if (joined) variables.set(name, joined);
  }
  const outer = (state: State, name: string): Variable | undefined =>
    state.hidden.has(name) ? state.hidden.get(name) : state.variables.get(name);
  const bodies = (state: State, name: string): ShellFunction["bodies"] =>
    state.functions.get(name)?.bodies ?? [undefined];
  return {
    cwd: a.cwd === b.cwd ? a.cwd : undefined,
    stack: sameList(a.stack, b.stack) ? a.stack : [undefined],
    variables,
    hidden: new Map(
      namesIn(a.hidden, b.hidden).map((name) => [name, joinVariables(name, outer(a, name), outer(b, name))]),
    ),
    functions: new Map(
      namesIn(a.functions, b.functions).map((name) => [
        name,
        {
          bodies: [...new Set([...bodies(a, name), ...bodies(b, name)])],
          exported: a.functions.get(name)?.exported || b.functions.get(name)?.exported,
        },
      ]),
    ),
    options: joinOptions(a.options, b.options),
    traps: [...a.traps, ...b.traps.filter((trap) => !a.traps.some((other) => sameTrap(trap, other)))],
  };
}

/** No more than `limit` states that stand for all of `states`. Directories are kept apart for as long as may be. */
export function bounded(states: readonly State[], limit: number): readonly State[] {
  if (states.length < 2) return states;
  if (states.length === 2 && states[0] === states[1]) return states.slice(1);
  let kept: State[] = [];
  for (const state of states) {
    if (kept.some((other) => sameState(state, other))) continue;
    if (kept.push(state) <= limit) continue;
    const byDirectory = new Map<string | undefined, State>();
    for (const each of kept) byDirectory.set(each.cwd, joinStates(byDirectory.get(each.cwd) ?? each, each));
    kept = byDirectory.size <= limit ? [...byDirectory.values()] : [kept.reduce(joinStates)];
  }
  return kept;
}
