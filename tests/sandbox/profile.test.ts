import { describe, expect, test } from "vitest";
import { profileOf } from "../../src/policy/profile.js";
import { networkProfileOf } from "../../src/policy/reach.js";
import { containedEnvironment } from "../../src/sandbox/environment.js";
import { registriesOf } from "../../src/sandbox/network/registries.js";
import { termsOf } from "./terms.js";

const site = {
  home: "/home/dev",
  stateDir: "/home/dev/.sallyport",
  root: "/home/dev/project",
  workspaces: ["/home/dev/project"],
  checkouts: ["/home/dev/project"],
  repository: "/home/dev/project",
  tempDirs: ["/tmp"],
  policyFiles: [],
  installDir: "/home/dev/project/node_modules/sallyport/dist",
  platform: "linux",
};
const toolbox = { toolchains: ["/home/dev/.cargo"], caches: ["/home/dev/.cargo/registry"], names: [] };
const full = (path) => path.replace(/^~/, site.home).replace(/^(?!\/)/, `${site.root}/`);
const accessTo = (path, policy, findings) => profileOf(termsOf(site, policy, findings), toolbox).accessTo(full(path));
const approved = (effect, more) => ({
  effect,
  decision: "ask",
  required: "person",
  cause: "person",
  reason: "",
  ...more,
});

describe("files", () => {
  test.each([
    ["src/app.ts", "read", "write", "write"],
    ["/usr/bin/node", "read", "read", "read"],
    ["~/.cargo/bin/cargo", "read", "read", "read"],
    ["~/.cargo/registry/x", "read", "write", "write"],
    ["~/.cargo/credentials.toml", "hidden", "hidden", "hidden"],
    ["~/Documents/x", "hidden", "hidden", "write"],
    ["/srv/x", "hidden", "hidden", "write"],
    [".env", "hidden", "hidden", "hidden"],
    [".mcp.json", "read", "read", "read"],
    [".git/refs/heads/main", "read", "read", "read"],
    ["node_modules/sallyport/dist/hook.cjs", "read", "read", "read"],
    ["~/.sallyport/policy.yaml", "hidden", "hidden", "hidden"],
  ])("%s by tier: %s, %s, %s", (path, ...expected) => {
    expect(["read-only", "workspace-write", "full-access"].map((tier) => accessTo(path, { tier }))).toEqual(expected);
  });

  test("a broad allow opens no secret, and a role's ceiling outranks an allow", () => {
    const allow = ["read_file(~/**)", "write_file(~/**)"];
    expect(["~/notes", "~/.ssh/config", "~/.bashrc"].map((path) => accessTo(path, { allow }))).toEqual([
      "write",
      "hidden",
      "read",
    ]);
    const ceiling = { tier: "read-only", role: "reviewer" };
    expect(["~/notes", "src/x"].map((path) => accessTo(path, { allow, ceiling, tier: "read-only" }))).toEqual([
      "hidden",
      "read",
    ]);
  });

  test("an approved tree opens nothing that is guarded in it, and a withheld effect opens nothing", () => {
    const tree = [approved({ kind: "read", path: full("~/other"), tree: "unsurveyed" })];
    const policy = { deny: ["read_file(~/other/private)"] };
    expect(["a", ".env", "private/a"].map((name) => accessTo(`~/other/${name}`, policy, tree))).toEqual([
      "read",
      "hidden",
      "hidden",
    ]);
    expect(accessTo(".env", {}, [approved({ kind: "read", path: full(".env") }, { withheld: true })])).toBe("hidden");
    expect(accessTo(".env", {}, [approved({ kind: "write", how: "write", path: full(".env") })])).toBe("hidden");
  });

  test("leave to write HEAD opens refs, but not hooks or config, and a git command opens nothing", () => {
    const byGit = [approved({ kind: "write", how: "history", path: full(".git") })];
    expect(accessTo(".git/refs/x", {}, byGit)).toBe("read");
    const history = [approved({ kind: "write", how: "write", path: full(".git/HEAD") })];
    const paths = [".git/refs/x", ".git/hooks/x", ".git/config", "nested/.git/refs/x"];
    expect(paths.map((path) => accessTo(path, {}, history))).toEqual(["write", "read", "read", "read"]);
  });
});

describe("network", () => {
  const reach = (host, port, policy, findings) =>
    networkProfileOf(termsOf(site, policy, findings), registriesOf([], {})).reach(host, port);

  test.each([
    ["registry.npmjs.org", 443, {}, "read"],
    ["registry.npmjs.org", 22, {}, "none"],
    ["registry.npmjs.org", 443, { tier: "read-only" }, "none"],
    ["registry.npmjs.org", 443, { ask: ["read_url(*.npmjs.org)"] }, "none"],
    ["registry.npmjs.org", 443, { ceiling: { tier: "workspace-write", role: "r" } }, "read"],
    ["example.com", 443, { allow: ["command(curl *)"] }, "none"],
    ["example.com", 443, { allow: ["write_url(example.com)"] }, "write"],
    ["example.com", 443, { tier: "full-access", deny: ["write_url(example.com)"] }, "read"],
    ["127.0.0.1", 3000, {}, "none"],
    ["127.0.0.1", 3000, { allow: ["read_url(localhost:3000)"] }, "read"],
  ])("%s:%d under %j is %s", (host, port, policy, expected) => {
    expect(reach(host, port, policy)).toBe(expected);
  });

  test("a host with no name opens only by a person's yes, and never past a rule or onto this machine", () => {
    const policy = { ask: ["read_url(asked.example)"] };
    const yes = [approved({ kind: "fetch" })];
    expect(["any.example", "asked.example", "localhost"].map((host) => reach(host, 443, policy, yes))).toEqual([
      "read",
      "none",
      "none",
    ]);
    expect(reach("any.example", 443, {}, [approved({ kind: "fetch" }, { decision: "allow" })])).toBe("none");
  });

  test("registries come from settings and variables, but not from comments or proxies", () => {
    const text =
      "registry=https://a.example/\r\n; registry=https://old.example\nhttps-proxy=http://proxy.example:8080\n";
    const env = { PIP_INDEX_URL: "http://me:pw@b.example:81/simple", HOMEPAGE: "https://c.example" };
    const found = registriesOf([{ text, namesRegistries: true }], env);
    expect(found.filter((host) => host.includes(".example"))).toEqual(["a.example:443", "b.example:81"]);
  });
});

test("a registry's address is kept without its password", () => {
  const env = { PIP_INDEX_URL: "https://me:hunter22@b.example/simple" };
  expect(containedEnvironment(env, { variables: new Set() }).PIP_INDEX_URL).toBe("https://b.example/simple");
});
