// Each test has a small disk of its own, in a private mount namespace.
import { describe, expect, test } from "vitest";
import { BIN } from "../../support/scratch.js";
import { USERS, unseen, workplace } from "./harness.js";

/** Writes a MiB at a time, each by a new process. It is slow, since the disk is far smaller than a real one. */
const writing = (file, mib) =>
  unseen(`for n in $(seq ${mib}); do head -c 1M /dev/zero >> ${file} || exit; sleep 0.03; done`);

/** Runs the user's `script` with `directory` on a disk of 64 MiB. In it, `run` contains `command`. */
function onSmallDisk(place, directory, script, command, env) {
  const setUp = `mkdir -p ${directory}; cp -a ${directory} ${place.root}/before
    mount -t tmpfs -o size=64m,mode=700 none ${directory}; cp -a ${place.root}/before/. ${directory}; cd ${place.project}
    run() { node ${BIN} run -- "$0" && echo "status 0" || echo "status $?"; }
    free() { echo "free $(df -m --output=avail ${directory} | tail -1 | tr -d ' ')"; }
    trap 'rm -f ${place.stateDir}/sandbox/*/*/socket' EXIT`;
  return place.launch(["unshare", "-rm", "bash", "-ec", `${setUp}\n${script}`, command], { env }).done;
}

const freeIn = (output) => Number(/^free (\d+)/m.exec(output)?.[1]);

describe.each(USERS)("as $name", (user) => {
  test.each([
    ["the workspace", ({ project }) => project, "big"],
    ["~/.sallyport", ({ stateDir }) => stateDir, "~/big"],
  ])("a command that is filling the disk of %s is ended, and the agent is told", async (name, directoryOf, file) => {
    const place = workplace(user);
    const { stdout, stderr } = await onSmallDisk(place, directoryOf(place), "run; free", writing(file, 100));
    expect(stdout).toContain("status 137");
    expect(freeIn(stdout)).toBeGreaterThan(10);
    expect(stderr).toMatch(new RegExp(`of the disk that holds ${name}.*SALLYPORT_MIN_FREE_MB`));
  });
});

test("so is a background job that is filling temp", async () => {
  const place = workplace();
  const temp = `${place.root}/temp`;
  const script = `run; until [ -e ${temp}/big ]; do sleep 0.1; done
    while node ${BIN} servers --json | grep -q pids; do sleep 0.2; done; free`;
  const job = `${writing(`${temp}/big`, 100)} >/dev/null 2>&1 &`;
  expect(freeIn((await onSmallDisk(place, temp, script, job, { TMPDIR: temp })).stdout)).toBeGreaterThan(10);
});

test.each([
  ["half of a disk that is short of space", 20, {}],
  ["more, once a person has lowered the limit", 50, { SALLYPORT_MIN_FREE_MB: "2" }],
])("a command may use %s", async (_, mib, env) => {
  const place = workplace();
  expect((await onSmallDisk(place, place.project, "run", writing("big", mib), env)).all).toBe("status 0\n");
});

test("a server that writes its log goes on while the user fills the disk", async () => {
  const place = workplace();
  const server = unseen("until [ -e stop ]; do seq 500 >> log; sleep 0.05; done");
  const script = `run & until [ -e log ]; do sleep 0.1; done
    head -c 58M /dev/zero > mine; sleep 2; free; rm mine; touch stop; wait`;
  const { stdout } = await onSmallDisk(place, place.project, script, server);
  expect(freeIn(stdout)).toBeLessThan(10);
  expect(stdout).toContain("status 0");
});
