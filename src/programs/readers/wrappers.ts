import { known, type Word } from "../../model/word.js";
import type { Intent } from "../intent.js";
import { hasOption, type Invocation, optionsNamed, titleOf, valuesOf } from "../invocation.js";
import { shellScript } from "../roles.js";
import { dropStart, joinWords, splits, startOf, textOf } from "../words.js";
import type { Addition } from "./addition.js";

type Exec = Extract<Intent, { kind: "exec" }>;

/** `NAME=value` words, then a command. */
function execWithVariables(words: readonly Word[]): Exec {
  const start = words.findIndex((word) => !startOf(word).includes("=") || splits(word));
  const env = (start < 0 ? words : words.slice(0, start)).map((word) => {
    const name = startOf(word).split("=", 1)[0] ?? "";
    return { name, value: dropStart(word, name.length + 1) };
  });
  return { kind: "exec", argv: words.slice(env.length), env };
}

export function readEnv(call: Invocation): Addition {
  const split = valuesOf(call, "-S");
  if (split.length > 0) {
    return {
      intents: [shellScript(joinWords([known("env"), ...split, ...call.operands]))],
      doubt: "splits a command by rules of its own",
    };
  }
  const exec = execWithVariables(call.operands.slice(textOf(call.operands[0]) === "-" ? 1 : 0));
  return exec.argv.length > 0 ? { intents: [exec] } : { behaviour: { does: ["environment"] } };
}

const STDIN_SHELL: Intent = { kind: "script", source: "stdin", args: [], dialect: "bash" };

export function readSudo(call: Invocation): Addition {
  if (hasOption(call, "--edit")) return { intents: call.operands.map((path) => ({ kind: "write", path })) };
  const exec = execWithVariables(call.operands);
  if (exec.argv.length > 0) return { intents: [{ ...exec, elevated: true }] };
  return hasOption(call, "--shell", "--login") ? { intents: [STDIN_SHELL] } : {};
}

export function readXargs(call: Invocation): Addition {
  const argv = call.operands.length > 0 ? call.operands : [known("echo")];
  const replace = optionsNamed(call, "-I", "-i", "-J").at(-1);
  const placeholder = replace && (replace.value?.text ?? "{}");
  const doubt =
    replace?.value && replace.value.kind !== "known" ? "has a placeholder that is known only at run time" : undefined;
  const splitsAtLines = valuesOf(call, "-d").every((word) => /^(?:\n|\\n|\\0)$/.test(word.text));
  if (splitsAtLines && !hasOption(call, "-a")) {
    // A later -n or -L cancels the placeholder, and the input is appended instead.
    const cancelled =
      replace &&
      optionsNamed(call, "-n", "-L", "-l").some(
        ({ position, value }) => position > replace.position && value?.text !== "1",
      );
    return {
      intents: [
        { kind: "exec", argv, feed: { placeholder } },
        ...(cancelled ? [{ kind: "exec", argv, feed: {} } as const] : []),
      ],
      doubt,
    };
  }
  const input: Word = { kind: "unknown", text: "(input)", prefix: "", splits: true };
  const filled = argv.map((word) => (placeholder && word.text.includes(placeholder) ? input : word));
  return { intents: [{ kind: "exec", argv: placeholder ? filled : [...argv, input] }], doubt };
}

const HARMLESS_SETTINGS = /^(?:pipefail|errexit|nounset|xtrace|verbose|noclobber|errtrace)$/;

export function readShell(call: Invocation): Addition {
  const dialect = call.argv[0]?.text === "zsh" ? "zsh" : "bash";
  const [first, ...rest] = call.operands.slice(textOf(call.operands[0]) === "-" ? 1 : 0);
  const setting = valuesOf(call, "-o", "-O").find((word) => !HARMLESS_SETTINGS.test(word.text));
  const doubt = setting && `changes how its script is read (${setting.text})`;
  if (hasOption(call, "-n") && !hasOption(call, "-i", "+WORD")) {
    return { intents: first && !hasOption(call, "-c") ? [{ kind: "read", path: first }] : [], doubt };
  }
  if (hasOption(call, "-c"))
    return first ? { intents: [{ kind: "script", source: { text: first }, args: rest, dialect }], doubt } : {};
  if (first && !hasOption(call, "-s") && !/^\/dev\/(?:stdin|fd\/0)$/.test(first.text)) {
    return { intents: [{ kind: "script", source: { file: first }, args: [first, ...rest], dialect }], doubt };
  }
  return {
    intents: [{ kind: "script", source: "stdin", args: [known(titleOf(call)), ...call.operands], dialect }],
    doubt,
  };
}

/** With no script and no code among its options, an interpreter runs its input. `python -m pip` is also `pip`. */
export function readInterpreter(call: Invocation): Addition {
  const [module] = valuesOf(call, "--module");
  if (module && /^\w+$/.test(module.text))
    return { intents: [{ kind: "exec", argv: [module, ...call.operands], runner: true }] };
  const hasCode =
    call.options.some(({ rule }) => rule.roles[0] === "rest" || rule.roles[0] === "code") || hasOption(call, "--test");
  const [script] = call.operands;
  const readsInput =
    script === undefined || /^(?:-|\/dev\/stdin|\/dev\/fd\/\d+|\/proc\/self\/fd\/0)$/.test(script.text);
  return readsInput && !hasCode ? { intents: [{ kind: "code-from-stdin" }] } : {};
}

/** `yarn workspace NAME ...` is yarn again. */
export const readWorkspace = (call: Invocation): Addition => ({
  intents: [{ kind: "exec", argv: [known("yarn"), ...call.operands.slice(1)], runner: true }],
});

/** npx and uvx name a package, perhaps with a scope and a version, whose program is usually called the same. */
export function readPackageRunner(call: Invocation): Addition {
  const [name, ...rest] = call.operands;
  if (!name) return {};
  const match = /^(?:npm:)?(?:@([\w.-]+)\/)?(\w[\w.-]*)(?:[@=[].*)?$/.exec(textOf(name) ?? "");
  const program = match?.[2] === "cli" ? match[1] : match?.[2];
  const argv = [program ? known(program) : name, ...rest.slice(textOf(rest[0]) === "--" ? 1 : 0)];
  return { intents: [{ kind: "exec", argv, runner: true }] };
}

/** The command is whatever follows `--`. */
export function readAfterDashes(call: Invocation): Addition {
  const argv = call.operands.slice(call.beforeDashes ?? call.operands.length);
  return { intents: argv.length > 0 ? [{ kind: "exec", argv, runner: true }] : [] };
}
