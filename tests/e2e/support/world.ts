import { existsSync } from "node:fs";
import { join } from "node:path";
import { afterEach, beforeEach } from "vitest";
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
    ledger: () =>
      world
        .sallyport(["log", "--json"])
        .stdout.split("\n")
        .filter(Boolean)
        .map((line) => JSON.parse(line)),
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
