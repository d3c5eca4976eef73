import { basename } from "node:path";
import { shellQuote } from "../../model/text.js";
import { known, type Word } from "../../model/word.js";
import { builtFile } from "../../platform/install.js";
import { isWithin } from "../../platform/paths.js";
import type { Intent } from "../../programs/intent.js";
import { absolutePath } from "./files.js";
import type { Identity } from "./identity.js";
import type { Step } from "./step.js";
import type { SimpleCommand } from "./syntax/syntax.js";
import type { Value } from "./syntax/value.js";

const GATE = /^sallyport(?:@[^/]*|\.[cm]?js)?$/i;
const INSTALLED = /(?:^|\/)sallyport\/dist\//i;
/** Programs that start the script or package that follows their own options and subcommands. */
const LAUNCHER = /^(?:node(?:js)?|bunx?|deno|tsx|np[mx]|pnp[mx]|yarn)$/;
const LAUNCHES = /^(?:exec|x|dlx|run|-.*)$/;
/** Commands that only show something, each with the options that would make it change something. */
const SHOWS =
  /^(?:check|log|doctor|stats|replay|suggest|grants|tools|servers (?:list|--json)?|home (?:show)?|help|policy (?:test|lint|schema))$/;
const CHANGES = /^--(?:apply|write|fix|accept|yes|save|prune|out(?:put)?)(?:=|$)|^-[yo]$/;

const forbidden = (why: string): Intent[] => [{ kind: "forbidden", why }];

/** The intents of a command that reaches the gate's own command line, by whatever route. */
export function gateIntents(argv: readonly Word[], identity: Identity, step: Step): readonly Intent[] | undefined {
  const at = LAUNCHER.test(identity.name) ? launchedAt(argv) : 0;
  if (at === 0 && identity.path === undefined && !GATE.test(identity.name)) return undefined;
  const word = argv[at];
  const named = at === 0 ? identity.path : word && absolutePath(word, step.cwd);
  const paths = [word?.text.replace(/^npm:/, "") ?? "", ...(named ? [named, step.trace.disk.realPath(named)] : [])];
  if (!paths.some((path) => GATE.test(basename(path)))) {
    const isInternal = paths.some((path) => INSTALLED.test(path) || isWithin(path, builtFile(".")));
    return isInternal ? forbidden("starts a part of the gate itself") : undefined;
  }
  const own = commandIntents(argv.slice(at + 1).filter((arg, index) => index > 0 || arg.text !== "--"));
  return at === 0 ? own : [{ kind: "run", why: "starts a package" }, ...own];
}

function launchedAt(argv: readonly Word[]): number {
  const takesValue = /^(?:-[prC]|--(?:package|require|import|prefix|cwd|dir|filter|registry))$/;
  return argv.findIndex(
    (word, index) => index > 0 && !LAUNCHES.test(word.text) && !takesValue.test(argv[index - 1]?.text ?? ""),
  );
}

function commandIntents(args: readonly Word[]): readonly Intent[] {
  const end = args.findIndex(({ text }) => text === "--");
  const own = end < 0 ? args : args.slice(0, end);
  const texts = own.map((word) => (word.kind === "known" ? word.text : "?"));
  const [name, next] = texts;
  const isHelp = (text: string | undefined): boolean => /^(?:-h|--help|-[vV]|--version)$/.test(text ?? "");
  if (args.length === 0 || (texts.length <= 2 && end < 0 && isHelp(texts.at(-1)))) return [];
  if (name === "run") return runIntents(args.slice(1));
  const isDryRun = name === "import" && (next === "--dry-run" || (texts[2] === "--dry-run" && !next?.startsWith("-")));
  if (!isDryRun && !SHOWS.test(name ?? "") && !SHOWS.test(`${name} ${next ?? ""}`)) {
    return forbidden(`sallyport ${own[0]?.text ?? args[1]?.text} is for a person to run`);
  }
  if (texts.some((text) => CHANGES.test(text) || (name === "log" && /^(?:blank|prune)$/.test(text))))
    return forbidden(`sallyport ${name} would change the gate`);
  const files = own.flatMap((word, index) => {
    if (word.text.startsWith("--policy=")) return [known(word.text.slice("--policy=".length))];
    return texts[index - 1] === "--policy" || (name === "policy" && index > 1 && !word.text.startsWith("-"))
      ? [word]
      : [];
  });
  const doubts: Intent[] = texts.includes("?")
    ? [{ kind: "unknown", why: "a word given to sallyport could be any option" }]
    : [];
  return [...doubts, ...files.map((path): Intent => ({ kind: "read", path }))];
}

interface RunRequest {
  readonly rules: readonly string[];
  readonly script: string;
}

/** Reads `[--with RULE]... [--] SCRIPT`. Nothing else may be asked of `run` by an agent. */
function readRequest(args: readonly Word[]): RunRequest | undefined {
  if (args.some((word) => word.kind !== "known")) return undefined;
  const texts = args.map((word) => word.text);
  const rules: string[] = [];
  while (/^--with(?:=|$)/.test(texts[0] ?? "")) {
    const option = texts.shift() ?? "";
    rules.push(option === "--with" ? (texts.shift() ?? "") : option.slice("--with=".length));
  }
  if (texts[0] === "--") texts.shift();
  else if (texts.some((text) => text.startsWith("-"))) return undefined;
  return texts.length === 0
    ? undefined
    : { rules, script: texts.length === 1 ? (texts[0] ?? "") : texts.map(shellQuote).join(" ") };
}

function runIntents(args: readonly Word[]): readonly Intent[] {
  const request = readRequest(args);
  if (!request) return forbidden("an agent may give sallyport run nothing but --with and a literal command");
  return [
    { kind: "unknown", why: "sallyport run is understood only as a plain command of the line" },
    { kind: "script", source: { text: known(request.script) }, args: [], dialect: "bash" },
  ];
}

/** Notes a plain `sallyport run -- X`, which the line is then rewritten to do without. */
export function noteRequest(node: SimpleCommand, argv: readonly Value[], step: Step): boolean {
  if (node.name?.text !== "sallyport" && node.name?.text !== "npx") return false;
  const texts = [node.name, ...node.args].map((word) => word.text);
  const at = texts[0] === "npx" ? 1 : 0;
  if (texts[at] !== "sallyport" || texts[at + 1] !== "run" || step.frame.quoted) return false;
  const last = node.args.at(-1);
  // Assignments before it stay where they are, and so hold for X.
  const start = node.name.pos;
  const isInPlace =
    step.trace.source.startsWith(texts[0] ?? "", start) && !node.redirects.some(({ pos }) => pos < (last?.end ?? 0));
  const isLiteral = node.args.every(
    (arg) => arg.type === "Word" && !/[$`]/.test(arg.text.replace(/\\.|'[^']*'|("(?:\\.|[^"\\])*")/gs, "$1")),
  );
  const request =
    isInPlace && isLiteral ? readRequest(argv.slice(at + 2).map((value) => step.wordOf(value))) : undefined;
  if (request && last) step.trace.requests.set(start, { ...request, end: last.end });
  return request !== undefined;
}
