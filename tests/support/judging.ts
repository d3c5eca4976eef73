import { decide } from "../../src/policy/decide.js";
import { compileObject } from "../../src/policy/load/compile.js";
import { mergeLayers } from "../../src/policy/load/merge.js";

/** A site that exists on no disk, for tests of the pure evaluator. */
export const SITE = {
  home: "/home/dev",
  stateDir: "/home/dev/.sallyport",
  root: "/home/dev/app",
  workspaces: ["/home/dev/app", "/home/dev/app-fix"],
  checkouts: ["/home/dev/app", "/home/dev/app-fix"],
  repository: "/home/dev/app",
  tempDirs: ["/tmp"],
  policyFiles: [],
  platform: "linux",
};

export const placed = (file, standing = "trusted") => ({
  name: standing,
  standing,
  layer: compileObject(file, () => []),
});
export const policyOf = (file = {}, narrowing = {}) => mergeLayers([placed(file)], narrowing);
export const factsOf = (more = {}) => ({ site: SITE, fingerprint: "0", sandbox: "none", ...more });
export const verdictOf = (file, effects, { parts, roles, ...facts } = {}) =>
  decide(policyOf(file, { roles }), { effects: [effects].flat(), parts }, factsOf(facts));

const absolute = (path) =>
  path.startsWith("/") ? path : path.startsWith("~") ? SITE.home + path.slice(1) : `${SITE.root}/${path}`;
export const read = (path, more = {}) => ({ kind: "read", path: absolute(path), ...more });
export const write = (path, more = {}) => ({ kind: "write", how: "write", path: absolute(path), ...more });
export const acts = (kind, line, more = {}, command = {}) => ({
  kind,
  command: { words: line.split(" "), stem: 1, ...command },
  ...more,
});
