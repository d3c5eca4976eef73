import { endsOf, type Flow, type Frame, followEach, type Loop, UNSEEN } from "./frame.js";
import { joinStates, type State, sameState } from "./state.js";
import { Step } from "./step.js";
import { expandArithmetic, expandWord } from "./syntax/expand.js";
import { type ArithmeticFor, clauseText, type For, type Select, type While } from "./syntax/syntax.js";
import { isNumber, isSeveral, single, token, unknown, type Value } from "./syntax/value.js";

/** Rounds in which states are kept apart, before they are joined so that the loop comes to rest. */
const EXACT_ROUNDS = 2;

/** One pass through a loop: from the states at its top to those in which it comes round again. */
type Round = (states: readonly State[]) => readonly State[];

/** Every state that the top of a loop may be in, after any number of rounds. */
function repeat(start: readonly State[], round: Round, { trace }: Frame): readonly State[] {
  let seen = start;
  let fresh = start;
  for (let count = 1; fresh.length > 0; count++) {
    const { creations } = trace;
    trace.spend(1);
    const next = round(fresh);
    if (count < EXACT_ROUNDS && trace.isPrecise) {
      fresh = next.filter((state) => !seen.some((other) => sameState(state, other)));
      seen = [...seen, ...fresh];
    } else {
      const joined = [...seen, ...next].reduce(joinStates);
      const isAtRest = next.every((state) => seen.some((other) => sameState(joinStates(other, state), other)));
      fresh = isAtRest ? [] : [joined];
      if (!isAtRest) seen = fresh;
    }
    // The second round may meet a link or a script that the first one made.
    if (count === 1 && fresh.length === 0 && trace.creations > creations) fresh = next;
  }
  return trace.bound(seen);
}

function inLoop(frame: Frame, follow: (inner: Frame, loop: Loop) => readonly State[]): Flow {
  const loop: Loop = { breaks: [], continues: [] };
  const finished = follow({ ...frame, loops: [loop, ...frame.loops] }, loop);
  const ends = frame.trace.bound([...finished, ...loop.breaks]);
  return { ok: ends, failed: ends, output: UNSEEN };
}

const comingRound = (flow: Flow, loop: Loop, frame: Frame): readonly State[] =>
  frame.trace.bound([...flow.ok, ...flow.failed, ...loop.continues.splice(0)]);

function changed(state: State, frame: Frame, change: (step: Step) => void): State {
  const step = new Step(state, frame);
  change(step);
  return step.state;
}

export function followFor(node: For | Select, state: State, frame: Frame): Flow {
  const step = new Step(state, frame);
  const name = node.name.value;
  const words = node.wordlist?.flatMap((word) => expandWord(word, step)) ?? step.lookup("@");
  if (node.type === "Select") step.assign("REPLY", unknown("$REPLY"));
  return inLoop(frame, (inner, loop) => {
    const round =
      (item: Value): Round =>
      (states) => {
        const entered = states.map((each) => changed(each, frame, (own) => own.assign(name, item)));
        return comingRound(followEach(node.body, frame.trace.bound(entered), [], inner), loop, frame);
      };
    // A loop whose variable is read-only ends before it starts.
    if (step.state.variables.get(name)?.attribute) loop.breaks.push(step.state);
    let states: readonly State[] = [step.state];
    // A body that looks as if it never runs is judged all the same.
    if (words.length === 0) round(token(`$${name}`))(states);
    for (const [index, item] of words.entries()) {
      if (node.type === "Select" || !frame.trace.isPrecise) {
        const rest =
          words.slice(index).every(isNumber) && node.type === "For" ? token(`$${name}`) : unknown(`$${name}`);
        return repeat(states, round(rest), frame);
      }
      const from = states.length > 0 ? states : [step.state];
      states = isSeveral(item) ? repeat(from, round(single(item)), frame) : round(item)(from);
    }
    return states;
  });
}

export function followWhile({ kind, clause, body }: While, state: State, frame: Frame): Flow {
  return inLoop(frame, (inner, loop) => {
    const left: State[] = [];
    const round: Round = (states) => {
      const test = followEach(clause, states, [], inner);
      left.push(...(kind === "while" ? test.failed : test.ok));
      const ends = endsOf(test, frame);
      return comingRound(
        followEach(body, kind === "while" ? test.ok : test.failed, ends.length > 0 ? ends : states, inner),
        loop,
        frame,
      );
    };
    repeat([state], round, frame);
    return left;
  });
}

export function followArithmeticFor(
  { initialize, test, update, body }: ArithmeticFor,
  state: State,
  frame: Frame,
): Flow {
  const after =
    (clause: ArithmeticFor["test"]) =>
    (each: State): State =>
      changed(each, frame, (step) => expandArithmetic(clauseText(clause), step));
  return inLoop(frame, (inner, loop) => {
    const round: Round = (states) =>
      comingRound(followEach(body, states, [], inner), loop, frame)
        .map(after(update))
        .map(after(test));
    // The update is judged even where the body never comes round.
    const start = after(test)(after(initialize)(state));
    after(update)(start);
    return repeat([start], round, frame);
  });
}
