import { guardedScratch, PEER, payloadOf } from "./fixtures.mjs";
import { bareNode, interleave, run, times } from "./timing.mjs";

export async function measure() {
  const scratch = guardedScratch();
  try {
    await scratch.warm();
    const options = { cwd: scratch.project, env: scratch.env, input: payloadOf(scratch) };
    const ms = await interleave(
      {
        node: bareNode,
        installed: () => scratch.installed(),
        cold: () => scratch.cold(),
        peer: () => run(process.execPath, [PEER, "hook", "--coding-cli"], options),
        installedGit: () => scratch.installed("git checkout -- src/util.ts"),
        coldGit: () => scratch.cold("git checkout -- src/util.ts"),
      },
      { rounds: 60 },
    );
    return [
      { name: "node -e 0", value: `${ms.node.toFixed(1)} ms` },
      { name: "Installed hook, resident process up", value: times(ms.installed, ms.node), target: "at most 0.35x" },
      {
        name: "Cold hook, ledger write included",
        value: times(ms.cold, ms.node),
        target: "at most 2.0x, and ahead of the peer",
      },
      { name: "cc-safety-net's hook", value: times(ms.peer, ms.node) },
      { name: "Installed hook, for a call that has to ask git", value: times(ms.installedGit, ms.node) },
      { name: "Cold hook, for a call that has to ask git", value: times(ms.coldGit, ms.node) },
    ];
  } finally {
    scratch.remove();
  }
}
