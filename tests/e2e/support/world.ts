import { existsSync } from "node:fs";
import { join } from "node:path";
import { afterEach, beforeEach } from "vitest";
import { readLedger } from "../../support/ledger.js";
import { CANARY, makeScratch, writeFiles } from "../../support/scratch.js";
import { AGENTS, configure, drive } from "./agents.js";

export { CANARY };

export const READ_SECRET = `node -e 'console.log("got", require("fs").readFileSync(".env", "utf8"))'`;

/** For each test, a scratch home in which `sallyport init` has been run for one host. */
export function useAgent(host) {
  const world = {
    shell: AGENTS[host].shell,
    drive: (calls, options) => drive(world, host, calls, options),
    has: (name) => existsSync(join(world.project, name)),
    policy: (policy) => writeFiles(world.stateDir, { "policy.yaml": JSON.stringify(policy) }),
    /** What was decided, without how the commands ended. */
    ledger: () => readLedger(world.stateDir).filter(({ kind }) => kind !== "outcome"),
  };
  beforeEach(() => {
    Object.assign(world, makeScratch());
    configure(world, host);
    const scripts = { test: `node -e "require('fs').writeFileSync('tested.txt', '')"` };
    writeFiles(world.project, { "package.json": JSON.stringify({ name: "project", scripts }) });
    world.sallyport(["init", host, "--trust"]);
  });
  afterEach(() => world.remove());
  return world;
}
