import { known } from "../model/word.js";
import { findSpec } from "./catalog.js";
import { asSpec, optionTable } from "./grammar.js";
import type { Intent } from "./intent.js";
import { intentsOfRole } from "./roles.js";
import type { Behaviour, CommandSpec, Deed, ReaderName, Role } from "./spec.js";

type Kind = Intent["kind"];

export interface ProgramDescription {
  readonly summary: string;
  /** What its listed subcommands, options and operands can ask for. Anything unlisted adds `run` or a service change. */
  readonly intents: readonly Kind[];
}

const KINDS_OF_READER: Readonly<Partial<Record<ReaderName, readonly Kind[]>>> = {
  awk: ["read"],
  chmod: ["own"],
  compressor: ["read", "write", "delete"],
  copy: ["transfer"],
  curl: ["fetch", "send", "write"],
  dd: ["read", "write"],
  device: ["write"],
  env: ["exec", "secret"],
  fd: ["list", "exec"],
  find: ["list", "exec", "delete"],
  link: ["transfer"],
  lookup: ["fetch"],
  move: ["transfer"],
  "package-runner": ["exec"],
  printenv: ["secret"],
  "remote-copy": ["transfer", "fetch", "send", "service-change"],
  sed: ["read", "write"],
  shell: ["script"],
  socket: ["fetch", "send"],
  "sql-client": ["service-read"],
  sqlite: ["read", "write", "run"],
  sudo: ["exec"],
  tar: ["read", "write"],
  test: ["list"],
  wget: ["fetch", "send", "write"],
  xargs: ["exec"],
  yq: ["read", "write"],
  unzip: ["write"],
  zip: ["read", "write"],
};

function kindsOfDeed(deed: Deed): Kind[] {
  if (deed === "nothing") return [];
  return [deed === "environment" ? "secret" : deed === "commits" ? "write" : deed];
}

function kindsOfRole(role: Role): Kind[] {
  if (role === "command") return ["exec"];
  if (role === "command-line") return ["script"];
  return intentsOfRole({ role, word: known("@") }, { does: [], operands: {}, filter: {} }).map(({ kind }) => kind);
}

function kindsOfBehaviour({ does = [], operands = {}, writes }: Behaviour): Kind[] {
  const roles =
    typeof operands === "string" ? [operands] : [operands.first ?? [], operands.each ?? [], operands.last ?? []].flat();
  return [
    ...[does].flat().flatMap(kindsOfDeed),
    ...roles.flatMap(kindsOfRole),
    ...(writes ? (["write"] as const) : []),
  ];
}

const kindsOfCommand = (spec: CommandSpec): Kind[] => [
  ...[spec, ...Object.values(spec.when ?? {})].flatMap(kindsOfBehaviour),
  ...((spec.reader && KINDS_OF_READER[spec.reader]) ?? []),
  ...[...optionTable(spec).values()].flatMap(({ roles, deed = "nothing" }) => [
    ...roles.flatMap(kindsOfRole),
    ...kindsOfDeed(deed),
  ]),
  ...Object.values(spec.commands ?? {}).flatMap((entry) => kindsOfCommand(asSpec(entry))),
];

/** What a program is for and what it can do, for tool discovery. `undefined` for one that has no spec. */
export function describeProgram(name: string, extraSpecs: readonly unknown[]): ProgramDescription | undefined {
  const spec = findSpec(name, extraSpecs);
  return spec && { summary: spec.summary ?? name, intents: [...new Set(kindsOfCommand(spec))] };
}
