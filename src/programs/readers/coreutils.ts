import { hasOption, type Invocation, valuesOf } from "../invocation.js";
import { textOf } from "../words.js";
import type { Addition } from "./addition.js";

/** A mode such as `-x` looks like an option, and then every operand is a file. */
export function readChmod(call: Invocation): Addition {
  const each = hasOption(call, "-R") ? "own-tree" : "own";
  const hasMode = hasOption(call, "--reference", "-x");
  return { behaviour: { operands: { first: hasMode ? [] : ["text"], each } } };
}

/** A format of digits and plain punctuation makes one bare token, fit for a file name. */
export function readDate(call: Invocation): Addition {
  const [format] = valuesOf(call, "+WORD");
  const isToken = /^(?:\w|%\d?[YmdHMSsNFTjy])(?:[\w:-]|\.(?!\.)|%\d?[YmdHMSsNFTjy])*$/.test(textOf(format) ?? "");
  return isToken && !hasOption(call, "-f") ? { output: { kind: "token" } } : {};
}

export function readPrintenv(call: Invocation): Addition {
  const variables = call.operands.flatMap((word) => textOf(word) ?? []);
  if (variables.length === 0 || variables.length < call.operands.length)
    return { behaviour: { does: ["environment"] } };
  return {
    intents: [{ kind: "secret", source: "environment", why: `printenv prints ${variables.join(", ")}`, variables }],
  };
}

/** The operators of `test` that look at a file. */
export const FILE_TEST = /^-[bcdefghkprsuwxGLNOS]$/;

export function readTest(call: Invocation): Addition {
  const paths = call.argv.filter((_, index) => FILE_TEST.test(textOf(call.argv[index - 1]) ?? ""));
  return { intents: paths.map((path) => ({ kind: "list", path })) };
}
