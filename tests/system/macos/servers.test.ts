import { randomUUID } from "node:crypto";
import { expect, onTestFinished, test } from "vitest";
import { hooked, node, PATIENT, unseen } from "../hooked.js";
import { server } from "../sandbox/harness.js";
import { freePort, hasLandlock } from "./mac.js";

const WORKED = { decision: "allow", status: 0 };

/** Answers with its process id. A path that is a URL is asked of its proxy, and one that is a port is connected to. */
const SERVER = `const [http, net] = [require("http"), require("net")];
http.createServer(({ url }, response) => {
  const asked = url.slice(1);
  const failed = ({ code }) => response.end(code);
  if (/^\\d+$/.test(asked)) return net.connect(asked, "127.0.0.1", () => response.end("connected")).on("error", failed);
  if (!asked) return response.end(String(process.pid));
  const { hostname, port } = new URL(process.env.HTTP_PROXY);
  http.get({ hostname, port, path: asked, headers: { host: new URL(asked).host } }, (got) => got.pipe(response)).on("error", failed);
}).listen(process.argv[2], "127.0.0.1");
setTimeout(process.exit, 110_000);`;

async function withServer(start = (command) => `${command} >/dev/null 2>&1 &`, prepare = () => {}) {
  const place = await hooked();
  const [port, name] = [await freePort(), `server-${randomUUID()}.js`];
  place.write({ [name]: SERVER });
  prepare(place);
  const started = await place.bash(start(`node ${name} ${port}`));
  expect(started, started.all).toMatchObject(WORKED);
  const url = `http://127.0.0.1:${port}`;
  const ask = (path = "") =>
    fetch(`${url}/${path}`, { headers: { connection: "close" } }).then(
      (response) => response.text(),
      () => undefined,
    );
  await expect.poll(ask, PATIENT).toBeDefined();
  return { place, port, name, url, ask, pid: await ask() };
}

const fetching = (url) => node(`fetch("${url}").then((r) => r.text()).then(console.log)`);

test.each([
  ["in the background", undefined],
  ["in a session of its own", (command) => `${unseen(`setsid ${command} >/dev/null 2>&1 </dev/null &`)}`],
])("a later command reaches a server that runs %s, and a person can list and stop it", async (_, start) => {
  const { place, port, url, ask, pid } = await withServer(start);
  for (const line of [fetching(url), `curl -s -d x ${url}`])
    expect(await place.bash(line)).toMatchObject({ ...WORKED, stdout: expect.stringContaining(pid) });
  const listed = JSON.parse((await place.sallyport(["servers", "--json"])).stdout);
  expect(listed).toMatchObject({ ports: [port], pids: expect.arrayContaining([Number(pid)]) });
  expect((await place.sallyport(["servers", "stop", String(port)])).status).toBe(0);
  expect(await ask()).toBeUndefined();
  await expect.poll(place.isBusy, PATIENT).toBe(false);
});

test("a server whose command is still running is reached and stopped too", async () => {
  const place = await hooked();
  const port = await freePort();
  place.write({ "server.js": SERVER });
  const running = await place.startBash(`node server.js ${port}`);
  const pid = () =>
    fetch(`http://127.0.0.1:${port}`).then(
      (response) => response.text(),
      () => "",
    );
  await expect.poll(pid, PATIENT).not.toBe("");
  expect((await place.bash(fetching(`http://127.0.0.1:${port}`))).stdout).toBe(`${await pid()}\n`);
  expect(await place.bash(`kill ${await pid()}`)).toMatchObject(WORKED);
  expect((await running.done).status).toBe(143);
});

test.each([
  ["kill", ({ pid }) => `kill -9 ${pid}`],
  ["pkill", ({ name }) => `pkill -f ${name}`],
  ["pgrep", ({ name }) => `kill -s TERM $(pgrep -f "node ${name.replace("s", "[s]")}")`],
  ["lsof", ({ port }) => `lsof -ti:${port} | xargs kill`],
  ["ps", ({ name }) => `ps aux | grep '${name.replace("s", "[s]")}' | awk '{print $2}' | xargs kill -INT`],
])("the agent stops its server unasked, by %s", async (_, line) => {
  const running = await withServer();
  const stopped = await running.place.bash(line(running));
  expect(stopped, stopped.all).toMatchObject({ ...WORKED, all: "" });
  await expect.poll(running.ask, PATIENT).toBeUndefined();
});

test.runIf(hasLandlock)("the user's processes and ports stay out of reach, and the note names the rule", async () => {
  const { place, ask } = await withServer();
  const name = `users-${randomUUID()}`;
  const { child } = place.launch([process.execPath, "-e", "setTimeout(() => {}, 60_000)", name]);
  onTestFinished(() => void child.kill());
  const users = await server();
  for (const line of [`kill ${child.pid}`, `pkill -f ${name}`]) {
    const { status, all } = await place.bash(line);
    expect([status, all]).toEqual([1, expect.stringContaining(`unconfined(kill ${child.pid})`)]);
  }
  const listed = await place.bash(unseen(`ps aux; ps eww; ps -E; pgrep -fl users-; lsof -i :${users.port}`));
  expect(listed.stdout).not.toMatch(new RegExp(`${name}|HOME=|LISTEN`));
  expect((await place.bash(fetching(users.url))).status).toBe(1);
  expect([child.exitCode, child.signalCode, users.requests, await ask()]).toEqual([null, null, [], expect.any(String)]);
});

test("a program that would signal a server by itself asks, since the sandbox would refuse it", async () => {
  expect((await (await hooked()).bash("pg_ctl -D dist/db stop")).decision).toBe("ask");
});

test("a port that the user also listens on, at another address, stays closed", async () => {
  const { place, port, url } = await withServer();
  const users = await server();
  await users.close();
  users.http.listen(port, "127.0.0.2");
  expect((await place.bash(`curl -s -d x ${url}`)).decision).toBe("ask");
});

test("a job keeps its proxy after its command returns, and what it is refused is told later", async () => {
  const page = await server();
  const { place, ask } = await withServer(undefined, (where) =>
    where.policy({ rules: { allow: [`read_url(localhost:${page.port})`] } }),
  );
  expect(await ask(`${page.url}/late`)).toBe("hello");
  expect(await ask("http://closed.example.invalid/")).toContain("read_url(closed.example.invalid)");
  await expect
    .poll(async () => (await place.bash("npm test")).context ?? "", PATIENT)
    .toContain("closed.example.invalid");
});

test.runIf(hasLandlock)("a job cannot reach the proxy of a command that starts later", async () => {
  const { place, ask } = await withServer();
  const later = await place.startBash(node("console.log(process.env.HTTP_PROXY); process.stdin.resume()"), {
    keepsInput: true,
  });
  await expect.poll(() => later.seen.stdout, PATIENT).toContain("\n");
  expect(await ask(new URL(later.seen.stdout).port)).toBe("EACCES");
  later.child.stdin.end();
  await later.done;
});

test("what a job in a session of its own makes later is swept, and what another command was allowed is not", async () => {
  const place = await hooked();
  place.write({ "job.sh": "for _ in $(seq 600); do [ -e go ] && break; sleep 0.1; done; echo {} > docs/.mcp.json" });
  expect(await place.bash(unseen("setsid sh job.sh >/dev/null 2>&1 </dev/null &"))).toMatchObject(WORKED);
  await place.approve(node('fs.writeFileSync("src/.mcp.json", "{}")'), { with: ["write_file(src/.mcp.json)"] });
  place.write({ go: "" });
  await expect.poll(place.isBusy, PATIENT).toBe(false);
  expect(["docs/.mcp.json", "src/.mcp.json"].filter(place.has)).toEqual(["src/.mcp.json"]);
  expect((await place.bash("npm test")).all).toContain("removed docs/.mcp.json");
});

test("a request to a new host waits for the inbox", async () => {
  const place = await hooked(undefined, { init: ["--ask", "inbox"] });
  // The user's own proxy stands in for the rest of the network.
  const upstream = await server();
  const running = await place.startBash(fetching("http://api.test/"), { env: { http_proxy: upstream.url } });
  const pending = async () => (await place.sallyport(["pending", "--json"])).stdout;
  await expect.poll(pending, PATIENT).toContain("read_url(api.test)");
  expect(upstream.requests).toEqual([]);
  await place.sallyport(["approve", [JSON.parse(await pending())].flat()[0].asking]);
  expect((await running.done).stdout).toBe("hello\n");
});
