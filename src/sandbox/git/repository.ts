// Git in the user's own repository, run by the helper outside any sandbox.
import { setTimeout as sleep } from "node:timers/promises";
import type { Checkout } from "../../analysis/site.js";
import type { Environment } from "../../model/site.js";
import { fromBytes } from "../../platform/bytes.js";
import { type Git, gitIn, splitRecords } from "../../platform/git.js";

const LOCK_ATTEMPTS = 20;
const LOCK_WAIT_MS = 50;

export const repositoryGit = ({ root, gitDir }: Checkout, env: Environment, variables: Environment = {}): Git =>
  gitIn(root, env, { GIT_DIR: gitDir, GIT_WORK_TREE: root, ...variables });

/** `git update-index`, waiting its turn. Writing an index re-reads fresh files, so their filters are switched off. */
export async function indexWriter(checkout: Checkout, env: Environment, index: string): Promise<Git> {
  const git = repositoryGit(checkout, env, { GIT_INDEX_FILE: index, NOTHING: "" });
  const keys = splitRecords(await git(["config", "--list", "--name-only", "-z"]));
  const filters = keys
    .filter((key) => key.startsWith("filter."))
    .map((key) => `--config-env=${fromBytes(key)}=NOTHING`);
  return async (args, input) => {
    for (let attempt = 1; ; attempt++) {
      try {
        return await git([...filters, "update-index", ...args], input);
      } catch (error) {
        if (attempt === LOCK_ATTEMPTS || !String(error).includes(".lock")) throw error;
        await sleep(LOCK_WAIT_MS);
      }
    }
  };
}
