import { known } from "../../model/word.js";
import type { Settled } from "../behaviour.js";
import type { Intent } from "../intent.js";
import { hasOption, type Invocation, valuesOf } from "../invocation.js";
import { dropStart, splits, startOf, textOf } from "../words.js";
import type { Finding } from "./finding.js";

export function readDd(call: Invocation): Finding {
  const intents = call.operands.flatMap((word): Intent[] => {
    const start = startOf(word);
    if (start.startsWith("if=")) return [{ kind: "read", path: dropStart(word, 3) }];
    return start.startsWith("of=") ? [{ kind: "write", path: dropStart(word, 3) }] : [];
  });
  const stray = call.operands.find((word) => !/^[a-z]+=/.test(startOf(word)));
  return { intents, doubt: stray && `has an argument that is not understood (${stray.text})` };
}

/** A mode such as `-x` looks like an option, and then every operand is a file. */
export function readChmod(call: Invocation): Finding {
  const each = hasOption(call, "-R") ? "own-tree" : "own";
  const hasMode = hasOption(call, "--reference", "-x");
  return { behaviour: { operands: { first: hasMode ? [] : ["text"], each } } };
}

/** BSD's `e` and macOS's `-E` show each process's environment. With `x` in it, Linux reads `-axe` as BSD options. */
export function readPs(call: Invocation): Finding {
  const words = call.argv.slice(1);
  const showsEnvironment = words.some(({ text }, index) => {
    const isValue = /^(?:-[A-Za-z]*[oOpuUCgGt]|--(?:sort|format|pid|ppid|user))$/.test(words[index - 1]?.text ?? "");
    if (/\benv(?:iron)?\b/.test(text) || /^-[A-Za-z]*E/.test(text) || /^-(?=[a-z]*x)[a-z]*e/.test(text)) return true;
    return /^[A-Za-np-z]*e/.test(text) && !(isValue && !/^[auxwef]+$/.test(text));
  });
  const mayShow = words.some(
    (word, index) =>
      word.kind === "unknown" && !word.token && (splits(word) || !/^-\w*p$/.test(words[index - 1]?.text ?? "")),
  );
  return showsEnvironment || mayShow
    ? { behaviour: { does: ["secret"], why: "may print the environments of processes" } }
    : {};
}

export function readPrintenv(call: Invocation): Finding {
  const variables = call.operands.flatMap((word) => textOf(word) ?? []);
  if (variables.length === 0 || variables.length < call.operands.length)
    return { behaviour: { does: ["environment"] } };
  return {
    intents: [{ kind: "secret", source: "environment", why: `printenv prints ${variables.join(", ")}`, variables }],
  };
}

export function readTest(call: Invocation): Finding {
  const paths = call.argv.filter((_, index) => /^-[bcdefghkprsuwxGLNOS]$/.test(textOf(call.argv[index - 1]) ?? ""));
  return { intents: paths.map((path) => ({ kind: "list", path })) };
}

const HARMLESS_FIELD =
  /\{\{-? ?(?:json )?\.(?:State|NetworkSettings|Id|Name|Created|Size|RepoTags|Architecture|RestartCount|Mounts)\b[\w.]* ?-?\}\}/g;

/** `docker inspect` shows no credentials where its template only picks fields such as the state. */
export function readInspect(call: Invocation): Finding {
  const template = textOf(valuesOf(call, "--format").at(-1)) ?? "";
  const isHarmless = template.includes("{{") && !template.replace(HARMLESS_FIELD, "").includes("{{");
  return isHarmless ? { behaviour: { does: ["service-read"], why: undefined } } : {};
}

/** Signal 0 only asks whether a process is there. */
export function readKill(call: Invocation): Finding {
  const onlyAsks = /^-[0l]$/.test(textOf(call.argv[1]) ?? "") && call.options.length === 1;
  return onlyAsks ? { behaviour: { does: ["service-read"], why: undefined } } : {};
}

/** A word that ends in `;` starts another command, and a format can run one. */
export function readTmux(call: Invocation): Finding {
  const hidesCommand = call.argv.some((word) => word.kind !== "known" || /;$|#\(|#\{[^}]*:|#\{[A-Z]/.test(word.text));
  return hidesCommand ? { doubt: "may hold a further command" } : {};
}

/** Disk tools have too many options to list, so the device is told by its look: a path, or macOS's `disk2s1`. */
export function readDevice(call: Invocation, { does }: Settled): Finding {
  if (does.includes("service-read") && call.doubts.length === 0) return {};
  const devices = call.argv.slice(1).flatMap((word) => {
    if (/^r?disk\d\w*$/.test(word.text)) return [known(`/dev/${word.text}`)];
    return startOf(word).includes("/") || /^(?:[shv]d[a-z]|nvme\d)/.test(word.text) ? [word] : [];
  });
  return { intents: devices.map((path) => ({ kind: "write", path })) };
}

/** A format of digits and plain punctuation makes one bare token, fit for a file name. */
export function readDate(call: Invocation): Finding {
  const [format] = valuesOf(call, "+WORD");
  const isToken = /^(?:\w|%\d?[YmdHMSsNFTjy])(?:[\w:-]|\.(?!\.)|%\d?[YmdHMSsNFTjy])*$/.test(textOf(format) ?? "");
  return isToken && !hasOption(call, "-f") ? { output: { kind: "token" } } : {};
}
