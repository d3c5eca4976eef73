// What the user changes or starts while a contained command is already running.
import { linkSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, onTestFinished, test } from "vitest";
import { CANARY } from "../../support/scratch.js";
import { greeting, helpersOf, isMounted, node, PATIENT, socketAt, USERS, unseen, workplace } from "./harness.js";

/** Starts a command that waits to be told before it runs `script`. Returns what tells it. */
async function waiting(place, script, first = "") {
  const job = place.start(unseen(`${first} echo ready; until [ -e go ]; do sleep 0.05; done; ${script}`));
  await expect.poll(() => job.seen.stdout, PATIENT).toBe("ready\n");
  return async () => {
    place.write({ go: "" });
    const result = await job.done;
    return { ...result, stdout: result.stdout.slice("ready\n".length) };
  };
}

const covered = (...paths) => expect.poll(() => paths.filter(isMounted), PATIENT).toEqual(paths);

describe.each(USERS)("as $name", (user) => {
  test("a protected file or folder that the user replaces stays read-only", async () => {
    const place = workplace(user);
    const files = [".mcp.json", ".vscode/tasks.json", ".claude/settings.json"];
    place.write(Object.fromEntries(files.map((name) => [name, "old\n"])));
    const go = await waiting(place, `for f in ${files.join(" ")}; do echo planted >> $f; rm -f $f; cat $f; done`);
    place.write({ "new/.mcp.json": "new\n", "new/.vscode/tasks.json": "new\n", "new/.claude/settings.json": "new\n" });
    await place.launch(["true"]).done;
    const at = (name) => join(place.project, name);
    for (const name of [".claude", ".vscode"]) rmSync(at(name), { recursive: true });
    for (const name of [".mcp.json", ".claude", ".vscode"]) renameSync(at(`new/${name}`), at(name));
    await covered(at(".mcp.json"), at(".vscode/tasks.json"), at(".claude"));
    expect((await go()).stdout).toBe("new\n".repeat(3));
    expect(files.map(place.read)).toEqual(files.map(() => "new\n"));
  });

  test("a socket that the user opens is closed to it, unless a rule names it", async () => {
    const place = workplace(user);
    const [agent, named] = ["agent/a.sock", "db.sock"].map((name) => join(place.root, name));
    place.policy({ rules: { allow: [`write_file(${named})`] } });
    const go = await waiting(place, [agent, named].map(greeting).join("; "));
    await Promise.all([agent, named].map((path) => socketAt(path)));
    await covered(agent);
    expect((await go()).stdout).toBe("closed\nhello");
  });
});

test("a socket that was moved into place, as ssh does, is closed too", async () => {
  const place = workplace();
  const path = join(place.project, "control");
  const go = await waiting(place, greeting(path));
  const made = socketAt(`${path}.Xk2`);
  linkSync(`${path}.Xk2`, path);
  rmSync(`${path}.Xk2`);
  await made.catch(() => undefined);
  await covered(path);
  expect((await go()).stdout).toBe("closed\n");
});

test("the user's socket with a relative name is closed, and the sandbox's own of that name stays open", async () => {
  const place = workplace();
  place.write({ "theirs/.keep": "", "own/.keep": "" });
  const serve = node('net.createServer((socket) => socket.end("hello")).listen("app.sock")');
  const [own, theirs] = ["own", "theirs"].map((name) => join(place.project, name, "app.sock"));
  const go = await waiting(place, `${greeting(theirs)}; ${greeting(own)}; kill $!`, `(cd own; exec ${serve}) &`);
  await expect.poll(() => place.has("own/app.sock"), PATIENT).toBe(true);
  const { child } = place.launch(["bash", "-c", `cd theirs; exec ${serve}`]);
  onTestFinished(() => void child.kill());
  await covered(theirs);
  expect(await go()).toMatchObject({ status: 0, stdout: "closed\nhello" });
});

test("a command that got through to a new socket first is ended, and told", async () => {
  const place = workplace();
  const path = join(place.project, "agent.sock");
  // It tries only when told, and the helper is held still meanwhile, so that the connection always comes first.
  const go = await waiting(place, node(`net.connect(${JSON.stringify(path)}).resume()`));
  const [helper] = helpersOf(place);
  process.kill(helper, "SIGSTOP");
  await socketAt(path, () => process.kill(helper, "SIGCONT"));
  const { status, stderr } = await go();
  expect(status).not.toBe(0);
  expect(stderr).toContain("could not be covered");
});

test("a denied folder stays hidden when the user makes it again, and so does a new denied file", async () => {
  const place = workplace();
  place.policy({ rules: { deny: ["read_file(private/**)", "read_file(**/*.sql)"] } });
  place.write({ "private/a.txt": CANARY });
  const go = await waiting(place, "cat private/b.txt dump.sql");
  rmSync(join(place.project, "private"), { recursive: true });
  place.write({ "private/b.txt": CANARY, "dump.sql": CANARY });
  await covered(join(place.project, "private"), join(place.project, "dump.sql"));
  expect((await go()).all).not.toContain(CANARY);
  expect(["private/b.txt", "dump.sql"].map(place.read)).toEqual([CANARY, CANARY]);
});

test("code cannot take the name of a protected file that the user has deleted", async () => {
  const place = workplace();
  place.write({ ".mcp.json": "{}" });
  const go = await waiting(place, "echo planted > .mcp.json");
  rmSync(join(place.project, ".mcp.json"));
  await sleep(3000);
  expect((await go()).stderr).toContain("removed .mcp.json");
  expect(place.has(".mcp.json")).toBe(false);
});
