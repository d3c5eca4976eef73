import { analyseShell } from "../../src/analysis/shell/line.js";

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
