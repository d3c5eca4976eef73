import { builtInNamed } from "./lookup.js";
import { entryFor } from "./names.js";
import type { ProgramSpec } from "./spec.js";

const found = new Map<string, ProgramSpec>();

const named = (specs: readonly ProgramSpec[], name: string): ProgramSpec | undefined =>
  specs.find((spec) => entryFor(spec.program, name));

/** A name without its version or variant: `python3.12` is `python`, and `mkfs.ext4` is `mkfs`. */
export const familyName = (name: string): string =>
  /^(?:python|pip|pypy|ruby|perl|php|lua|gcc|g\+\+|clang|clang\+\+)(?=-?\d[\d.]*$)|^(?:mkfs|fsck|newfs)(?=[._])/.exec(
    name,
  )?.[0] ?? name;

export function findBuiltIn(name: string): ProgramSpec | undefined {
  const wanted = familyName(name);
  const spec = found.get(wanted) ?? builtInNamed(wanted);
  if (spec) found.set(wanted, spec);
  return spec;
}

/** `extraSpecs` come from a trusted policy, which has validated them. They never replace a built-in spec. */
export const findSpec = (name: string, extraSpecs: readonly unknown[]): ProgramSpec | undefined =>
  findBuiltIn(name) ?? named(extraSpecs as readonly ProgramSpec[], name);
