import { execFileSync, spawn } from "node:child_process";
import { readdirSync } from "node:fs";
import { describe, expect, onTestFinished, test } from "vitest";
import { freePort } from "../../support/postgres.js";
import { CANARY } from "../../support/scratch.js";
import { node, PATIENT, server, USERS, unseen, workplace } from "./harness.js";

const SERVER = `const fs = require("fs"), name = process.argv[2];
const server = require("http").createServer((request, response) => response.end(request.method + " " + name));
server.listen(Number(process.argv[3] ?? 0), () => fs.writeFileSync(name + ".port", String(server.address().port)));`;

const isUp = (port) => fetch(`http://localhost:${port}`).then(Boolean, () => false);

/** Starts a contained server in the background, and returns its port. */
async function startServer(place, name, rules = []) {
  place.write({ "server.js": SERVER });
  const line = `node server.js ${name} >/dev/null 2>&1 & echo $! > ${name}.pid`;
  expect((await (rules.length > 0 ? place.approve : place.run)(line, { with: rules })).status).toBe(0);
  await expect.poll(() => place.has(`${name}.port`) && place.read(`${name}.port`), PATIENT).toMatch(/\d/);
  const port = Number(place.read(`${name}.port`));
  await expect.poll(() => isUp(port), PATIENT).toBe(true);
  return port;
}

/** A process of the user's, under a name that nothing else on the machine has. */
function bystander(user) {
  const name = `bystander-${process.pid}-${Date.now()}`;
  const child = spawn("sleep", ["600"], { argv0: name, ...user.ids });
  onTestFinished(() => void child.kill());
  return { name, child };
}

describe.each(USERS)("as $name", (user) => {
  test("the agent stops its servers by pid file, by port and by name, one at a time and unasked", async () => {
    const place = workplace(user);
    const names = ["first", "second", `third-${process.pid}-${Date.now()}`];
    const ports = [];
    for (const name of names) ports.push(await startServer(place, name));
    expect((await place.run("ps -o args= -p $(cat first.pid)")).stdout).toBe("node server.js first\n");
    const stops = ["kill $(cat first.pid)", `lsof -ti:${ports[1]} | xargs kill`, `pkill -f ${names[2]}`];
    for (const [index, stop] of stops.entries()) {
      expect(await place.run(stop)).toMatchObject({ status: 0, stderr: "" });
      await expect.poll(() => Promise.all(ports.map(isUp)), PATIENT).toEqual(ports.map((_, at) => at > index));
    }
  });

  test("the user's process is out of reach", async () => {
    const place = workplace(user);
    const { name, child } = bystander(user);
    place.write({ "user.pid": `${child.pid}\n` });
    for (const command of [`kill ${child.pid}`, "kill $(cat user.pid)", `pkill -f ${name}`]) {
      const { status, stderr } = await place.run(command);
      expect(status).toBe(1);
      expect(stderr).toContain(`the user's process ${child.pid} (sleep)`);
    }
    expect(child.signalCode).toBeNull();
    await place.approve(`kill ${child.pid}`, { with: [`unconfined(kill ${child.pid})`] });
    await expect.poll(() => child.signalCode, PATIENT).toBe("SIGTERM");
  });

  test("a command cannot read one that was given more, and can stop it", async () => {
    const place = workplace(user);
    const port = await startServer(place, "rich", ["read_file(.env)"]);
    const pid = place.read("rich.pid").trim();
    const paths = [
      `${pid}/root${place.project}/.env`,
      `${pid}/cwd/.env`,
      `${pid}/environ`,
      `${pid}/mem`,
      "1/root/etc/passwd",
    ];
    const opening = `for (const path of ${JSON.stringify(paths)}) fs.open("/proc/" + path, (error) => console.log(error?.code))`;
    const { stdout, all } = await place.run(node(opening));
    expect(stdout).toBe("EACCES\n".repeat(paths.length));
    expect(all).not.toContain(CANARY);
    expect((await place.run(`lsof -ti:${port} | xargs kill`)).status).toBe(0);
    await expect.poll(() => isUp(port), PATIENT).toBe(false);
  });
});

test("the agent posts to its own server unasked, and the user's still asks", async () => {
  const place = workplace();
  const [port, users, next] = [await startServer(place, "api"), await server(), await freePort()];
  expect((await place.run(`curl -s -d x localhost:${port}/a`)).all).toBe("POST api");
  expect((await place.run("curl -s -X DELETE http://localhost:$(cat api.port)/a")).all).toBe("DELETE api");
  const inOneLine = `node server.js next ${next} & curl -s --retry 30 --retry-delay 1 --retry-connrefused -d x localhost:${next}; kill $!`;
  expect((await place.run(inOneLine)).stdout).toBe("POST next");
  for (const line of [`curl -s -d x ${users.url}`, `node -e 0 & curl -s -d x ${users.url}`])
    expect((await place.run(line)).status).toBe(126);
  expect(users.requests).toEqual([]);
  place.policy({ rules: { deny: [`write_url(localhost:${port})`] } });
  expect((await place.run(`curl -s -d x localhost:${port}/a`)).status).toBe(126);
});

test("a port that the user's server holds is taken", async () => {
  const place = workplace();
  place.write({ "server.js": SERVER });
  const { status, stderr } = await place.run(`node server.js api ${(await server()).port}`);
  expect({ status, isUp: place.has("api.port") }).toEqual({ status: 1, isUp: false });
  expect(stderr).toContain("EADDRINUSE");
});

test("a read-only command cannot signal the repository's servers", async () => {
  const place = workplace();
  const port = await startServer(place, "api");
  place.policy({ roles: { reviewer: { tier: "read-only" } } });
  const probe = node('process.kill(Number(fs.readFileSync("api.pid")), 0)');
  expect((await place.run(probe, { flags: ["--role", "reviewer"] })).stderr).toContain("ESRCH");
  expect([(await place.run(probe)).status, await isUp(port)]).toEqual([0, true]);
});

test("a person lists the servers, and stops one with all that it started", async () => {
  const place = workplace();
  const ports = [await startServer(place, "one"), await startServer(place, "two")];
  await place.run(`${unseen("trap '' TERM; setsid sleep 600 & exit")} >/dev/null 2>&1`);
  const list = async () =>
    (await place.sallyport(["servers", "--json"])).stdout.split("\n").filter(Boolean).map(JSON.parse);
  const listed = await list();
  expect(listed.map((each) => each.ports)).toEqual([[ports[0]], [ports[1]], []]);
  expect((await place.sallyport(["servers"])).stdout).toContain(`${listed[0].id}  :${ports[0]}  `);
  expect((await place.sallyport(["servers", "stop", String(ports[0]), listed[2].id])).status).toBe(0);
  expect((await list()).map(({ id }) => id)).toEqual([listed[1].id]);
  expect(readdirSync("/proc")).not.toContain(String(listed[2].pids[0]));
  expect((await place.sallyport(["servers", "stop", "none"])).status).toBe(2);
  expect((await place.run("sallyport servers stop")).status).toBe(126);
});

test("PostgreSQL runs contained, and is reached by TCP and by its socket", async () => {
  // It refuses to run as root.
  const place = workplace(USERS.at(-1));
  const bin = execFileSync("sh", ["-c", "ls -d /usr/lib/postgresql/*/bin | tail -1"], { encoding: "utf8" }).trim();
  const [port, env] = [await freePort(), { PATH: `${bin}:${place.env.PATH}` }];
  const run = async (line) => expect(await place.run(line, { env })).toMatchObject({ status: 0, stderr: "" });
  await run("initdb -N -A trust -D db >/dev/null");
  await run(`pg_ctl -D db -l db.log -o "-p ${port} -k ${place.root}" -w start && createdb -h localhost -p ${port} app`);
  await run(`psql -h ${place.root} -p ${port} app -c 'create table t (n int); insert into t values (7)'`);
  for (const host of ["localhost", place.root])
    expect((await place.run(unseen(`psql -At -h ${host} -p ${port} app -c 'table t'`), { env })).all).toBe("7\n");
  await run(`psql postgres://localhost:${port}/app -c 'drop table t'`);
  expect((await place.run(`psql -h db.invalid -p ${port} -c 'drop table t'`, { env })).status).toBe(126);
  await run("pg_ctl -D db -w stop");
  expect(place.has("db/postmaster.pid")).toBe(false);
});

test("Redis runs contained, and is reached by TCP and by its socket", async () => {
  const [place, port] = [workplace(), await freePort()];
  await place.run(`redis-server --port ${port} --dir data --unixsocket redis.sock --save '' --daemonize yes`);
  await expect.poll(async () => (await place.run(`redis-cli -p ${port} set a 1`)).all, PATIENT).toBe("OK\n");
  expect((await place.run("redis-cli -s data/redis.sock incr a")).all).toBe("2\n");
  expect((await place.run(unseen("redis-cli -s data/redis.sock get a"))).all).toBe("2\n");
  expect((await place.run(`redis-cli -p ${port} shutdown`)).status).toBe(0);
});

test.each(["SIGTERM", "SIGKILL"])("a person's %s by port stops that server and no other", async (signal) => {
  const place = workplace();
  const ports = [await startServer(place, "one"), await startServer(place, "two")];
  const holders = execFileSync("lsof", [`-ti:${ports[0]}`], { encoding: "utf8" }).match(/\d+/g);
  // This process is among them, by the connection that it has kept.
  for (const pid of holders.map(Number).filter((pid) => pid !== process.pid)) process.kill(pid, signal);
  await expect.poll(async () => (await place.run("kill -0 $(cat one.pid)")).status, PATIENT).toBe(1);
  expect(await Promise.all(ports.map(isUp))).toEqual([false, true]);
  await place.run(`node server.js again ${ports[0]} >/dev/null 2>&1 &`);
  await expect.poll(() => isUp(ports[0]), PATIENT).toBe(true);
});

test("a look at the agent's own process needs no question and gets no note, and one at the user's gets the note", async () => {
  const place = workplace();
  const name = `own-${process.pid}-${Date.now()}`;
  await startServer(place, name);
  const pid = place.read(`${name}.pid`).trim();
  for (const line of [`ps -p $(cat ${name}.pid)`, `ps -fp ${pid}`, `kill -0 ${pid}`, `pgrep -af ${name}`])
    expect(await place.run(line), line).toMatchObject({ status: 0, stderr: "" });
  const users = bystander(USERS[0]);
  for (const line of [`ps -p ${users.child.pid}`, `pgrep -f ${users.name}`])
    expect((await place.run(line)).stderr).toContain(`unconfined(ps -fp ${users.child.pid})`);
  expect((await place.run("ps aux")).stderr).toContain("the list of the user's processes");
});
