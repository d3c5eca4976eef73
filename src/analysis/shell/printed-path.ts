import { basename, dirname } from "node:path";
import { known } from "../../model/word.js";
import { zoneOf } from "../../policy/places.js";
import type { ParsedArgv } from "../../programs/intent.js";
import { absolutePath } from "./files.js";
import { locate } from "./identity.js";
import type { Step } from "./step.js";
import { isInherited, textOf } from "./syntax/value.js";

/** A command line all of whose words are known. An option without a value has an empty one. */
interface Arguments {
  readonly options: ReadonlyMap<string, string>;
  readonly operands: readonly string[];
}

type Printer = (args: Arguments, step: Step) => string | undefined;

const hasOnly = ({ options }: Arguments, ...allowed: readonly string[]): boolean =>
  [...options.keys()].every((name) => allowed.includes(name));

const soleOperand = (args: Arguments, ...allowed: readonly string[]): string | undefined =>
  args.operands.length === 1 && hasOnly(args, ...allowed) && !args.operands[0]?.includes("//")
    ? args.operands[0] || undefined
    : undefined;

const PRINTERS: ReadonlyMap<string, Printer> = new Map(
  Object.entries<Printer>({
    basename: (args) => {
      const [path = "", suffix, extra] = args.operands;
      const name = basename(path);
      if (!hasOnly(args) || extra !== undefined || name === "") return undefined;
      return suffix && suffix !== name && name.endsWith(suffix) ? name.slice(0, -suffix.length) : name;
    },
    dirname: (args) => {
      const path = soleOperand(args);
      return path && dirname(path);
    },
    realpath: (args, step) => existingPath(soleOperand(args), step),
    readlink: (args, step) => (args.options.has("-f") ? existingPath(soleOperand(args, "-f"), step) : undefined),
    which: (args, step) => locate(soleOperand(args) ?? "", step),
    mktemp: temporaryPath,
  }),
);

/** The one path that a program prints. Where it could fail and print nothing, that is not known. */
export function printedPath(name: string, parsed: ParsedArgv | undefined, step: Step): string | undefined {
  const print = PRINTERS.get(name);
  if (!print || !parsed) return undefined;
  const words = [...parsed.operands, ...parsed.options.flatMap(({ value }) => value ?? [])];
  if (words.some(({ kind }) => kind !== "known")) return undefined;
  const options = new Map(parsed.options.map(({ names, value }) => [names[0] ?? "", value?.text ?? ""]));
  return print({ options, operands: parsed.operands.map(({ text }) => text) }, step);
}

function existingPath(text: string | undefined, { cwd, trace: { disk } }: Step): string | undefined {
  const path = text && absolutePath(known(text), cwd);
  return path && ["file", "directory"].includes(disk.kindOf(path)) ? disk.realPath(path) : undefined;
}

/** A stand-in for the fresh name: the template itself, numbered so that two calls differ. */
function temporaryPath(args: Arguments, step: Step): string | undefined {
  const { options, operands } = args;
  const { disk, context } = step.trace;
  const [template = "tmp.XXXXXXXXXX", extra] = operands;
  const isPlaced = operands.length === 0 || ["-p", "--tmpdir", "-t"].some((name) => options.has(name));
  const directory = isPlaced ? options.get("-p") || options.get("--tmpdir") || defaultTemp(step) : "";
  const suffix = options.get("--suffix") ?? "";
  const isValid =
    hasOnly(
      args,
      "-d",
      "-u",
      "-q",
      "-t",
      "-p",
      "--tmpdir",
      ...(context.site.platform === "darwin" ? [] : ["--suffix"]),
    ) &&
    /XXX[^/X]*$/.test(template) &&
    !`${isPlaced ? template : ""}${suffix}`.includes("/");
  if (!isValid || extra !== undefined || directory === undefined) return undefined;

  const name = template.replace(/X(?=[^/X]*$)/, `X${step.trace.temporaries++ || ""}`) + suffix;
  const path = isPlaced ? `${directory.replace(/\/$/, "")}/${name}` : name;
  const parent = absolutePath(known(dirname(path)), step.cwd);
  if (parent === undefined || disk.kindOf(parent) !== "directory") return undefined;
  return ["temp", "workspace"].includes(zoneOf(context.site, disk.realPath(parent))) ? path : undefined;
}

function defaultTemp(step: Step): string | undefined {
  const [value] = step.lookup("TMPDIR");
  const isUnset = !value || (isInherited(value) && !step.state.variables.has("TMPDIR"));
  return isUnset ? "/tmp" : textOf(value) || undefined;
}
