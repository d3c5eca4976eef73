import { parseScope } from "../../src/policy/scope.js";

/** Terms under the default policy, with the given changes. Rules are written as text. */
export function termsOf(site, { allow = [], ask = [], deny = [], ...rest } = {}, findings = []) {
  const rules = (texts) => texts.map((text) => ({ ...parseScope(text), source: "test" }));
  const defaults = { tier: "workspace-write", mode: "auto", unattended: "deny", programs: [], mcp: {}, subagents: {} };
  const policy = { ...defaults, ...rest, allow: rules(allow), ask: rules(ask), deny: rules(deny) };
  return { site, policy, findings, env: { HOME: site.home, PATH: "/usr/bin:/bin" } };
}
