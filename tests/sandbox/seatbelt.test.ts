// No Mac is needed: these check what is handed to the sandbox runtime, and that it can make a Seatbelt profile of it.

import { existsSync } from "node:fs";
import { wrapCommandWithSandboxMacOS } from "@anthropic-ai/sandbox-runtime/dist/sandbox/macos-sandbox-utils.js";
import { afterAll, expect, test } from "vitest";
import { locateSite } from "../../src/analysis/site.js";
import { carryOut } from "../../src/sandbox/carry-out.js";
import { groundsOf } from "../../src/sandbox/grounds.js";
import { Layout } from "../../src/sandbox/layout/layout.js";
import { Surveyor } from "../../src/sandbox/layout/survey.js";
import { seatbeltProfile } from "../../src/sandbox/seatbelt.js";
import { makeScratch } from "../support/scratch.js";
import { termsOf } from "./terms.js";

const { root, home, project, stateDir, env, remove } = makeScratch();
afterAll(remove);
const site = { ...locateSite(project, env, stateDir), tempDirs: [] };

function profileFor(policy, findings) {
  const order = { ...termsOf(site, policy, findings), script: "npm test", cwd: project };
  const grounds = groundsOf(order);
  const mounts = new Layout(order, grounds.profile, new Surveyor(order.policy, site)).mounts(new Map());
  return seatbeltProfile(order, grounds, mounts, `${root}/own-temp`);
}

const inProject = (...names) => expect.arrayContaining(names.map((name) => `${project}/${name}`));

test("it denies all reading but the system and the workspace, less secrets and denied files", () => {
  const { readConfig } = profileFor({ deny: ["read_file(private/**)"] });
  expect(readConfig.denyOnly).toEqual(inProject(".env", "private"));
  expect(readConfig.denyOnly).toContain("/");
  expect(readConfig.allowWithinDeny).toEqual(expect.arrayContaining(["/usr", project]));
  expect(readConfig.allowWithinDeny.filter((path) => path.startsWith(home) && !path.startsWith(project))).toEqual([
    `${home}/.npm`,
  ]);
});

test("it writes the workspace and caches, but not history, or protected files whether or not they exist", () => {
  const { writeConfig, needsNetworkRestriction } = profileFor({ deny: ["write_file(migrations/**)"] });
  expect(writeConfig.allowOnly.filter((path) => path.startsWith(home)).sort()).toEqual([
    `${home}/.npm`,
    project,
    `${project}/.git`,
  ]);
  expect(writeConfig.denyWithinAllow).toEqual(
    inProject(".env", ".git/refs", ".git/config", "**/.mcp.json", "**/.git/hooks", "migrations/**"),
  );
  expect(needsNetworkRestriction).toBe(true);
});

test("leave to write HEAD opens refs, and not hooks", () => {
  const history = { effect: { kind: "write", how: "write", path: `${project}/.git/HEAD` }, decision: "allow" };
  const { denyWithinAllow } = profileFor({}, [history]).writeConfig;
  expect(denyWithinAllow).toEqual(inProject(".git/hooks", ".git/config"));
  expect(denyWithinAllow).not.toEqual(inProject(".git/refs"));
});

test("read-only writes its own temp alone, and has no loopback", () => {
  const { writeConfig, allowLocalBinding } = profileFor({ tier: "read-only" });
  expect(writeConfig.allowOnly.filter((path) => !path.startsWith("/dev/"))).toEqual([`${root}/own-temp`]);
  expect(allowLocalBinding).toBe(false);
});

test("the runtime turns it into a command that denies by default", () => {
  const command = wrapCommandWithSandboxMacOS({ ...profileFor(), command: "npm test", httpProxyPort: 4321 });
  expect(command).toMatch(/^env .*\/usr\/bin\/sandbox-exec -p .*\(deny default/s);
  expect(command).toContain(`(subpath "${project}/.env")`);
  expect(command).not.toContain("(allow network*)");
});

test.runIf(process.platform === "linux")("where Seatbelt does not start, nothing runs", async () => {
  const order = {
    ...termsOf({ ...site, platform: "darwin" }),
    script: "touch ran",
    cwd: project,
    confinement: { kind: "whole" },
  };
  const { exitCode, stderr } = await carryOut(order, env, { streams: "capture" });
  expect({ exitCode, ran: existsSync(`${project}/ran`) }).toEqual({ exitCode: 127, ran: false });
  expect(stderr).toContain("sandbox-exec");
});
