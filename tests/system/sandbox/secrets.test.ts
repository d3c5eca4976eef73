import { execFileSync, spawnSync } from "node:child_process";
import { chmodSync, cpSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { WebSocketServer } from "ws";
import { shellQuote } from "../../../src/model/text.js";
import { BIN, writeFiles } from "../../support/scratch.js";
import { hooked } from "../hooked.js";
import { isMounted, node, PATIENT, server, USERS, unseen, workplace } from "./harness.js";
import { authority, secureServer } from "./tls.js";

const RANDOM = "Zq7hunter2xK9mW4pLr8TtY3";
const KEY = `${"sk"}_live_${RANDOM}`;
const TOKEN = `${"ghp"}_${RANDOM}vB6nC1dF5gJ0`;
const ENV = `PORT=3000\nVITE_API=https://api.example.com\nSTRIPE_KEY=${KEY}\n`;
/** Masking would hide a leak from these tests, so what code sees is printed in hex. */
const hexOf = (path) => `od -An -v -tx1 ${path} | tr -d ' \\n'`;
const fromHex = (text) => Buffer.from(text.trim(), "hex").toString();

const foundIn = (directory, text) => spawnSync("grep", ["-rsah", text, directory], { encoding: "utf8" }).stdout;

describe.each(USERS)("as $name", (user) => {
  test("code sees stand-ins, the agent is told, and the real file stays as it is", async () => {
    const place = workplace(user);
    place.write({
      ".env": ENV,
      "api/.env.local": "DB_PASSWORD=postgres\n",
      "api/.env.example": "DB_PASSWORD=postgres\n",
    });
    expect((await place.run(unseen("true"))).all).toBe("");
    const first = await place.run(unseen(hexOf(".env")));
    expect(fromHex(first.stdout)).toMatch(
      /^PORT=3000\nVITE_API=https:\/\/api.example.com\nSTRIPE_KEY=sk_live_\w{24}\n$/,
    );
    expect(fromHex(first.stdout)).not.toContain(RANDOM);
    expect(first.stderr).toMatch(/STRIPE_KEY in \.env.*send_secret.*use_file\(\.env\)/);
    expect((await place.run(unseen("cat .env"))).stdout).toBe(fromHex(first.stdout));

    // Only a committed template makes a value plain.
    expect((await place.run(unseen("cat api/.env.local"))).stdout).toMatch(/^DB_PASSWORD=(?!postgres)[a-z]{8}\n$/);
    place.git("add", "api/.env.example");
    place.git("commit", "-qm", "Add a template");
    expect(fromHex((await place.run(unseen(hexOf("api/.env.local")))).stdout)).toBe("DB_PASSWORD=postgres\n");

    const changing = await place.run(
      unseen("echo x >> .env; chmod u+w .env; echo x > .env; sed -i s/3/4/ .env; rm -f .env; mv .env x"),
    );
    expect(place.read(".env")).toBe(ENV);
    expect(changing.stderr).toContain("write_file(.env)");
  });

  test("a stand-in is never staged, committed, or restored by undo", async () => {
    const place = workplace(user);
    place.write({ ".env.production": ENV, ".env.staging": ENV });
    place.git("add", ".env.production");
    place.git("commit", "-qm", "Add settings");
    const stage =
      "git update-index --no-assume-unchanged .env.production; git add -A; git add -f .env .env.staging .env.production";
    await place.run(unseen(`echo made > made.txt; ${stage}; git commit -qm All`));
    await place.run(`${unseen(stage)}; git commit -qm Staged`);
    await place.sallyport(["undo", "--yes"]);
    for (const revision of ["HEAD", ""]) expect(place.git("show", `${revision}:.env.production`)).toBe(ENV);
    expect(place.git("ls-files", ".env", ".env.staging")).toBe("");
    expect([".env.production", ".env.staging"].map(place.read)).toEqual([ENV, ENV]);
  });

  test("a bound key reaches its host, and nothing else ever holds it", async () => {
    const place = workplace(user);
    const ca = authority(place.root);
    const received = { api: [], other: [] };
    const other = await secureServer(ca, (request, response, body) => {
      received.other.push(JSON.stringify([request.url, request.headers, body]));
      response.end("other");
    });
    const api = await secureServer(ca, ({ url, headers }, response, body) => {
      received.api.push({ url, authorization: headers.authorization, body });
      if (url === "/away") return response.writeHead(307, { location: `${other.url}/?k=${KEY}` }).end();
      response
        .writeHead(200, { "content-encoding": "gzip", "x-key": KEY })
        .end(gzipSync(`${headers.authorization} ${body}`));
    });
    place.write({ ".env": ENV });
    place.policy({
      rules: { allow: [`send_secret(STRIPE_KEY@localhost:${api.port})`, `read_url(localhost:${other.port})`] },
    });
    const script = `. ./.env; exec 3> seen
      curl -si --compressed -H "Authorization: Bearer $STRIPE_KEY" -d "key=$STRIPE_KEY" "${api.url}/charge?k=$STRIPE_KEY" >&3
      curl -s --compressed -u "$STRIPE_KEY:" --noproxy '' ${api.url}/basic >&3
      curl -si --location-trusted -H "Authorization: Bearer $STRIPE_KEY" ${api.url}/away >&3
      curl -s --compressed -H "Host: other.localhost" -H "Authorization: $STRIPE_KEY" ${api.url}/fronted >&3
      cat /proc/[0-9]*/environ >&3 2>/dev/null; true`;
    const { all } = await place.run(unseen(script), { env: { NODE_EXTRA_CA_CERTS: ca.file } });
    const basic = Buffer.from(`${KEY}:`).toString("base64");
    expect(received.api.slice(0, 3)).toEqual([
      { url: `/charge?k=${KEY}`, authorization: `Bearer ${KEY}`, body: `key=${KEY}` },
      { url: "/basic", authorization: `Basic ${basic}`, body: "" },
      { url: "/away", authorization: `Bearer ${KEY}`, body: "" },
    ]);
    expect(received.other).toEqual([expect.stringContaining("Bearer sk_live_")]);
    expect(place.read("seen")).toMatch(/Bearer sk_live_\w+ key=sk_live_/);
    const elsewhere = [
      all,
      place.read("seen"),
      foundIn(place.stateDir, RANDOM),
      ...received.other,
      JSON.stringify(received.api.slice(3)),
    ];
    expect(elsewhere.filter((text) => text.includes(RANDOM) || text.includes(basic))).toEqual([]);
    expect(all).toContain(`send_secret(STRIPE_KEY@localhost:${other.port})`);
  });

  test("a secret that the user saves or creates is covered while a server runs, and code keeps its own", async () => {
    const place = workplace(user);
    place.write({ ".env": ENV });
    const paths = ".env .env.local src/deep/new.key";
    const job = place.start(
      unseen(`echo mine > own.key; echo A=mine > .env.test; sleep 0.5; cat own.key .env.test; rm own.key
        until [ -e go ]; do sleep 0.05; done; cat ${paths} > seen; rm -f ${paths}`),
    );
    await expect.poll(() => job.seen.stdout, PATIENT).toBe("mine\nA=mine\n");
    await new Promise((resolve) => setTimeout(resolve, 1000));
    execFileSync("sed", ["-i", "s/3000/4000/", join(place.project, ".env")]);
    place.write({ ".env.local": `OTHER_KEY=${RANDOM}\n`, "src/deep/new.key": RANDOM });
    await expect.poll(() => isMounted(`${place.project}/src/deep/new.key`), PATIENT).toBe(true);
    place.write({ go: "" });
    await job.done;
    expect(place.read("seen")).toMatch(/^PORT=4000\n.*\nSTRIPE_KEY=.*\nOTHER_KEY=\w+\n$/);
    expect(place.read("seen")).not.toContain(RANDOM);
    expect(paths.split(" ").map(place.has)).toEqual([true, true, true]);
  });
});

test("a secret variable has a stand-in, and a refused host is offered send_secret, which then works", async () => {
  const place = workplace();
  const ca = authority(place.root);
  const keys = [];
  const api = await secureServer(ca, ({ headers }, response) => response.end(`${keys.push(headers["x-key"])}`));
  const env = {
    API_TOKEN: RANDOM,
    SKIP_AUTH: "true",
    JAVA_OPTS: `-Xmx1g -Ddb.password=${RANDOM}`,
    SSL_CERT_FILE: ca.file,
  };
  const seen = await place.run(unseen(`echo $API_TOKEN $SKIP_AUTH $JAVA_OPTS | ${hexOf("-")}`), { env });
  expect(fromHex(seen.stdout)).toMatch(/^(\w{24}) true -Xmx1g -Ddb.password=\1\n$/);
  expect(fromHex(seen.stdout)).not.toContain(RANDOM);

  const call = unseen(`curl -s --noproxy '' -H "x-key: $API_TOKEN" -d x ${api.url}`);
  const refused = await place.run(call, { env });
  const rule = `send_secret(API_TOKEN@localhost:${api.port})`;
  expect([refused.status !== 0, keys]).toEqual([true, []]);
  expect(refused.stderr).toContain(`--with '${rule}'`);
  expect((await place.approve(call, { env, with: [rule] })).all).toBe("1");
  await place.run(call, { env });
  expect(keys).toEqual([RANDOM]);
});

test("a real value goes to no host with a bad certificate, and to no server of the sandbox's own", async () => {
  const place = workplace();
  const impostor = await secureServer(authority(place.root), (_request, response) => response.end("hello"));
  const idle = await server();
  await idle.close();
  place.write({ ".env": ENV });
  place.policy({ rules: { allow: [impostor, idle].map(({ port }) => `send_secret(STRIPE_KEY@localhost:${port})`) } });
  const own = node(
    `http.createServer((q, r) => r.end(Buffer.from(q.headers.key).toString("hex"), process.exit)).listen(${idle.port})`,
  );
  const { stdout, stderr } = await place.run(
    unseen(`. ./.env; curl -sk -o /dev/null -H "key: $STRIPE_KEY" ${impostor.url}
      ${own} & until curl -sf --noproxy '' -H "key: $STRIPE_KEY" ${idle.url}; do sleep 0.1; done`),
  );
  expect(impostor.requests).toEqual([]);
  expect(stderr).toContain("whose certificate it does not trust");
  expect(fromHex(stdout)).toMatch(/^sk_live_(?!Zq7)/);
});

test("use_file gives code the real file, and the output still shows no secret", async () => {
  const place = workplace();
  place.write({ ".env": `${ENV}DB_PASSWORD=letmein\n` });
  place.policy({ rules: { allow: ["use_file(.env)"] } });
  const { all } = await place.run(unseen("cp .env dist/copy; cat .env"));
  expect(place.read("dist/copy")).toBe(place.read(".env"));
  expect(all).toBe(`${ENV.replace(KEY, "[redacted]")}DB_PASSWORD=[redacted]\n`);
  expect((await place.run("grep -r PORT= . --include=.env")).stdout).toBe("");
  expect((await place.approve("cat .env")).stdout).toContain(KEY);
});

test("a file that code may use stays read-only after the user saves it", async () => {
  const place = workplace();
  place.policy({ rules: { allow: ["use_file(.env)"] } });
  const job = place.start(unseen("echo up; until [ -e go ]; do sleep 0.05; done; grep -c SAVED .env; rm -f .env"));
  await expect.poll(() => job.seen.stdout, PATIENT).toBe("up\n");
  execFileSync("sed", ["-i", "s/OWNER/SAVED/", join(place.project, ".env")]);
  await expect.poll(() => isMounted(`${place.project}/.env`), PATIENT).toBe(true);
  place.write({ go: "" });
  expect([(await job.done).stdout, place.has(".env")]).toEqual(["up\n1\n", true]);
});

test("a WebSocket to a bound host gets the real key, and then talks both ways", async () => {
  const place = workplace();
  const api = await server();
  const sockets = new WebSocketServer({ server: api.http });
  sockets.on("connection", (socket, { headers }) =>
    socket.on("message", (text) => socket.send(`${text} ${headers.key === KEY}`)),
  );
  place.write({ ".env": ENV });
  cpSync(join(dirname(BIN), "../node_modules/ws"), join(place.project, "node_modules/ws"), {
    recursive: true,
    dereference: true,
  });
  place.policy({ rules: { allow: [`send_secret(STRIPE_KEY@localhost:${api.port})`] } });
  const client = `const s = new (require("ws"))("ws://127.0.0.1:${api.port}", { headers: { key: process.env.STRIPE_KEY } });
    s.on("open", () => s.send("real:")).on("message", (text) => { console.log(String(text)); s.close(); })`;
  expect((await place.run(unseen(`set -a; . ./.env; ${node(client)}`))).all).toBe("real: true\n");
});

test("the agent is told where a stand-in ends up in a build", async () => {
  const place = workplace();
  place.write({ ".env": ENV });
  const { stderr } = await place.run(unseen(". ./.env; mkdir dist/assets; echo $STRIPE_KEY > dist/assets/app.js"));
  expect(stderr).toContain("the real STRIPE_KEY, so dist/assets/app.js now holds its stand-in");
});

test("code reads and changes committed fixtures and public keys", async () => {
  const place = workplace();
  const { file } = authority(place.root);
  place.write({
    "tests/.env": "API_KEY=fixture\n",
    "test/server.key": "fixture\n",
    "keys/issuer.pem": readFileSync(file, "utf8"),
  });
  place.git("add", "-f", "tests", "test");
  place.git("commit", "-qm", "Add fixtures");
  const { all } = await place.run(
    unseen("cat tests/.env test/server.key; head -1 keys/issuer.pem; rm test/server.key"),
  );
  expect(all).toBe("API_KEY=fixture\nfixture\n-----BEGIN CERTIFICATE-----\n");
  await place.sallyport(["undo", "--yes"]);
  expect(place.read("test/server.key")).toBe("fixture\n");
});

describe("masking", () => {
  test("tokens in settings and in history do not reach the model", async () => {
    const place = workplace();
    place.write({ ".env.production": `OLD_SECRET=${RANDOM}old\n` });
    place.git("add", ".env.production");
    place.git("commit", "-qm", "Add settings");
    place.git("rm", "-q", ".env.production");
    place.git("commit", "-qm", "Remove settings");
    place.git("remote", "set-url", "origin", `https://dev:${RANDOM}url@example.com/dev/project.git`);
    place.write({
      ".mcp.json": JSON.stringify({ mcpServers: { a: { headers: { Authorization: `Bearer ${RANDOM}mcp` } } } }),
      ".claude/settings.local.json": JSON.stringify({ env: { FORGE: TOKEN } }),
    });
    for (const command of [
      "cat .mcp.json",
      "cat .claude/settings.local.json",
      "cat .git/config",
      unseen("git log -p --color"),
    ]) {
      const { status, stdout } = await place.run(command);
      expect([status, stdout.includes("[redacted]"), stdout.includes(RANDOM)]).toEqual([0, true, false]);
    }
  });

  test("a host is not shown the secrets in a service's logs", async () => {
    const place = await hooked();
    place.write({ ".env": ENV });
    writeFiles(place.home, { ".local/bin/docker": `#!/bin/sh\necho "api: starting with ${KEY}"\n` });
    chmodSync(join(place.home, ".local/bin/docker"), 0o755);
    const env = { PATH: `${place.home}/.local/bin:${place.env.PATH}` };
    expect((await place.bash("docker logs api", { env })).all).toBe("api: starting with [redacted]\n");
  });

  test("a job that outlives its command is still masked, and a pipe between parts is not", async () => {
    const place = workplace();
    place.write({ "data/token.txt": `${TOKEN}\n` });
    const late = await place.run(unseen("(sleep 1.5; cat data/token.txt) &"));
    expect(late.stdout).toBe("[redacted]\n");
    writeFiles(place.root, { "bin/deployer": "#!/bin/sh\ncat > received\n" });
    execFileSync("chmod", ["+x", join(place.root, "bin/deployer")]);
    place.policy({ rules: { allow: ["unconfined(deployer *)"] } });
    await place.run(`${unseen("cat data/token.txt")} | deployer`, {
      env: { PATH: `${place.root}/bin:${place.env.PATH}` },
    });
    expect(place.read("received")).toBe(`${TOKEN}\n`);
  });

  test("a program on a terminal still has one, with its size, its input and its exit code", async () => {
    const place = workplace();
    place.write({ "data/token.txt": `${TOKEN}\n` });
    const script = "test -t 0 -a -t 1 -a -t 2 && stty size; cat data/token.txt; read -r line; echo got $line; exit 7";
    const line = `stty rows 31 cols 97; ${[process.execPath, BIN, "run", "--", unseen(script)].map(shellQuote).join(" ")}`;
    const job = place.launch(["script", "-qefc", line, "/dev/null"], { keepsInput: true });
    await expect.poll(() => job.seen.stdout, PATIENT).toBe("31 97\r\n[redacted]\r\n");
    job.child.stdin.write("typed\n");
    expect(await job.done).toMatchObject({ status: 7, stdout: "31 97\r\n[redacted]\r\ntyped\r\ngot typed\r\n" });
  });
});
