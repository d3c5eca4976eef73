import { guardedScratch, PEER, payloadOf, USUAL } from "./fixtures.mjs";
import { bareNode, interleave, run, times } from "./timing.mjs";

const CALLS = [
  { what: "git status", command: "git status --short" },
  { what: "npm test, to be contained", command: "npm test 2>&1 | tail -5" },
  { what: "git, grep and head in one line", command: USUAL },
  { what: "git checkout of an unedited file", command: "git checkout -- src/util.ts" },
  { what: "rm -r, for which git must be asked", command: "rm -r docs" },
];

export async function measure() {
  const scratch = guardedScratch();
  try {
    await scratch.warm();
    const tasks = { node: bareNode };
    for (const [index, { command }] of CALLS.entries()) {
      const options = { cwd: scratch.project, env: scratch.env, input: payloadOf(scratch, command) };
      tasks[`installed${index}`] = () => scratch.installed(command);
      tasks[`cold${index}`] = () => scratch.cold(command);
      tasks[`peer${index}`] = () => run(process.execPath, [PEER, "hook", "--coding-cli"], options);
    }
    const ms = await interleave(tasks, { rounds: 60 });
    const rows = (kind, name, target) =>
      CALLS.map(({ what }, index) => ({ name: `${name}: ${what}`, value: times(ms[kind + index], ms.node), target }));
    return [
      { name: "node -e 0", value: `${ms.node.toFixed(1)} ms` },
      ...rows("installed", "Installed hook, resident up", "at most 0.4x with no git process"),
      ...rows("cold", "Cold hook", "no slower than the peer"),
      ...rows("peer", "cc-safety-net"),
    ];
  } finally {
    scratch.remove();
  }
}
