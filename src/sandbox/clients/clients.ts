// Two common clients ignore HTTP_PROXY. This points them at the sandbox's proxy, in ways that print nothing.
import { writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { resolveExisting } from "../../analysis/site.js";
import type { Environment } from "../../model/site.js";
import { entryAt, textAt } from "../../platform/files.js";
import { builtFile } from "../../platform/install.js";
import { searchPath } from "../../platform/programs.js";
import { type Mounts, mountAbove, showsDisk } from "../layout/mounts.js";

const INSIDE = "/run/sallyport";

/** The runtimes that `java` and JAVA_HOME stand for. */
function javaHomes(env: Environment): string[] {
  const onPath = searchPath(env).find((directory) => entryAt(`${directory}/java`));
  const homes = [env.JAVA_HOME, onPath && dirname(dirname(resolveExisting(`${onPath}/java`)))];
  return homes.filter((home): home is string => home?.startsWith("/") === true);
}

/** The real paths of a file of those runtimes, where the sandbox shows it. */
function javaFiles(env: Environment, mounts: Mounts, name: string): string[] {
  const paths = javaHomes(env).map((home) => resolveExisting(`${home}/${name}`));
  return [...new Set(paths)].filter((path) => {
    const above = mounts.get(mountAbove(mounts, path) ?? "");
    return entryAt(path)?.isFile() && !mounts.has(path) && showsDisk(above) && !above.isWritable;
  });
}

/**
 * Java announces every variable that gives it options, so its own files of defaults are covered instead. Returns the
 * variables to add. `javaTrustStore` holds the proxy's authority.
 */
export function pointClientsAtProxy(
  { port, javaTrustStore }: { readonly port: number; readonly javaTrustStore?: string },
  env: Environment,
  mounts: Mounts,
  scratch: string,
): Record<string, string> {
  const show = (source: string, path: string): unknown => mounts.set(path, { kind: "bind", source, isWritable: false });
  const proxy = ["http", "https"].map((scheme) => `${scheme}.proxyHost=127.0.0.1\n${scheme}.proxyPort=${port}\n`);
  for (const [index, path] of javaFiles(env, mounts, "conf/net.properties").entries()) {
    writeFileSync(`${scratch}/java-${index}`, `${textAt(path) ?? ""}\n${proxy.join("")}`);
    show(`${scratch}/java-${index}`, path);
  }
  if (javaTrustStore) for (const path of javaFiles(env, mounts, "lib/security/cacerts")) show(javaTrustStore, path);

  for (const name of ["fetch.cjs", "fetch-agent.cjs"]) show(builtFile(name), `${INSIDE}/${name}`);
  return { NODE_OPTIONS: `--require=${INSIDE}/fetch.cjs ${env.NODE_OPTIONS ?? ""}`.trim() };
}
