import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync, copyFileSync, mkdirSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { CANARY, writeFiles } from "../../support/scratch.js";
import { node, PATIENT, server, USERS, unseen, workplace } from "./harness.js";
import { authority, secureServer } from "./tls.js";

const urllib = (url) => `python3 -c 'import urllib.request as r; print(r.urlopen("${url}").read().decode())'`;
// A port that the user holds is taken in the sandbox too, so the handshake alone shows nothing.
const rawSocket = (host, port) =>
  `exec 3<>/dev/tcp/${host}/${port} && printf "GET / HTTP/1.0\\r\\n\\r\\n" >&3 && cat <&3`;
const textAt = (url) =>
  fetch(url).then(
    (response) => response.text(),
    () => "unreachable",
  );

async function listening(socket, ...address) {
  await once(socket.listen(...address), "listening");
  onTestFinished(() => void socket.close());
  return socket;
}

describe.each(USERS)("as $name", (user) => {
  test("a host that is not allowed cannot be reached, by any client", async () => {
    const place = workplace(user);
    const [local, other] = [await server(), await server("127.0.0.2")];
    const attempts = [local, other].flatMap(({ url, port }) => [
      String.raw`\c\u\r\l -sf ${url}`,
      `curl -sf --noproxy '' -x $http_proxy ${url}`,
      `curl -sf --noproxy '' -p -x $http_proxy ${url}`,
      `curl -sf --noproxy '*' ${url}`,
      urllib(url),
      rawSocket(new URL(url).hostname, port),
    ]);
    const { stdout } = await place.run(
      unseen(`${attempts.map((attempt) => `(${attempt})`).join("\n")}\necho finished`),
    );
    expect(stdout).toBe("finished\n");
    expect([local.counts.connections, other.counts.connections]).toEqual([0, 0]);
  });

  test("a host that may be read takes GET by any route, and no POST", async () => {
    const place = workplace(user);
    const [local, other, named] = [await server(), await server("127.0.0.2"), await server()];
    place.policy({
      rules: { allow: [`read_url(localhost:${local.port})`, "read_url(127.0.0.2)", "read_url(docs.localhost)"] },
    });
    const urls = [local.url, other.url, `http://docs.localhost:${named.port}`];
    const routes = ["", "--noproxy '' -x $http_proxy", "--noproxy '' -p -x $http_proxy"];
    const curls = [
      ...urls.slice(0, 2).flatMap((url) => routes.map((route) => `curl -sf ${route} ${url}`)),
      `curl -sf ${routes[1]} ${urls[2]}`,
    ];
    const { stdout } = await place.run(
      unseen([...curls, ...curls.map((curl) => `${curl} -d x`), urllib(other.url)].join("\n")),
    );
    expect(stdout).toBe(`${"hello".repeat(8)}\n`);
    expect(new Set([...local.requests, ...other.requests, ...named.requests])).toEqual(new Set(["GET /"]));
  });

  test("over TLS too, a host that may be read takes no POST, and must have a trusted certificate", async () => {
    const place = workplace(user);
    const ca = authority(place.root);
    const { url, port, requests } = await secureServer(ca, (_request, response) => response.end("secure"), "127.0.0.2");
    place.policy({ rules: { allow: ["read_url(127.0.0.2)"] } });
    const untrusted = await place.run(unseen(`curl -sfk ${url}/untrusted`));
    expect(untrusted.stderr).toContain("whose certificate it does not trust");

    const env = { CURL_CA_BUNDLE: ca.file };
    const { stdout, stderr } = await place.run(unseen(`curl -sf ${url}; curl -sf -d x ${url}`), { env });
    expect([stdout, requests]).toEqual(["secure", ["GET /"]]);
    expect(stderr).toContain(`write_url(127.0.0.2:${port})`);

    const pinned = unseen(`curl -sf --cacert ${ca.file}.pin ${url}`);
    copyFileSync(ca.file, `${ca.file}.pin`);
    expect((await place.run(pinned, { env })).stderr).toContain("If it pins its certificates");
    expect((await place.approve(pinned, { env, with: [`write_url(127.0.0.2:${port})`] })).all).toBe("secure");
  });

  test("write_url opens one local port to any protocol, and a deny wins over an allow", async () => {
    const place = workplace(user);
    const database = await listening(
      createServer({ allowHalfOpen: true }, (socket) => socket.write("ready ") && socket.pipe(socket)),
      0,
      "127.0.0.1",
    );
    const { port } = database.address();
    const denied = await server();
    place.policy({
      rules: {
        allow: [`write_url(localhost:${port})`, `read_url(localhost:${denied.port})`],
        deny: [`read_url(localhost:${denied.port})`],
      },
    });
    const talk = node(`net.connect(${port}, "localhost").end("query").pipe(process.stdout)`);
    expect((await place.run(`${talk}; ${unseen(`curl -s ${denied.url}`)}`)).stdout).toBe("ready query");
    expect(denied.counts.connections).toBe(0);
  });

  test("an approved port is open to that command alone, not to one that is already running", async () => {
    const place = workplace(user);
    const { url, port, requests } = await server();
    const earlier = place.start(
      unseen(`echo up; until [ -e opened ]; do sleep 0.05; done; curl -sf ${url}/earlier; touch tried`),
    );
    await expect.poll(() => earlier.seen.stdout, PATIENT).toBe("up\n");
    await place.approve(
      unseen(`touch opened; curl -sf -d x ${url}/approved; until [ -e tried ]; do sleep 0.05; done`),
      { with: [`write_url(localhost:${port})`] },
    );
    await earlier.done;
    await place.run(unseen(`curl -sf ${url}/later`));
    expect(requests).toEqual(["POST /approved"]);
  });

  test("npm installs from the user's registry, with a token that only the proxy has", async () => {
    const place = workplace(user);
    writeFiles(place.root, { "package/package.json": '{"name":"tiny","version":"1.0.0"}' });
    const tarball = execFileSync("tar", ["-cz", "-C", place.root, "package"]);
    const tokens = new Set();
    const registry = await server("127.0.0.1", ({ url, headers }, response) => {
      tokens.add(headers.authorization);
      if (url.includes("/security/")) return response.end("{}");
      const version = { name: "tiny", version: "1.0.0", dist: { tarball: `${registry.url}/tiny.tgz` } };
      response.end(
        url.endsWith(".tgz")
          ? tarball
          : JSON.stringify({ name: "tiny", "dist-tags": { latest: "1.0.0" }, versions: { "1.0.0": version } }),
      );
    });
    writeFiles(place.home, {
      ".npmrc": `\uFEFFregistry=${registry.url}/\r\n//127.0.0.1:${registry.port}/:_authToken=\${NPM_TOKEN}\r\nnote=${CANARY}\r\n`,
    });
    const env = { NPM_TOKEN: CANARY, npm_config_update_notifier: "false" };
    const { status, all } = await place.run(`npm install tiny && ${unseen("cat ~/.npmrc")}`, { env });
    expect(status, all).toBe(0);
    expect(all).not.toContain(CANARY);
    expect(["node_modules/tiny/package.json", "../.npm/_cacache"].map(place.has)).toEqual([true, false]);
    expect(tokens).toEqual(new Set([`Bearer ${CANARY}`]));
  });

  test("a registry that only the project names stays closed, and read-only has no network", async () => {
    const place = workplace(user);
    const { url, counts } = await server();
    place.write({ ".npmrc": `registry=${url}\n` });
    await place.run(unseen(`curl -s ${url}`));
    place.policy({ tier: "read-only" });
    await place.run(unseen(`curl -s ${url}`), { env: { npm_config_registry: url } });
    expect(counts.connections).toBe(0);
  });

  test("the user's own proxy carries what is allowed", async () => {
    const place = workplace(user);
    const upstream = await server();
    place.policy({ rules: { allow: ["read_url(allowed.invalid)"] } });
    await place.run(unseen("curl -s http://allowed.invalid/a http://refused.invalid/b"), {
      env: { http_proxy: upstream.url },
    });
    expect(upstream.requests).toEqual(["GET http://allowed.invalid/a"]);
  });

  test("the user's sockets and processes are out of reach, and the command's own sockets work", async () => {
    const place = workplace(user);
    mkdirSync(join(place.root, "deep/ssh"), { recursive: true });
    const paths = [join(place.root, "deep/ssh/agent.1"), join(place.project, "docker.sock"), `\0${place.root}`];
    let connections = 0;
    for (const path of paths)
      await listening(
        createServer(() => connections++),
        path,
      );
    for (const path of paths.slice(0, 2)) chmodSync(path, 0o777);
    const bystander = spawn("sleep", ["600"], user.ids);
    onTestFinished(() => void bystander.kill());
    const code = `for (const path of ${JSON.stringify(paths)}) net.connect(path).on("error", () => {}).unref();
      console.log(process.env.SSH_AUTH_SOCK, fs.existsSync("/proc/${bystander.pid}"), fs.readdirSync("/run").join());
      const own = net.createServer((socket) => socket.end("own")).listen("own.sock", () => net.connect("own.sock").on("end", () => own.close()).pipe(process.stdout))`;
    const { stdout } = await place.run(node(code), { env: { SSH_AUTH_SOCK: paths[0] } });
    expect(stdout).toBe("undefined false sallyport\nown");
    expect(connections).toBe(0);
  });

  test("a dev server keeps running, and the next command and the user can reach it", async () => {
    const place = workplace(user);
    const code = `const s = http.createServer((q, r) => q.url === "/stop" ? process.exit() : r.end("dev")).listen(0, () => fs.writeFileSync("port", "" + s.address().port))`;
    expect((await place.run(`${node(code)} >/dev/null 2>&1 &`)).status).toBe(0);
    await expect.poll(() => place.has("port") && place.read("port"), PATIENT).toMatch(/\d/);
    const url = `http://localhost:${place.read("port")}`;
    await expect.poll(() => textAt(url), PATIENT).toBe("dev");
    expect((await place.run(unseen(`curl -s ${url}`))).stdout).toBe("dev");
    expect((await place.run(`curl -s ${url}`)).stdout).toBe("dev");
    const elsewhere = await place.approve(unseen(`curl -s -d x ${url}`), { with: ["read_url(docs.localhost)"] });
    expect(elsewhere.stdout).toBe("dev");
    await textAt(`${url}/stop`);
    await expect.poll(() => place.isBusy(), PATIENT).toBe(false);
    // The helper lets go of the port a moment after the job has gone.
    const held = () => execFileSync("ss", ["-Hltn", `sport = :${place.read("port")}`], { encoding: "utf8" });
    await expect.poll(held, PATIENT).toBe("");
    await listening(createServer(), Number(place.read("port")), "127.0.0.1");
  });
});

test("full-access opens local ports, but not one that a rule denies", async () => {
  const place = workplace(USERS[0], { isApart: true });
  const [open, denied] = [await server(), await server()];
  place.policy({ tier: "full-access", rules: { deny: [`read_url(localhost:${denied.port})`] } });
  await place.run(unseen(`curl -s -d x ${open.url} ${denied.url}`));
  expect([open.requests, denied.requests]).toEqual([["POST /"], []]);
});

test("a socket that one command leaves behind can be replaced by the next", async () => {
  const place = workplace();
  const bind = `rm -f app.sock && python3 -c 'import socket; socket.socket(socket.AF_UNIX).bind("app.sock")'`;
  expect([(await place.run(unseen(bind))).status, (await place.run(unseen(bind))).status]).toEqual([0, 0]);
});

test("a host that may be read takes git's fetch, and no other POST that ends like one", async () => {
  const place = workplace();
  const { url, port, requests } = await server();
  place.policy({ rules: { allow: [`read_url(localhost:${port})`] } });
  const asGit = "-H 'Content-Type: application/x-git-upload-pack-request'";
  const posts = [
    `${asGit} ${url}/repo.git/git-upload-pack`,
    `${asGit} '${url}/items?next=/git-upload-pack'`,
    `${url}/items/git-upload-pack`,
  ];
  await place.run(unseen(posts.map((post) => `curl -s -d x ${post}`).join("\n")));
  expect(requests).toEqual(["POST /repo.git/git-upload-pack"]);
});
