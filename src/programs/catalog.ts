import { entryFor } from "./names.js";
import type { ProgramSpec } from "./spec.js";
import { families } from "./specs/index.js";

const named = (specs: readonly ProgramSpec[], name: string): ProgramSpec | undefined =>
  specs.find((spec) => entryFor(spec.program, name));

/** A scan is cheaper than an index here: a process seldom looks up more than a few names. */
export function findBuiltIn(name: string): ProgramSpec | undefined {
  for (const family of families) {
    const spec = named(family, name);
    if (spec) return spec;
  }
  const unversioned = /^(python|pip|pypy|ruby|perl|php|lua|gcc|g\+\+|clang|clang\+\+)-?\d[\d.]*$/.exec(name)?.[1];
  if (unversioned) return findBuiltIn(unversioned);
  return /^(mkfs|fsck|newfs)[._]/.test(name) ? findBuiltIn(name.split(/[._]/, 1)[0] ?? "") : undefined;
}

/** `extraSpecs` come from a trusted policy, which has validated them. They never replace a built-in spec. */
export const findSpec = (name: string, extraSpecs: readonly unknown[]): ProgramSpec | undefined =>
  findBuiltIn(name) ?? named(extraSpecs as readonly ProgramSpec[], name);
