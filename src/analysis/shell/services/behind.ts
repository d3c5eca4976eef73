// Destructive commands that another one carries: in a package script, a container, or on another host.
import { basename, dirname, normalize } from "node:path";
import { listAt } from "../../../model/data.js";
import type { Destruction, Mark } from "../../../model/effect.js";
import { known, type Word } from "../../../model/word.js";
import { parseArgv } from "../../../programs/argv.js";
import { findSpec } from "../../../programs/catalog.js";
import { destructionsIn, operandMark, possibly } from "../../../programs/destruction.js";
import { inherited } from "../../../programs/grammar.js";
import type { Intent } from "../../../programs/intent.js";
import { hasOption, type Invocation, valuesOf } from "../../../programs/invocation.js";
import { readCommand } from "../../../programs/read.js";
import { unknownWord } from "../../../programs/words.js";
import {
  forEachChild,
  parseScript,
  partsOf,
  type SimpleCommand,
  type SyntaxNode,
  type WordNode,
} from "../syntax/syntax.js";
import { mountsOutside } from "./docker.js";
import { lossesInText } from "./machines.js";
import { type Surroundings, type Text, UNKNOWN } from "./surroundings.js";

const MAX_DEPTH = 24;
const UNSEEN_COMMAND = "runs a destructive command";
const SCRIPT_RUNNERS = /^(?:npm|pnpm|yarn|bun|composer)$/;
const TASK_RUNNERS = /^(?:npm|pnpm|yarn|bun|composer|make|just|task|rake|rails|mix|mise|deno|turbo|nx|poe|invoke)$/;
/** Rails' and Ecto's own tasks, and what projects call their scripts for the same job. */
const WIPING_TASK =
  /(?:^|[:_.-])(?:(?:db|database|schema|ecto|prisma|migrate|migrations?)[:_.-](?:reset|drop|wipe|fresh|nuke|purge|flush|truncate|rollback)|(?:reset|drop|wipe|nuke|flush)[:_-]?(?:db|database))(?:$|[:_.-])|^db:(?:schema:load|structure:load|seed:replant|setup|migrate:(?:down|redo))(?:$|:)/;
const DATABASE_CLIENTS = ["sql-client", "database-shell", "redis"];

/** Where a command runs. */
interface Place {
  /** Its package scripts are the best guess at those in a container, or on another host. */
  readonly project: Surroundings;
  /** Absent on another host, or in a container. */
  readonly here?: Surroundings;
  /** No undo point covers its files. */
  readonly isOtherHost?: boolean;
  readonly input: Text;
  readonly depth: number;
  /** The package scripts that have been followed. */
  readonly seen: Set<string>;
}

const withMarks = (losses: readonly Destruction[], place: (mark: Mark) => Mark): Destruction[] =>
  losses.map((loss) => ({ ...loss, marks: loss.marks.map(place) }));

/** What the commands behind this one destroy. The marks are of its own words. */
export const lossesBehind = (call: Invocation, here: Surroundings): Destruction[] =>
  carried(call, { project: here, here, input: here.input, depth: 0, seen: new Set() });

/** Whether a command can carry another that analysis does not follow by itself. */
export const mayCarry = (program: string): boolean =>
  TASK_RUNNERS.test(program) ||
  /^(?:ssh|docker|podman|nerdctl|kubectl|oc|python\w*|php|node|dotnet|heroku|sail|ddev|lando)$/.test(program);

function carried(call: Invocation, place: Place): Destruction[] {
  const program = basename(call.argv[0]?.text ?? "");
  const { operands, subcommand } = call;
  const away = (): Place => ({ ...place, here: undefined, isOtherHost: false });
  const reader = inherited(call.path, "reader");
  if (reader === "ssh") return behindLogin(call, { ...away(), isOtherHost: true });
  if (reader === "container") return inTail(call, entrypointOf(call).concat(operands.slice(1)), away());
  if (/^(?:kubectl|oc)$/.test(program) && /^(?:exec|run|debug)$/.test(subcommand[0] ?? ""))
    return inTail(call, operands.slice(call.beforeDashes ?? 1), away());
  if (/^(?:heroku|sail|ddev|lando)$/.test(program)) {
    const start = call.argv.findIndex(({ text }, index) => index > 0 && !/^(?:run|exec|--)$/.test(text));
    return start < 0 ? [] : inTail(call, call.argv.slice(start), away());
  }
  // An interpreter's script may be a framework's own program, as `manage.py` and `artisan` are.
  if (reader === "interpreter")
    return operands[0] && !hasOption(call, "--module") ? inTail(call, operands, place, "known") : [];
  if (program === "dotnet") {
    const word = call.argv.findIndex(
      ({ text }, index) =>
        /^(?:drop|0)$/.test(text) && call.argv.slice(0, index).some((each) => each.text === "database"),
    );
    return word < 0
      ? []
      : [{ loses: "deletes the data in the database", marks: [{ word, text: call.argv[word]?.text ?? "" }] }];
  }
  return TASK_RUNNERS.test(program) ? inTasks(call, program, place) : [];
}

const entrypointOf = (call: Invocation): Word[] => valuesOf(call, "--entrypoint").slice(-1);

/** `argv` is made of the command's own words. */
function inTail(call: Invocation, argv: readonly Word[], place: Place, only?: "known"): Destruction[] {
  if (argv.length === 0 || (only && !findSpec(basename(argv[0]?.text ?? ""), []))) return [];
  const positions = argv.map((word) => call.argv.indexOf(word));
  const losses = withMarks(inCommand(argv, place), ({ word, text }) => ({ word: positions[word] ?? -1, text }));
  return losses.map((loss) => (loss.marks.some(({ word }) => word < 0) ? { ...loss, marks: [] } : loss));
}

/** ssh joins its words with spaces, and gives them to a shell. With none, that shell reads the input. */
function behindLogin(call: Invocation, place: Place): Destruction[] {
  const words = call.operands.slice(1);
  if (words.length === 0) return withoutMarks(inText(place.input, { ...place, input: undefined }));
  return inWords(words, place, (index) => call.positions[index + 1] ?? 0);
}

const withoutMarks = (losses: readonly Destruction[]): Destruction[] => losses.map((loss) => ({ ...loss, marks: [] }));

/** A script that is spelt by words of the command. What is not known of a word stands as its source. */
function inWords(words: readonly Word[], place: Place, positionOf: (index: number) => number): Destruction[] {
  const source = words
    .map((word) => (word.kind === "known" ? word.text : word.text.replace(/^"(.*)"$/s, "$1")))
    .join(" ");
  return inText(source, place).map((loss) => {
    const marks = loss.marks.flatMap(({ text }) =>
      words.flatMap((word, index) =>
        word.text.toLowerCase().includes(text.toLowerCase()) ? [{ word: positionOf(index), text }] : [],
      ),
    );
    return { ...loss, marks };
  });
}

function inTasks(call: Invocation, program: string, place: Place): Destruction[] {
  const isListed = SCRIPT_RUNNERS.test(program);
  const isBuiltIn =
    isListed &&
    call.subcommand.length > 0 &&
    !/^(?:run|run-script|test|start|stop|restart|workspace)$/.test(call.subcommand[0] ?? "");
  if (isBuiltIn) return [];
  const byName = call.operands.flatMap(({ text }, index): Destruction[] =>
    WIPING_TASK.test(text)
      ? [{ loses: `runs ${text}, which deletes data in the database`, marks: [operandMark(call, index)] }]
      : [],
  );
  const inScript = isListed ? inPackageScript(call, program, place) : [];
  // Where no script has the name, all but npm start the program of that name.
  const inProgram =
    isListed && program !== "npm" ? inTail(call, call.argv.slice(call.positions[0] ?? Infinity), place, "known") : [];
  return [inScript, inProgram].find((losses) => losses.length > 0) ?? byName;
}

function inPackageScript(call: Invocation, program: string, place: Place): Destruction[] {
  const isNamed = /^(?:test|start|stop|restart)$/.test(call.subcommand[0] ?? "");
  const name = isNamed ? call.subcommand[0] : call.operands[0]?.text;
  const start = packageOf(call, place.project);
  if (name === undefined || start === undefined || place.seen.has(name)) return [];
  place.seen.add(name);
  const manifest = manifestAround(start, program === "composer" ? "composer.json" : "package.json", place.project);
  const extra = call.operands.slice(isNamed ? 0 : 1);
  const scripts = [`pre${name}`, name, `post${name}`].flatMap((key) => {
    const given = key === name ? extra.map(({ text }) => text.replace(/[^\w:=./-]/g, "_")) : [];
    // Composer takes a list, and marks its own commands with `@`.
    return listAt(manifest, "scripts", key).map((script) => [String(script).replace(/^@/, ""), ...given].join(" "));
  });
  const word = isNamed ? call.stem - 1 : (call.positions[0] ?? 0);
  return scripts
    .flatMap((script) => inText(script, { ...place, input: undefined }))
    .filter(({ unsure }) => !unsure)
    .map(({ loses, marks }) => {
      const given = extra.filter(({ text }) => marks.some((mark) => text.includes(mark.text)));
      const all = [word, ...given.map((each) => call.argv.indexOf(each))];
      return {
        loses: `runs the script ${name}, which ${loses}`,
        marks: all.map((at) => ({ word: at, text: call.argv[at]?.text ?? "" })),
      };
    });
}

/** The directory of the package that an option selects, by its path or by the usual places for its name. */
function packageOf(call: Invocation, project: Surroundings): string | undefined {
  const given = valuesOf(call, "--prefix", "--workspace", "--filter").at(-1)?.text;
  const paths = given === undefined ? [] : [given, `packages/${basename(given)}`, `apps/${basename(given)}`];
  const directories = paths.map((path) => project.pathOf(known(path)));
  return directories.find((path) => path && project.content(`${path}/package.json`)) ?? project.cwd;
}

function manifestAround(start: string, name: string, here: Surroundings): unknown {
  for (let directory = start; directory !== "/"; directory = dirname(directory)) {
    const text = here.content(`${directory}/${name}`);
    if (text === undefined) continue;
    try {
      return text === UNKNOWN ? undefined : JSON.parse(text.replace(/^\uFEFF/, ""));
    } catch {
      return undefined;
    }
  }
  return undefined;
}

function isLiteral(node: SyntaxNode): boolean {
  let literal = /^(?:Word|Literal|SingleQuoted|DoubleQuoted|AnsiCQuoted)$/.test(node.type);
  forEachChild(node, (child) => {
    literal &&= isLiteral(child);
  });
  return literal;
}

const wordOf = (node: WordNode): Word => (partsOf(node).every(isLiteral) ? known(node.value) : unknownWord(node.value));

function inputOf({ redirects }: SimpleCommand, otherwise: Text): Text {
  const redirect = redirects.findLast(({ operator }) => operator.startsWith("<"));
  if (!redirect) return otherwise;
  if (redirect.type === "HereDoc") return redirect.body.text;
  return redirect.type === "HereString" ? redirect.target?.value : UNKNOWN;
}

/** Every simple command of a script, wherever it stands. */
function inText(source: Text, place: Place): Destruction[] {
  if (source === undefined) return [];
  if (source === UNKNOWN) return [possibly(UNSEEN_COMMAND)];
  const { script, doubts } = parseScript(source);
  const found = doubts.length > 0 ? [possibly(UNSEEN_COMMAND)] : [];
  const visit = (node: SyntaxNode, input: Text): void => {
    if (node.type === "Command" && node.name) {
      const argv = [node.name, ...node.args].map((arg) => (arg.type === "Word" ? wordOf(arg) : unknownWord(arg.text)));
      found.push(...inCommand(argv, { ...place, input: inputOf(node, input) }));
    }
    const piped: readonly SyntaxNode[] = node.type === "Pipeline" ? node.commands.slice(1) : [];
    forEachChild(node, (child) => visit(child, piped.includes(child) ? UNKNOWN : input));
  };
  visit(script, place.input);
  return found;
}

/** What a shell's own word does with the rest. `eval "$(tool init)"` is how shells are set up. */
function inBuiltin(name: string, argv: readonly Word[], place: Place): Destruction[] | undefined {
  if (/^(?:exec|command|builtin)$/.test(name) && argv[1]?.text.startsWith("-")) return [];
  if (/^(?:exec|command|builtin)$/.test(name)) return inIntent({ kind: "exec", argv: argv.slice(1) }, argv, place);
  if (name !== "eval") return undefined;
  return /^\$\(\S+ (?:activate|init|shellenv|env|hook)\b[\w -]*\)$/.test(argv[1]?.text ?? "")
    ? []
    : inWords(argv.slice(1), place, (index) => index + 1);
}

function inCommand(words: readonly Word[], outer: Place): Destruction[] {
  const [first, ...rest] = words;
  if (!first) return [];
  const place = { ...outer, depth: outer.depth + 1 };
  if (place.depth > MAX_DEPTH || (first.kind !== "known" && !/\/[\w.-]+$/.test(first.text)))
    return [possibly(UNSEEN_COMMAND)];
  const name = basename(first.text);
  const argv = [known(name), ...rest];
  const builtin = inBuiltin(name, argv, place);
  if (builtin) return builtin;
  const { intents } = readCommand(argv, []);
  const spec = findSpec(name, []);
  const call = spec && parseArgv(spec, argv);
  const reader = call && inherited(call.path, "reader");
  const readsStatements =
    DATABASE_CLIENTS.includes(reader ?? "") &&
    call &&
    !hasOption(call, "--command", "--execute", "--eval") &&
    call.subcommand.length === 0;
  const isFromFile = readsStatements && hasOption(call, "--file");
  return [
    ...destructionsIn(intents),
    ...intents.flatMap((intent) => inIntent(intent, argv, place)),
    ...(call ? carried(call, place) : []),
    ...(call && reader === "container" ? mountsOutside(call, place.here) : []),
    ...(readsStatements ? lossesInText(isFromFile ? UNKNOWN : place.input) : []),
  ];
}

const isInTemp = ({ text }: Word): boolean => /^\/tmp\/[^./]/.test(normalize(text));

function inIntent(intent: Intent, argv: readonly Word[], place: Place): Destruction[] {
  if (intent.kind === "exec") {
    const inner = intent.feed ? [...intent.argv, unknownWord("…")] : intent.argv;
    const offset = argv.length - intent.argv.length;
    return withMarks(inCommand(inner, place), ({ word, text }) => ({ word: word + offset, text }));
  }
  if (intent.kind === "script") {
    const { source } = intent;
    if (source === "stdin") return withoutMarks(inText(place.input, { ...place, input: undefined }));
    return "text" in source ? inWords([source.text], place, () => argv.indexOf(source.text)) : [];
  }
  if (intent.kind === "delete" && intent.recursive && place.isOtherHost && !isInTemp(intent.path)) {
    const marks = [0, argv.indexOf(intent.path)].filter((word) => word >= 0);
    return [
      {
        loses: `deletes ${intent.path.text} on that host`,
        marks: marks.map((word) => ({ word, text: argv[word]?.text ?? "" })),
      },
    ];
  }
  return [];
}
