// There is no Mac here. This makes a copy of the built package that takes the platform for darwin, and that starts the
// programs beside this file in place of a Mac's own.
import { cpSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";

const REPOSITORY = resolve(import.meta.dirname, "../../..");
const COPY = join(REPOSITORY, "node_modules/.cache/sallyport-mac");
export const MAC_BIN = join(COPY, "dist/sallyport.cjs");

const CHANGES = {
  "process.platform": '"darwin"',
  '"/dev/ttys"': '"/dev/pts/"',
  ...Object.fromEntries(
    ["/usr/bin/sandbox-exec", "/usr/sbin/netstat", "/bin/ps", "/usr/sbin/lsof"].map((path) => [
      `"${path}"`,
      JSON.stringify(join(import.meta.dirname, path.split("/").at(-1))),
    ]),
  ),
};

export function setup() {
  rmSync(COPY, { recursive: true, force: true });
  for (const name of ["dist", "package.json"]) cpSync(join(REPOSITORY, name), join(COPY, name), { recursive: true });
  for (const name of readdirSync(join(COPY, "dist")).filter((each) => /\.c?js$/.test(each))) {
    const path = join(COPY, "dist", name);
    const changed = (text, [from, to]) => text.replaceAll(from, to);
    writeFileSync(path, Object.entries(CHANGES).reduce(changed, readFileSync(path, "utf8")));
  }
}
