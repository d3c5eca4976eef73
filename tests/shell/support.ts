import { analyseShell } from "../../src/analysis/shell/line.js";
import { decide } from "../../src/policy/decide.js";

export const POLICY = {
  tier: "workspace-write",
  mode: "auto",
  unattended: "deny",
  allow: [],
  ask: [],
  deny: [],
  programs: [],
  mcp: {},
  subagents: {},
};

export const siteOf = ({ home, project }, platform = "linux") => ({
  home,
  stateDir: `${home}/.sallyport`,
  root: project,
  workspaces: [project],
  checkouts: [project],
  repository: project,
  tempDirs: ["/tmp"],
  policyFiles: [],
  platform,
});

export const analyse = (command, place, platform = "linux") =>
  analyseShell(command, { site: siteOf(place, platform), policy: POLICY, env: place.env, cwd: place.project });

const rulesOf = (texts = []) =>
  texts.map((text) => {
    const [, action, pattern] = /^(\w+)\((.*)\)$/s.exec(text);
    return { action, pattern, source: "test" };
  });

/** What becomes of a command where there is a sandbox. It is only judged, never run. */
export function outcomeOf(command, place, { platform = "linux", allow, ask, deny, sandbox = "own" } = {}) {
  const site = siteOf(place, platform);
  const policy = { ...POLICY, allow: rulesOf(allow), ask: rulesOf(ask), deny: rulesOf(deny) };
  const analysis = analyseShell(command, { site, policy, env: place.env, cwd: place.project });
  const { decision, contained } = decide(policy, analysis, { site, fingerprint: "", sandbox });
  return contained ? "contained" : decision;
}
