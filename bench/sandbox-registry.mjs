// `node sandbox-registry.mjs DIRECTORY COUNT` serves that many packages over HTTPS on loopback, and prints a lock file for them.
import { execFileSync } from "node:child_process";
import { createHash, randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:https";
import { authority } from "../tests/support/authority.js";
import { writeFiles } from "../tests/support/scratch.js";

const [directory, count] = process.argv.slice(2);
const tarballs = new Map();
for (let index = 0; index < Number(count); index++) {
  const name = `part-${index}`;
  const files = Array.from({ length: 10 }, (_, file) => [
    `package/${file}.js`,
    `// ${randomBytes(2000).toString("hex")}\n`,
  ]);
  writeFiles(directory, {
    ...Object.fromEntries(files),
    "package/package.json": JSON.stringify({ name, version: "1.0.0" }),
  });
  tarballs.set(name, execFileSync("tar", ["-cz", "-C", directory, "package"]));
}

const { file: cafile, ...identity } = authority(directory);
const server = createServer(identity, ({ url }, response) => response.end(tarballs.get(url.split("/")[1])));
await once(server.listen(0, "127.0.0.1"), "listening");
const registry = `https://127.0.0.1:${server.address().port}`;
const packages = [...tarballs].map(([name, bytes]) => [
  `node_modules/${name}`,
  {
    version: "1.0.0",
    resolved: `${registry}/${name}/-/${name}-1.0.0.tgz`,
    integrity: `sha512-${createHash("sha512").update(bytes).digest("base64")}`,
  },
]);
const dependencies = Object.fromEntries([...tarballs.keys()].map((name) => [name, "1.0.0"]));
const lock = { lockfileVersion: 3, packages: { "": { dependencies }, ...Object.fromEntries(packages) } };
console.log(JSON.stringify({ registry, cafile, dependencies, lock }));
process.stdin.on("end", () => process.exit()).resume();
