import { BoundedMap, remembered } from "../model/memory.js";
import { builtInNamed } from "./lookup.js";
import { entryFor } from "./names.js";
import type { ProgramSpec } from "./spec.js";

/** A file's name can be no longer. */
const MAX_NAME_LENGTH = 255;
const found = new BoundedMap<string, ProgramSpec | undefined>(2048);

const named = (specs: readonly ProgramSpec[], name: string): ProgramSpec | undefined =>
  specs.find((spec) => entryFor(spec.program, name));

/** A name without its version or variant: `python3.12` is `python`, and `mkfs.ext4` is `mkfs`. */
export const familyName = (name: string): string =>
  /^(?:python|pip|pypy|ruby|perl|php|lua|gcc|g\+\+|clang|clang\+\+)(?=-?\d[\d.]*$)|^(?:mkfs|fsck|newfs)(?=[._])/.exec(
    name,
  )?.[0] ?? name;

const lookUp = (name: string): ProgramSpec | undefined => builtInNamed(familyName(name));

export function findBuiltIn(name: string): ProgramSpec | undefined {
  if (name.length > MAX_NAME_LENGTH) return undefined;

  return remembered(found, name, lookUp);
}

/** `extraSpecs` come from a trusted policy, which has validated them. They never replace a built-in spec. */
export const findSpec = (name: string, extraSpecs: readonly unknown[]): ProgramSpec | undefined =>
  findBuiltIn(name) ?? named(extraSpecs as readonly ProgramSpec[], name);
