import { mkdirSync } from "node:fs";
import { basename } from "node:path";
import { entryAt } from "../../../platform/files.js";
import type { Access } from "../../../policy/profile.js";
import type { Grounds } from "../../grounds.js";
import type { Mounts } from "../../layout/mounts.js";
import { trustDirectory } from "../../network/trust.js";
import type { KeptBack } from "../../secrets/kept-back.js";
import type { Masks } from "./masks.js";

const COPIES = "/run/sallyport/stand-ins";
const TRUST = "/run/sallyport/trust";

/**
 * Puts a copy with stand-ins over each hidden env file. `found` is what the survey found. A copy's mode keeps it from
 * being written. The mount does not, since a read-only one would not record that the file was read.
 */
export function replaceByStandIns(keptBack: KeptBack, mounts: Mounts): void {
  for (const [path, { kind }] of mounts) {
    const source = kind === "blocked" ? keptBack.copyOf(path) : undefined;
    if (source !== undefined) mounts.set(path, { kind: "bind", source, isWritable: true });
  }
}

/** For stand-ins that are made while the sandbox runs. */
export function showCopies(keptBack: KeptBack, found: Iterable<string>, mounts: Mounts): void {
  mkdirSync(keptBack.directory, { recursive: true });
  mounts.set(COPIES, { kind: "bind", source: keptBack.directory, isWritable: false });
  keptBack.noteForMasking(found);
}

/** Covers a file or directory in a sandbox that is already running. One that it may read is only made read-only. */
export function coverLate(path: string, access: Access, keptBack: KeptBack, masks: Masks): Promise<void> {
  if (access !== "hidden") return masks.cover([path], path);
  if (entryAt(path)?.isDirectory()) {
    mkdirSync(`${keptBack.directory}/empty`, { recursive: true });
    return masks.cover([path], `${COPIES}/empty`);
  }
  const copy = keptBack.copyOf(path, "later");
  keptBack.noteForMasking([path]);
  return masks.cover([path], copy && `${COPIES}/${basename(copy)}`);
}

/** Returns where the sandbox sees the authorities that it should trust, and Java's version of them outside. */
export async function showTrust(
  { profile, authorityFiles }: Grounds,
  mounts: Mounts,
): Promise<{ trustDirectory: string; javaTrustStore: string }> {
  const source = await trustDirectory(profile.site.stateDir, authorityFiles);
  mounts.set(TRUST, { kind: "bind", source, isWritable: false });
  return { trustDirectory: TRUST, javaTrustStore: `${source}/java` };
}
