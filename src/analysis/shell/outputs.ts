import { basename, dirname, resolve } from "node:path";
import { known, type Word } from "../../model/word.js";
import type { Output, Reading } from "../../programs/intent.js";
import { isInherited, literal, pathsIn, textOf, type Value } from "../../shell/value.js";
import { absolutePath, noteContent } from "./files.js";
import { UNSEEN } from "./frame.js";
import { locate } from "./identity.js";
import type { Step } from "./step.js";

/** Of the commands that print a bare token, those whose token is a number. */
export const COUNTS =
  /^(?:wc|e?grep|rg|seq|nproc|pgrep|pidof|stat|date(?: -u)? \+(?:%\d?[sNYmdHMSj])+$|git rev-list .*--count)(?: |$)/;

/** What a program prints, as far as that is known or bounded. */
export function outputOf(name: string, args: readonly Word[], { output, intents }: Reading, step: Step): Value {
  const { input } = step.frame;
  const texts = args.every((word) => word.kind === "known") ? args.map((word) => word.text) : undefined;
  if (name === "cat" && (args.length === 0 || texts?.join() === "-")) return input.taken ? UNSEEN : input.value;
  const exact = texts && exactLine(name, texts, step);
  if (exact !== undefined) return literal(`${exact}\n`);
  if (output?.kind === "subset")
    return intents.length === 0 && pathsIn(input.value) && input.taken !== "bytes" ? input.value : UNSEEN;
  if (output?.kind === "token")
    return [
      { kind: "token", text: "(output)", hasLetters: !COUNTS.test([name, ...args.map(({ text }) => text)].join(" ")) },
    ];
  return output ? boundedOutput(output, step) : UNSEEN;
}

export function boundedOutput(output: Output, step: Step): Value {
  if (output.kind !== "paths") return UNSEEN;
  const roots = output.roots.flatMap((root) => (root.kind === "paths" ? [undefined] : [absolutePath(root, step.cwd)]));
  if (!roots.every((root) => root !== undefined)) return UNSEEN;
  const isAbsolute = output.roots.every((root) => root.text.startsWith("/"));
  const tidy = (root: string): string =>
    root.split("/").includes("..") ? step.trace.disk.realPath(root) : resolve(root);
  return [
    {
      kind: "paths",
      text: "(paths)",
      roots: roots.map(tidy),
      filter: output.filter,
      base: isAbsolute ? undefined : step.cwd,
    },
  ];
}

function exactLine(name: string, args: readonly string[], step: Step): string | undefined {
  if (name === "mktemp") return temporaryPath(args, step);
  if (name === "which") return args.length === 1 ? locate(args[0] ?? "", step) : undefined;
  const [path, suffix, extra] =
    name === "readlink" && args[0] === "-f" ? args.slice(1) : name === "readlink" ? [] : args;
  if (!path || extra !== undefined || path.startsWith("-") || suffix?.startsWith("-") || path.includes("//"))
    return undefined;
  if (name === "basename") return basename(path) === suffix || /^\/+$/.test(path) ? undefined : basename(path, suffix);
  if (suffix !== undefined) return undefined;
  if (name === "dirname") return dirname(path);
  const full = name === "realpath" || name === "readlink" ? absolutePath(known(path), step.cwd) : undefined;
  const exists = full !== undefined && ["file", "directory"].includes(step.trace.disk.kindOf(full));
  return exists ? step.trace.disk.realPath(full) : undefined;
}

/** A stand-in for the fresh name. Where `mktemp` could fail and print nothing, there is none. */
function temporaryPath(args: readonly string[], step: Step): string | undefined {
  const [inherited] = step.lookup("TMPDIR");
  const isUnset = !inherited || (isInherited(inherited) && !step.state.variables.has("TMPDIR"));
  const temp = isUnset ? "/tmp" : textOf(inherited);
  let directory: string | undefined | null = null;
  let template: string | undefined;
  let suffix = "";
  for (let at = 0; at < args.length; at++) {
    const arg = args[at] ?? "";
    if (/^-[dqu]*t[dqu]*$|^--tmpdir$/.test(arg)) directory = temp;
    else if (/^-[dqu]*p$/.test(arg)) directory = args[++at];
    else if (arg.startsWith("--tmpdir=")) directory = arg.slice("--tmpdir=".length);
    else if (/^--suffix=[^/]*$/.test(arg) && step.trace.context.site.platform !== "darwin")
      suffix = arg.slice("--suffix=".length);
    else if (!arg.startsWith("-") && template === undefined) template = arg;
    else if (!/^-[dqu]+$|^--(?:directory|quiet|dry-run)$/.test(arg)) return undefined;
  }
  if (template === undefined && directory === null) directory = temp;
  if (directory === undefined || directory === "" || (directory !== null && template?.includes("/"))) return undefined;
  const name = template ?? "tmp.XXXXXXXXXX";
  if (!/XXX[^/X]*$/.test(name)) return undefined;
  const fresh = name.replace(/X(?=[^/X]*$)/, () => `X${step.trace.temporaries++ || ""}`) + suffix;
  const path = directory === null ? fresh : `${directory.replace(/\/$/, "")}/${fresh}`;
  const parent = absolutePath(known(dirname(path)), step.cwd);
  const { tempDirs, workspaces } = step.trace.context.site;
  const real = parent && step.trace.disk.kindOf(parent) === "directory" ? `${step.trace.disk.realPath(parent)}/` : "";
  return [...tempDirs, ...workspaces].some((place) => real.startsWith(`${place}/`)) ? path : undefined;
}

/** Notes what a program does with its standard input that a later command could notice. */
export function noteStreams([name, ...args]: readonly Word[], { intents }: Reading, step: Step): void {
  const { input } = step.frame;
  if (name?.text === "tee" && input.value !== UNSEEN) {
    const appends = args.some(({ text }) => text === "-a" || text === "--append");
    for (const intent of intents) {
      const path = intent.kind === "write" && absolutePath(intent.path, step.cwd);
      if (path) noteContent(path, input.value, appends, step.trace);
    }
  }
  const stopsEarly = /(?:^|\/)(?:head|dd|od|xxd|hexdump|sed|grep|cmp)$/.test(name?.text ?? "");
  if (stopsEarly && !intents.some(({ kind }) => kind === "read" || kind === "search")) input.taken = "bytes";
  else if (input.from !== "outside") input.taken ??= "all";
}
