import { mkdirSync, readdirSync } from "node:fs";
import { afterAll, expect, test } from "vitest";
import { namespaceFix } from "../../src/sandbox/linux/probe.js";
import { prove } from "../../src/sandbox/probes.js";
import { makeScratch } from "../support/scratch.js";

const { stateDir, remove } = makeScratch();
mkdirSync(stateDir);
afterAll(remove);

test("with no sandbox around them, every probe fails, and the canaries are removed", async () => {
  expect(await prove({ bash: "/bin/bash", launcher: () => '"$@"' }, stateDir)).toEqual({
    kind: "failed",
    probes: ["hidden-file", "protected-file", "write-outside", "loopback-listener", "other-process"],
  });
  expect(readdirSync(stateDir)).toEqual([]);
});

test("a sandbox that does not start, or that lets nothing be written, proves nothing", async () => {
  const complaining = await prove({ bash: "/bin/bash", launcher: () => "echo no namespaces >&2" }, stateDir);
  expect(complaining).toEqual({ kind: "not-started", complaint: "no namespaces" });
  const launcher = ({ directory }) => `/bin/mkdir ${directory}/plain; "$@"`;
  expect(await prove({ bash: "/bin/bash", launcher }, stateDir)).toMatchObject({ kind: "not-started" });
});

test.each([
  [
    { "/proc/sys/kernel/apparmor_restrict_unprivileged_userns": "1\n" },
    /\/usr\/bin\/bwrap .*userns,.*apparmor_parser -r/,
  ],
  [{ "/proc/sys/kernel/unprivileged_userns_clone": "0\n" }, /"kernel.unprivileged_userns_clone = 1" in \/etc\/sysctl/],
  [{ "/proc/sys/user/max_user_namespaces": "0\n" }, /"user.max_user_namespaces = 15000"/],
  [{ "/.dockerenv": "" }, /--security-opt seccomp=unconfined .* systempaths=unconfined$/],
  [{ "/run/.containerenv": "" }, /unmask=ALL$/],
  [{}, /Another sandbox/],
])("the fix for withheld user namespaces, given %j", (files, fix) => {
  expect(namespaceFix("/usr/bin/bwrap", (path) => files[path])).toMatch(fix);
});
