import { FILE_TEST } from "../../../programs/readers/coreutils.js";
import { plainCommand } from "../commands.js";
import { touchFiles } from "../files.js";
import { either, type Flow } from "../frame.js";
import { joinStates } from "../state.js";
import type { Call, Step } from "../step.js";
import { followArithmetic, followName } from "../syntax/arithmetic.js";
import { expandString } from "../syntax/expand.js";
import type { SimpleCommand, TestExpression } from "../syntax/syntax.js";
import { isSeveral, textOf, type Value } from "../syntax/value.js";
import { mayBeOption } from "./options.js";

/** Whether the command only asks if a quoted variable is empty, which shows nothing of a secret. */
export function asksIfEmpty(command: SimpleCommand): boolean {
  if (command.name?.text !== "[" && command.name?.text !== "test") return false;
  return /^(?:! )?(?:-[nz] )?"\$(?:\w+|\{\w+(?::?-)?\})"(?: \])?$/.test(command.args.map((arg) => arg.text).join(" "));
}

/** `test` and `[`. */
export function test({ name, args, step }: Call): Flow {
  for (const [index, arg] of args.entries()) {
    const next = args[index + 1];
    const text = textOf(arg);
    if (next && FILE_TEST.test(text ?? "")) noteLookAt(next, step);
    if (next && (text === "-v" || text === "-R")) followName(next, step);
    const mayHoldCode = next !== undefined && /\[/.test(next[0]?.kind === "unknown" ? "[" : (textOf(next) ?? ""));
    if (mayBeOption(arg) && (isSeveral(arg) || mayHoldCode)) {
      const command = plainCommand(
        [[{ kind: "text", text: name }] as const, ...args].map((value) => step.wordOf(value)),
        step.frame,
      );
      step.trace.add({
        kind: "run",
        why: "has a word that could be -v, whose variable name could hold a command",
        command,
      });
    }
  }
  return either(step.state, []);
}

function noteLookAt(value: Value, step: Step): void {
  if (textOf(value) && step.cwd !== undefined)
    touchFiles({ kind: "list", path: step.wordOf(value) }, step.cwd, step.trace);
}

/** `[[ ... ]]`. */
export function followTest(expression: TestExpression, step: Step): void {
  switch (expression.type) {
    case "TestUnary": {
      const { operator, operand } = expression;
      step.isDiscreet = /^-[nz] "?\$(?:\w+|\{\w+(?::?-)?\})"?$/.test(`${operator} ${operand.text}`);
      const value = expandString(operand, "pattern", step);
      step.isDiscreet = false;
      if (operator === "-v" || operator === "-R") followName(value, step);
      if (FILE_TEST.test(operator)) noteLookAt(value, step);
      return;
    }
    case "TestBinary":
      for (const side of [expression.left, expression.right]) {
        const value = expandString(side, "pattern", step);
        if (/^-(?:eq|ne|lt|le|gt|ge)$/.test(expression.operator)) followArithmetic(value, step);
      }
      return;
    case "TestLogical":
      for (const operand of expression.operands) {
        const before = step.state;
        followTest(operand, step);
        step.state = joinStates(before, step.state);
      }
      return;
    default:
      followTest(expression.type === "TestNot" ? expression.operand : expression.expression, step);
  }
}
