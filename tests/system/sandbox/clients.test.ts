// Real clients, through the proxy's opened TLS. Each reaches a company's private registry as its user would: by a
// name, through the company's proxy, with the company's authority. All of it is on loopback.
import { execFileSync, spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { connect } from "node:net";
import { dirname, join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { writeFiles } from "../../support/scratch.js";
import { node, unseen, workplace } from "./harness.js";
import { authority, secureServer } from "./tls.js";

const HOST = "packages.example.invalid";
const URL = `https://${HOST}`;
const TOKEN = "Zq7hunter2xK9mW4pLr8TtY3";
const LOGINS = [`Bearer ${TOKEN}`, `Basic ${Buffer.from(`dev:${TOKEN}`).toString("base64")}`, TOKEN];

const located = (program) => spawnSync("bash", ["-c", `command -v ${program}`], { encoding: "utf8" }).stdout.trim();

/** `.ci/run` installs every client, and there a missing one is a failure. */
const clientTest = (program, name, body) =>
  test.skipIf(!located(program) && !process.env.SALLYPORT_ALL_CLIENTS)(`${program} ${name}`, () => body(program));

function archive(place, files, format) {
  const cwd = join(place.root, `archive-${format}`);
  writeFiles(cwd, files);
  if (format === "tgz") return execFileSync("tar", ["-cz", ...Object.keys(files)], { cwd });
  const zip = "import sys, zipfile\nwith zipfile.ZipFile('all.zip', 'w') as z: [z.write(n) for n in sys.argv[1:]]";
  execFileSync("/usr/bin/python3", ["-c", zip, ...Object.keys(files)], { cwd });
  return readFileSync(join(cwd, "all.zip"));
}

/** `pages` are by path. A private registry answers only with a login. */
async function company(program, pagesFor, { isPrivate = true } = {}) {
  const place = workplace();
  const ca = authority(place.root);
  const pages = pagesFor(place);
  const { port, requests } = await secureServer(ca, ({ url, headers }, response, body) => {
    const page = pages[url.replace(/\?.*/, "")];
    if (isPrivate && !LOGINS.includes(headers.authorization)) return response.writeHead(401).end();
    if (typeof page === "function") return page(response, body);
    const type = url.startsWith("/simple") ? "text/html" : "application/json";
    response.writeHead(page === undefined ? 404 : 200, { "content-type": type }).end(page);
  });
  const proxy = createServer().on("connect", ({ url }, socket) => {
    socket.on("error", () => {});
    if (url !== `${HOST}:443`) return socket.end("HTTP/1.1 403 Forbidden\r\n\r\n");
    socket.write("HTTP/1.1 200 OK\r\n\r\n");
    socket.pipe(connect(port, "127.0.0.1").on("error", () => {})).pipe(socket);
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void proxy.close());
  const env = {
    PATH: `${dirname(located(program))}:${place.env.PATH}`,
    https_proxy: `http://127.0.0.1:${proxy.address().port}`,
    SSL_CERT_FILE: ca.file,
    npm_config_update_notifier: "false",
  };
  const run = (script, more) => place.run(unseen(script), { env: { ...env, ...more } });
  async function succeeds(script, more) {
    const { status, all, stdout } = await run(script, more);
    expect(status, all).toBe(0);
    return stdout;
  }
  return { place, requests, run, succeeds };
}

async function npmCompany(program) {
  const made = await company(program, (place) => {
    const tarball = archive(place, { "package/package.json": '{"name":"tiny","version":"1.0.0"}' }, "tgz");
    const dist = { tarball: `${URL}/tiny/-/tiny-1.0.0.tgz`, shasum: createHash("sha1").update(tarball).digest("hex") };
    const versions = { "1.0.0": { name: "tiny", version: "1.0.0", dist } };
    return {
      "/tiny": JSON.stringify({
        name: "tiny",
        "dist-tags": { latest: "1.0.0" },
        versions,
        time: { "1.0.0": "2020-01-01T00:00:00Z" },
      }),
      "/tiny/-/tiny-1.0.0.tgz": tarball,
      "/-/npm/v1/security/advisories/bulk": "{}",
    };
  });
  writeFiles(made.place.home, { ".npmrc": `registry=${URL}/\n//${HOST}/:_authToken=${TOKEN}\n` });
  made.place.write({ "package.json": '{"name":"app","version":"1.0.0","dependencies":{"tiny":"1.0.0"}}' });
  return made;
}

clientTest("npm", "installs and audits with no token inside, and cannot publish", async (program) => {
  const { place, requests, run, succeeds } = await npmCompany(program);
  await succeeds(
    "npm install && npm ci --prefer-online && npm audit && cp $(npm config get userconfig) seen && env >> seen",
  );
  expect(place.has("node_modules/tiny/package.json")).toBe(true);
  expect(place.read("seen")).not.toContain(TOKEN);
  expect(requests).toContain("POST /-/npm/v1/security/advisories/bulk");

  const before = requests.length;
  const { status, stderr } = await run(`npm publish --//${HOST}/:_authToken=its-own`);
  expect([status, requests.slice(before).filter((request) => !request.startsWith("GET "))]).toEqual([1, []]);
  expect(stderr).toContain(`write_url(${HOST})`);
});

for (const client of ["pnpm", "yarn", "bun"])
  clientTest(client, "installs", async (program) => {
    const { place, succeeds } = await npmCompany(program);
    await succeeds(`${program} install`);
    expect(place.has("node_modules/tiny/package.json")).toBe(true);
  });

clientTest("pnpm", "takes turns with the user in one node_modules, and leaves their store alone", async (program) => {
  const { place, succeeds } = await npmCompany(program);
  const env = { PATH: `${dirname(located(program))}:${place.env.PATH}`, PNPM_HOME: `${place.home}/Library/pnpm` };
  const byHand = (line) => place.launch(["bash", "-c", line], { env }).done;
  place.write({ "package.json": "{}", "one/package.json": '{"name":"one"}' });
  expect(await byHand("rm -r node_modules; pnpm add file:one")).toMatchObject({ status: 0 });
  const store = async () => (await byHand('find "$PNPM_HOME" -type f | sort')).stdout;
  const before = await store();
  await succeeds("pnpm add tiny", env);
  expect([place.has("node_modules/tiny"), await store()]).toEqual([true, before]);
  expect(await byHand("pnpm remove tiny")).toMatchObject({ status: 0 });
});

clientTest("yarn-berry", "installs", async (program) => {
  const { place, succeeds } = await npmCompany(program);
  writeFiles(place.home, {
    ".npmrc": "",
    ".yarnrc.yml": `npmRegistryServer: "${URL}"\nnpmAuthToken: ${TOKEN}\nenableTelemetry: false\nnodeLinker: node-modules\n`,
  });
  await succeeds(`${program} install`);
  expect(place.has("node_modules/tiny/package.json")).toBe(true);
});

const wheelPages = (place) => ({
  "/simple/tiny/": '<a href="/tiny-1.0-py3-none-any.whl">tiny-1.0-py3-none-any.whl</a>',
  "/tiny-1.0-py3-none-any.whl": archive(
    place,
    {
      "tiny.py": "",
      "tiny-1.0.dist-info/METADATA": "Metadata-Version: 2.1\nName: tiny\nVersion: 1.0\n",
      "tiny-1.0.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
      "tiny-1.0.dist-info/RECORD": "",
    },
    "zip",
  ),
});

clientTest("python3", "installs with pip", async (program) => {
  const { place, succeeds } = await company(program, wheelPages);
  writeFiles(place.home, { ".config/pip/pip.conf": `[global]\nindex-url = https://dev:${TOKEN}@${HOST}/simple\n` });
  await succeeds("/usr/bin/python3 -m venv .venv && .venv/bin/pip install tiny && .venv/bin/python -c 'import tiny'");
});

clientTest("uv", "installs", async (program) => {
  const { place, succeeds } = await company(program, wheelPages);
  writeFiles(place.home, { ".netrc": `machine ${HOST}\n  login dev\n  password ${TOKEN}\n` });
  await succeeds("uv pip install --python /usr/bin/python3 --target libs tiny", { UV_DEFAULT_INDEX: `${URL}/simple` });
  expect(place.has("libs/tiny.py")).toBe(true);
});

clientTest("cargo", "fetches", async (program) => {
  const { place, succeeds } = await company(program, (where) => {
    const files = {
      "tiny-1.0.0/Cargo.toml": '[package]\nname = "tiny"\nversion = "1.0.0"\n',
      "tiny-1.0.0/src/lib.rs": "",
    };
    const crate = archive(where, files, "tgz");
    const cksum = createHash("sha256").update(crate).digest("hex");
    return {
      "/index/config.json": JSON.stringify({ dl: `${URL}/crates`, "auth-required": true }),
      "/index/ti/ny/tiny": JSON.stringify({ name: "tiny", vers: "1.0.0", deps: [], cksum, features: {} }),
      "/crates/tiny/1.0.0/download": crate,
    };
  });
  writeFiles(place.home, {
    ".cargo/config.toml": `[registry]\nglobal-credential-providers = ["cargo:token"]\n[registries.corp]\nindex = "sparse+${URL}/index/"\n`,
    ".cargo/credentials.toml": `[registries.corp]\ntoken = "${TOKEN}"\n`,
  });
  place.write({
    "Cargo.toml":
      '[package]\nname = "app"\nversion = "1.0.0"\n[dependencies]\ntiny = { version = "1", registry = "corp" }\n',
    "src/lib.rs": "",
  });
  await succeeds("cargo fetch", { RUSTUP_HOME: process.env.RUSTUP_HOME ?? `${process.env.HOME}/.rustup` });
});

clientTest("go", "downloads", async (program) => {
  const { place, succeeds } = await company(program, (where) => ({
    "/example.com/tiny/@v/v1.0.0.info": '{"Version":"v1.0.0"}',
    "/example.com/tiny/@v/v1.0.0.mod": "module example.com/tiny\n",
    "/example.com/tiny/@v/v1.0.0.zip": archive(
      where,
      { "example.com/tiny@v1.0.0/go.mod": "module example.com/tiny\n" },
      "zip",
    ),
  }));
  place.write({ "go.mod": "module app\nrequire example.com/tiny v1.0.0\n" });
  // A Mac's Go reads no file of authorities.
  const untrusting = process.env.SALLYPORT_TEST_BIN ? "SSL_CERT_FILE=/dev/null SSL_CERT_DIR=/dev/null" : "";
  await succeeds(`${untrusting} go mod download example.com/tiny`, {
    GOPROXY: `https://dev:${TOKEN}@${HOST}`,
    GOSUMDB: "off",
    GOFLAGS: "-modcacherw",
  });
  expect(place.read("go.sum")).toContain("example.com/tiny v1.0.0 h1:");
});

const pom = (rest) => `<project><modelVersion>4.0.0</modelVersion><packaging>pom</packaging>${rest}</project>`;
const PARENT = "<groupId>corp</groupId><artifactId>parent</artifactId><version>1</version>";
const PARENT_PAGES = () => ({ "/corp/parent/1/parent-1.pom": pom(PARENT) });

clientTest("mvn", "resolves", async (program) => {
  const { place, requests, succeeds } = await company(program, PARENT_PAGES, { isPrivate: false });
  place.policy({ rules: { allow: [`read_url(${HOST})`] } });
  const repository = `<repositories><repository><id>central</id><url>${URL}</url></repository></repositories>`;
  place.write({ "pom.xml": pom(`<parent>${PARENT}<relativePath/></parent><artifactId>app</artifactId>${repository}`) });
  await succeeds("mvn -B -Dmaven.repo.local=dist/repository validate");
  expect(requests).toContain("GET /corp/parent/1/parent-1.pom");
});

/** Seatbelt cannot show a copy in a file's place, which is where Maven and Gradle look. */
const linuxTest = test.skipIf(process.env.SALLYPORT_TEST_BIN);

linuxTest("mvn logs in to the user's mirror with a password that it never holds", async () => {
  const { place, run, succeeds } = await company("mvn", PARENT_PAGES);
  const server = (id) => `<server><id>${id}</id><username>dev</username><password>${TOKEN}</password></server>`;
  const settings = (
    servers,
  ) => `\uFEFF<?xml version="1.0"?>\r\n<settings xmlns="http://maven.apache.org/SETTINGS/1.0.0">
    <!-- was ${TOKEN} --><servers>${servers}</servers>
    <mirrors><mirror><id>corp</id><mirrorOf>*</mirrorOf><url>${URL}</url></mirror></mirrors></settings>`;
  writeFiles(place.home, { ".m2/settings.xml": settings(server("corp")) });
  place.write({ "pom.xml": pom(`<parent>${PARENT}<relativePath/></parent><artifactId>app</artifactId>`) });
  // Java takes its home from the password file, and not from HOME.
  const validate = "mvn -B -s ~/.m2/settings.xml -Dmaven.repo.local=dist/repository validate";
  expect(await run(validate)).toMatchObject({ status: 0, stderr: expect.not.stringContaining("sallyport") });
  await succeeds("cp ~/.m2/settings.xml seen.xml");
  expect(place.read("seen.xml")).not.toContain(TOKEN);
  writeFiles(place.home, {
    ".m2/settings.xml": settings(server("corp").replace(TOKEN, "${env.CORP_TOKEN}") + server("releases")),
  });
  const again = await run(validate.replace("dist/", "dist/empty-"), { CORP_TOKEN: TOKEN });
  expect(again).toMatchObject({ status: 0, stderr: expect.stringContaining("use_file(~/.m2/settings.xml)") });
});

linuxTest("Gradle's login is bound to the address beside it, and to no other", async () => {
  const { place, succeeds } = await company("curl", PARENT_PAGES);
  const properties = `corpUrl=${URL}/corp\r\ncorpUser=dev\r\ncorpPassword : ${TOKEN}\r\notherPassword=${TOKEN}\r\norg.gradle.caching=true\r\n`;
  writeFiles(place.home, { ".gradle/gradle.properties": properties });
  await succeeds("cp ~/.gradle/gradle.properties seen.txt");
  expect(place.read("seen.txt")).toMatch(
    /caching = true\ncorpUrl = .*\ncorpUser = withheld\ncorpPassword = withheld\n$/,
  );
  const statusOf = (path) => succeeds(`curl -so /dev/null -w '%{http_code}' -u withheld:withheld ${URL}${path}`);
  expect([await statusOf("/corp/parent/1/parent-1.pom"), await statusOf("/other")]).toEqual(["200", "401"]);
});

clientTest("git", "and curl read from a host, and send it nothing", async (program) => {
  const serve = (place, options, type, head) => (response, body) =>
    response
      .writeHead(200, { "content-type": `application/x-git-upload-pack-${type}` })
      .end(
        Buffer.concat([
          Buffer.from(head),
          execFileSync("git", ["upload-pack", "--stateless-rpc", ...options, place.project], { input: body }),
        ]),
      );
  const pages = (place) => ({
    "/page": "hello",
    "/app.git/info/refs": serve(place, ["--advertise-refs"], "advertisement", "001e# service=git-upload-pack\n0000"),
    "/app.git/git-upload-pack": serve(place, [], "result", ""),
  });
  const { place, requests, run, succeeds } = await company(program, pages, { isPrivate: false });
  place.policy({ rules: { allow: [`read_url(${HOST})`] } });
  expect(
    await succeeds(`git clone -q ${URL}/app.git dist/copy && cat dist/copy/README.md && curl -sf ${URL}/page`),
  ).toBe("# Project\nhello");
  const before = requests.length;
  const uploads = [
    "-d x",
    "-T README.md",
    "-X GET -d x",
    "-H 'X-HTTP-Method-Override: DELETE'",
    "-H 'Host: other.example.invalid'",
  ];
  await run(
    [
      ...uploads.map((options) => `curl -s ${options} ${URL}/page`),
      `curl -s -d x ${URL}/app.git/git-receive-pack`,
    ].join("\n"),
  );
  expect(requests.slice(before)).toEqual([]);
  expect((await run("curl -so saved https://closed.example.invalid/file")).status).not.toBe(0);
});

clientTest("node", "reads a registry with fetch", async (program) => {
  const { succeeds } = await npmCompany(program);
  expect(await succeeds(node(`fetch("${URL}/tiny").then((r) => r.json()).then(({ name }) => console.log(name))`))).toBe(
    "tiny\n",
  );
});
