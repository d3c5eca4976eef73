// The variables by which each runtime loads its start-up hook, or takes its settings.
import { copyFileSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import type { Environment } from "../../model/site.js";
import { shellQuote } from "../../model/text.js";
import { builtFile } from "../../platform/install.js";
import type { Mounts } from "../layout/mounts.js";
import { accessIn } from "./profile.js";

interface Hooking {
  /** One that the sandbox may read. */
  readonly directory: string;
  /** Where the copies of hidden files are linked. */
  readonly tree: string;
  /** The script that has the attendant send a signal. */
  readonly kill: string | undefined;
  readonly javaProperties: Readonly<Record<string, string>>;
}

const joined = (separator: string, ...parts: (string | undefined)[]): string => parts.filter(Boolean).join(separator);

export function hookVariables(env: Environment, mounts: Mounts, hooking: Hooking): Environment {
  const { directory, tree, kill, javaProperties } = hooking;
  const loaded = [...(env.HTTPS_PROXY ? ["fetch.cjs"] : []), "macos-node.cjs"].map(builtFile);
  for (const path of [...loaded, builtFile("fetch-agent.cjs")])
    if (accessIn(mounts, path) === "hidden") mounts.set(path, { kind: "bind", isWritable: false });
  mkdirSync(directory);
  for (const name of ["sitecustomize.py", "copies.rb"])
    copyFileSync(builtFile(`macos/${name}`), `${directory}/${name}`);
  const bash = [
    env.BASH_ENV && `[ ! -r ${shellQuote(env.BASH_ENV)} ] || . ${shellQuote(env.BASH_ENV)}`,
    kill && `kill() { builtin kill "$@" 2>/dev/null || ${shellQuote(kill)} "$@"; }`,
    readFileSync(builtFile("macos/copies.bash"), "utf8"),
  ];
  writeFileSync(`${directory}/bash`, joined("\n", ...bash));
  const java = Object.entries({
    // To Seatbelt, the address by which Java reaches 127.0.0.1 over IPv6 is not loopback.
    "java.net.preferIPv4Stack": "true",
    // Maven 3.9 otherwise ignores the proxy's properties.
    "aether.connector.http.useSystemProperties": "true",
    ...javaProperties,
  }).map(([name, value]) => `-D${name}=${/[\s']/.test(value) ? `"${value}"` : value}`);
  return {
    SALLYPORT_COPIES: tree,
    BASH_ENV: `${directory}/bash`,
    NODE_OPTIONS: joined(" ", ...loaded.map((path) => `--require=${JSON.stringify(path)}`), env.NODE_OPTIONS),
    PYTHONPATH: joined(":", directory, env.PYTHONPATH),
    // Ruby has no way to quote a space there.
    ...(!/\s/.test(directory) && { RUBYOPT: joined(" ", `-r${directory}/copies.rb`, env.RUBYOPT) }),
    JAVA_TOOL_OPTIONS: joined(" ", ...java, env.JAVA_TOOL_OPTIONS),
    // A daemon would stay in this command's sandbox, which cannot reach a later command's proxy.
    GRADLE_OPTS: joined(" ", env.GRADLE_OPTS, "-Dorg.gradle.daemon=false"),
  };
}
