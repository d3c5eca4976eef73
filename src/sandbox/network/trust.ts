// Which certificate authorities the proxy trusts, and how contained programs come to trust the proxy's own.
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { rootCertificates } from "node:tls";
import type { Environment } from "../../model/site.js";
import { nameFor, stampOf, textAt } from "../../platform/files.js";
import { randomId } from "../../platform/hash.js";
import { BUILD } from "../../platform/install.js";
import type { NetworkProfile } from "../../policy/reach.js";
import { keepKey, keptKey } from "../kept.js";

// biome-ignore format: a table
const SYSTEM_BUNDLES = [
  "/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem",
];

/** Each names a file of authorities that takes the place of a program's own list. */
// biome-ignore format: a table
export const BUNDLE_VARIABLES = [
  "AWS_CA_BUNDLE", "CARGO_HTTP_CAINFO", "CONDA_SSL_VERIFY", "CURL_CA_BUNDLE", "DENO_CERT", "GIT_SSL_CAINFO",
  "HEX_CACERTS_PATH", "HTTPLIB2_CA_CERTS", "NIX_SSL_CERT_FILE", "PIP_CERT", "REQUESTS_CA_BUNDLE", "SSL_CERT_FILE",
];

export const certificatesIn = (text: string): string[] =>
  text.match(/-----BEGIN CERTIFICATE-----[\w+/=\s]+-----END CERTIFICATE-----/g) ?? [];

/** Node's own authorities, the system's, and those in the user's files. */
export function trustedAuthorities(userFiles: readonly string[]): string[] {
  const listed = [...SYSTEM_BUNDLES, ...userFiles].flatMap((path) => certificatesIn(textAt(path) ?? ""));
  return [...new Map([...rootCertificates, ...listed].map((pem) => [pem.replace(/\s/g, ""), pem])).values()];
}

/** The proxy's certificate and key. */
export const ownAuthority = async (stateDir: string): Promise<string> =>
  keptKey(stateDir, "authority") ??
  keepKey(stateDir, "authority", await (await import("./authority.js")).createAuthority());

const JAVA_PASSWORD = "changeit";

/** Java reads no PEM. This is its JKS format, with a "trusted certificate" entry for each. */
function javaTrustStore(certificates: readonly string[]): Buffer {
  const number = (value: number, bytes: number): Buffer =>
    Buffer.from(value.toString(16).padStart(bytes * 2, "0"), "hex");
  const sized = (data: Buffer, bytes: number): Buffer[] => [number(data.length, bytes), data];
  const entries = certificates.flatMap((pem, index) => [
    number(2, 4),
    ...sized(Buffer.from(`authority-${index}`), 2),
    number(0, 8),
    ...sized(Buffer.from("X.509"), 2),
    ...sized(Buffer.from(pem.replace(/-----[A-Z ]+-----/g, ""), "base64"), 4),
  ]);
  const body = Buffer.concat([number(0xfeedfeed, 4), number(2, 4), number(certificates.length, 4), ...entries]);
  const password = Buffer.from(JAVA_PASSWORD, "utf16le").swap16();
  return Buffer.concat([body, createHash("sha1").update(password).update("Mighty Aphrodite").update(body).digest()]);
}

/** A directory of public certificates for a sandbox to read. It is written again only when an authority changes. */
export async function trustDirectory(stateDir: string, userFiles: readonly string[]): Promise<string> {
  const own = certificatesIn(await ownAuthority(stateDir));
  const version = [BUILD, own, process.version, [...SYSTEM_BUNDLES, ...userFiles].map((path) => [path, stampOf(path)])];
  const directory = `${stateDir}/sandbox/trust/${nameFor(JSON.stringify(version))}`;
  if (existsSync(directory)) return directory;
  const draft = `${directory}.${randomId()}`;
  const all = [...own, ...trustedAuthorities(userFiles)];
  const added = [...own, ...userFiles.flatMap((path) => certificatesIn(textAt(path) ?? ""))];
  mkdirSync(draft, { recursive: true });
  writeFileSync(`${draft}/bundle.crt`, `${all.join("\n")}\n`);
  writeFileSync(`${draft}/added.crt`, `${[...new Set(added)].join("\n")}\n`);
  writeFileSync(`${draft}/own.crt`, `${own.join("\n")}\n`);
  writeFileSync(`${draft}/java`, javaTrustStore(all));
  try {
    renameSync(draft, directory);
  } catch (error) {
    rmSync(draft, { recursive: true });
    if (!existsSync(directory)) throw error;
  }
  return directory;
}

/** The variables that make programs trust the proxy. `directory` is where the sandbox sees the `trustDirectory`. */
export function trustVariables(directory: string, network: NetworkProfile, env: Environment): Record<string, string> {
  const bundle = `${directory}/bundle.crt`;
  const extended = (name: string, option: string): Record<string, string> => ({
    [name]: `${env[name] ?? ""} ${option}`.trim(),
  });
  const java = `-Djavax.net.ssl.trustStore=${directory}/java -Djavax.net.ssl.trustStorePassword=${JAVA_PASSWORD}`;
  // NODE_EXTRA_CA_CERTS outlasts a script that sets NODE_OPTIONS, but it doubles the time that Node 20 takes to start.
  const node =
    network.hasRuledHosts || env.NODE_EXTRA_CA_CERTS
      ? { NODE_EXTRA_CA_CERTS: `${directory}/added.crt` }
      : extended("NODE_OPTIONS", "--use-openssl-ca");
  return {
    ...Object.fromEntries(BUNDLE_VARIABLES.map((name) => [name, bundle])),
    // It overrides a `cafile` in any of npm's settings. npm parses it for each connection, so where every host is behind
    // the proxy it is only the proxy's authority.
    npm_config_cafile: network.hasRuledHosts ? bundle : `${directory}/own.crt`,
    ...node,
    ...extended("MAVEN_OPTS", java),
    ...extended("GRADLE_OPTS", java),
  };
}
