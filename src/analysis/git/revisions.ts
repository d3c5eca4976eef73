import type { Snapshot } from "../files/snapshot.js";
import type { Checkout } from "../site.js";

/** Git knows these without storing them: the empty tree under SHA-1 and under SHA-256. */
const EMPTY_TREE = /^(?:4b82|6ef1)/i;
const REF_PREFIXES = ["", "refs/", "refs/tags/", "refs/heads/", "refs/remotes/"];

function mayBeObject(name: string, commonDir: string, snapshot: Snapshot): boolean {
  // What `git describe` prints ends in a hash too.
  const hash = /(?:^|-g)([\da-f]{4,})$/i.exec(name)?.[1]?.toLowerCase();
  if (hash === undefined) return false;
  const namesIn = (part: string): string[] =>
    snapshot.childrenOf(`${commonDir}/objects/${part}`).map((each) => each.name);
  const isAllLoose = namesIn("pack").length + namesIn("info").length === 0;
  return (
    !isAllLoose || EMPTY_TREE.test(hash) || namesIn(hash.slice(0, 2)).some((rest) => rest.startsWith(hash.slice(2)))
  );
}

/** Whether the files alone show that git would refuse a revision or a range, so that it need not be asked. */
export function namesNothing(
  revision: string,
  { gitDir, commonDir }: Checkout,
  snapshot: Snapshot,
  packedRefs: string,
): boolean {
  if (/[:{]/.test(revision) || snapshot.exists(`${commonDir}/reftable`)) return false;
  const isLoose = (name: string): boolean =>
    REF_PREFIXES.some((prefix) =>
      [gitDir, commonDir].some((directory) => snapshot.exists(`${directory}/${prefix}${name}`)),
    );
  return revision
    .split(/\.\.\.?/)
    .map((side) => side.replace(/[~^][~^\d]*$/, ""))
    .filter((name) => /^\w[\w./-]*$/.test(name) && !name.startsWith("main-worktree/"))
    .some((name) => !packedRefs.includes(name) && !isLoose(name) && !mayBeObject(name, commonDir, snapshot));
}

/** Whether the files alone show that no remote has a branch of this name. */
export function isOnNoRemote(name: string, { commonDir }: Checkout, snapshot: Snapshot, packedRefs: string): boolean {
  if (!/^\w[\w./-]*$/.test(name) || packedRefs.includes(name) || snapshot.exists(`${commonDir}/reftable`)) return false;
  const remotes = `${commonDir}/refs/remotes`;
  return !snapshot.childrenOf(remotes).some((remote) => snapshot.exists(`${remotes}/${remote.name}/${name}`));
}
