// What a command changes beyond its words: the remote, the cluster, the database, and the commands behind it.
import type { Command, Destruction, Target } from "../../../model/effect.js";
import type { Word } from "../../../model/word.js";
import { parseArgv } from "../../../programs/argv.js";
import { findBuiltIn } from "../../../programs/catalog.js";
import { destructionsIn, withDestructions } from "../../../programs/destruction.js";
import type { Intent, Reading } from "../../../programs/intent.js";
import { readCommand } from "../../../programs/read.js";
import type { Step } from "../step.js";
import { lossesBehind, mayCarry } from "./behind.js";
import { resolveDocker } from "./docker.js";
import { resolveForge } from "./forge.js";
import { resolveKubernetes } from "./kubernetes.js";
import { resolveDatabase, resolveKill, resolveLogin, resolvePackages } from "./machines.js";
import { resolvePush } from "./push.js";
import { type Change, type Resolved, type Resolver, Surroundings } from "./surroundings.js";

/** The first word of a target, the programs that it is for, and how the rest is found. */
const FAMILIES: readonly (readonly [family: string, programs: RegExp, Resolver])[] = [
  ["push", /^git$/, resolvePush],
  ["github", /^gh$/, resolveForge],
  ["gitlab", /^glab$/, resolveForge],
  ["docker", /^(?:docker|podman|nerdctl)$/, resolveDocker],
  ["kubernetes", /^(?:kubectl|oc|helm|flux)$/, resolveKubernetes],
  ["ssh", /^(?:ssh|scp|rsync)$/, resolveLogin],
  ["database", /^(?:psql|mysql|redis-cli|mongosh|sqlcmd|cqlsh|clickhouse-client|snowsql|pgcli)$/, resolveDatabase],
  ["packages", /^(?:apt|apt-get|aptitude|dnf|yum|zypper|apk|snap|port|pacman|brew)$/, resolvePackages],
  ["process", /^kill$/, resolveKill],
];

const isChange = (intent: Intent): intent is Extract<Intent, { kind: "service-change" }> =>
  intent.kind === "service-change";

function targetOf(family: string, { name, how }: Change, destroys: readonly Destruction[], step: Step): Target {
  // A rule for these words would also cover whatever else they are later given to read.
  const isUnnamed = destroys.some(
    ({ unsure, marks }) => unsure || (marks.length === 0 && step.frame.input.from !== "outside"),
  );
  if (!name || isUnnamed) return { name: [family], form: "unresolved" };
  return destroys.length > 0
    ? { name: [family, ...name], form: "destructive", ...(how && { how }) }
    : { name: [family, ...name] };
}

function withMeaning(command: Command, { spellings = [], implied = [] }: Resolved): Command {
  const { meaning } = command;
  if (!meaning || spellings.length + implied.length === 0) return command;
  const options = [...meaning.options, ...implied.map((names) => ({ names }))];
  return { ...command, meaning: { ...meaning, options, spellings } };
}

/** `sudo apt-get install jq` is one change, though it is two commands. */
function resolveSudo(reading: Reading, step: Step): Reading {
  const exec = reading.intents.find((intent) => intent.kind === "exec");
  const isPlain =
    reading.parsed?.options.every(({ names }) => names.includes("-n")) &&
    exec?.env?.every(({ name }) => name === "DEBIAN_FRONTEND") !== false;
  if (!exec || !isPlain || step.frame.altered !== undefined || !/^[\w-]+$/.test(exec.argv[0]?.text ?? ""))
    return reading;
  const inner = resolveFamily(exec.argv, readCommand(exec.argv, []), step, true);
  if (!inner.command.target) return reading;
  const changes = inner.intents.filter(isChange).map((intent) => ({ ...intent, destroys: undefined }));
  const intents = reading.intents.flatMap((intent): Intent[] => (isChange(intent) ? changes : [intent]));
  return { ...reading, command: { ...reading.command, target: inner.command.target }, intents };
}

function resolveFamily(argv: readonly Word[], reading: Reading, step: Step, asRoot: boolean): Reading {
  const program = reading.command.meaning?.operands[0] ?? "";
  const entry = reading.intents.some(isChange) ? FAMILIES.find(([, programs]) => programs.test(program)) : undefined;
  const spec = entry || mayCarry(program) ? findBuiltIn(argv[0]?.text ?? "") : undefined;
  if (!spec) return reading;
  const call = parseArgv(spec, argv);
  const here = new Surroundings(step, reading.intents);
  const resolved = entry?.[2](call, here);
  const intents = withDestructions(reading.intents, [...(resolved?.destroys ?? []), ...lossesBehind(call, here)]);
  if (!entry || !resolved) return intents === reading.intents ? reading : { ...reading, intents };

  const { altered } = step.frame;
  const changes = (resolved.changes.length > 0 ? resolved.changes : [{}]).map(({ name, how, says }) => {
    const isOwn = altered === undefined || altered === "sudo";
    const named = isOwn ? name && (asRoot ? ["as-root", ...name] : name) : undefined;
    return { target: targetOf(entry[0], { name: named, how }, destructionsIn(intents), step), says };
  });
  return {
    ...reading,
    command: { ...withMeaning(reading.command, resolved), target: changes[0]?.target },
    intents: intents.flatMap((intent): Intent[] =>
      isChange(intent) ? changes.map((change) => ({ ...intent, ...change })) : [intent],
    ),
  };
}

/** Gives each service change its target, and adds what is destructive about the commands behind this one. */
export function resolveServices(argv: readonly Word[], reading: Reading, step: Step): Reading {
  if (reading.command.words[0] === "sudo") return resolveSudo(reading, step);
  return resolveFamily(argv, reading, step, step.frame.altered === "sudo");
}
