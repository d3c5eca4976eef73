import { existsSync } from "node:fs";
import { breadthOf, leftToAsk } from "../analysis/breadth.js";
import { analyseShell } from "../analysis/shell/line.js";
import type { Situation } from "../gate/situation.js";
import { type Decision, type Rule, ruleText } from "../model/policy.js";
import type { Site } from "../model/site.js";
import { shellQuote } from "../model/text.js";
import { defaultOf } from "../policy/defaults.js";
import { floorOf } from "../policy/floor.js";
import type { PlacedLayer } from "../policy/load/layer.js";
import { covers, overlaps } from "../policy/match.js";
import { splitPattern } from "../policy/match-path.js";
import { whyNeverMatches } from "../policy/scope.js";
import { samplesOf, sampleWords } from "./samples.js";

export interface Problem {
  /** A `note` is no fault. */
  readonly kind: "never matches" | "shadowed" | "broad" | "note";
  readonly source: string;
  readonly rule: string;
  readonly why: string;
}

const DECISIONS: readonly Decision[] = ["deny", "ask", "allow"];
const JUDGED_BY_EFFECTS = /^(?:Bash|Read|Write|Edit|MultiEdit|NotebookEdit|Glob|Grep|WebFetch)$/;

function whyCommandIsDead(rule: Rule, decision: Decision, { site, policy, caller }: Situation): string | undefined {
  const never = whyNeverMatches(rule);
  if (never) return never;
  if (decision !== "allow" || rule.pattern.startsWith("*")) return undefined;
  const context = { site, policy, env: caller.env, cwd: site.root };
  const effects = sampleWords(rule).flatMap((words) => analyseShell(words.map(shellQuote).join(" "), context).effects);
  const onlyFiles = effects.every(({ kind }) => ["invoke", "list", "read", "write", "discard", "none"].includes(kind));
  return onlyFiles && /^(?:cat|head|tail|ls|rm|cp|mv|mkdir|touch|tee|chmod)(?: |$)/.test(rule.pattern)
    ? "this command only touches files, and a command rule does not cover those. Use read_file or write_file"
    : undefined;
}

function whyFileIsDead(rule: Rule, decision: Decision, site: Site): string | undefined {
  const { anchor, base } = splitPattern(rule.pattern);
  const [first = ""] = base.split("/");
  if (anchor === "absolute" && !existsSync(`/${first}`) && existsSync(`${site.root}/${first}`)) {
    return `a leading / is the root of the disk, which has no ${first}. Leave it out for the workspace's`;
  }
  if (decision === "deny") return undefined;
  const samples = samplesOf(site, rule);
  if (samples.every((effect) => floorOf(site, effect))) return "the floor denies this, and nothing lifts the floor";
  const isProtected = decision === "allow" && samples.every((effect) => defaultOf(site, effect).lifts === "never");
  return isProtected ? "changing a protected file always asks" : undefined;
}

function whyDead(rule: Rule, decision: Decision, situation: Situation): string | undefined {
  const { site } = situation;
  const holes = (rule.except ?? []).map((hole) => ({ ...hole, source: "" }));
  if (samplesOf(site, rule).every((effect) => holes.some((hole) => covers(site, hole, effect))))
    return "its exceptions take back all of it";
  switch (rule.action) {
    case "command":
    case "unconfined":
      return whyCommandIsDead(rule, decision, situation);
    case "read_file":
    case "use_file":
    case "write_file":
      return whyFileIsDead(rule, decision, site);
    case "mcp":
    case "tool":
      if (rule.action === "mcp" && rule.pattern.includes("__")) return "write an MCP tool as mcp(server/tool)";
      if (decision === "allow" && rule.pattern.startsWith("mcp__")) return "write an MCP tool as mcp(server/tool)";
      return decision === "allow" && JUDGED_BY_EFFECTS.test(rule.pattern)
        ? "this tool is judged by what it does. Use a command, file or URL rule"
        : undefined;
    default:
      return undefined;
  }
}

function whyIgnored({ standing }: PlacedLayer, { layers }: Situation): string | undefined {
  if (standing !== "team" && layers.some((layer) => layer.standing === "team"))
    return "under a team's policy, local allow rules do not count";
  return standing === "untrusted"
    ? 'the file is not trusted, so its allow rules do not count. Run "sallyport trust"'
    : undefined;
}

interface Listed {
  readonly rule: Rule;
  readonly decision: Decision;
  readonly placed: PlacedLayer;
}

/** Whether `wider` already settles everything that `rule` matches. */
function includes(site: Site, wider: Listed, { rule }: Listed, samples: ReturnType<typeof samplesOf>): boolean {
  if (wider.rule.except && JSON.stringify(wider.rule.except) !== JSON.stringify(rule.except)) {
    const holes = wider.rule.except.flatMap((hole) => samplesOf(site, hole));
    if (holes.some((effect) => overlaps(site, rule, effect) !== "no")) return false;
  }
  return samples.every((effect) =>
    wider.decision === "allow" ? covers(site, wider.rule, effect) : overlaps(site, wider.rule, effect) === "yes",
  );
}

function whyShadowed(situation: Situation, listed: readonly Listed[], index: number): string | undefined {
  const { site } = situation;
  const own = listed[index];
  if (!own) return undefined;
  const samples = samplesOf(site, own.rule);
  const wider = listed.find((other, at) => {
    if (at === index || DECISIONS.indexOf(other.decision) > DECISIONS.indexOf(own.decision)) return false;
    if (other.decision === "allow" && other.placed !== own.placed && whyIgnored(other.placed, situation)) return false;
    if (
      other.decision === "allow" &&
      own.rule.action.endsWith("_file") &&
      samples.some((effect) => defaultOf(site, effect).lifts)
    )
      return false;
    // Of two equal rules, the later is the needless one.
    const isTwin = (): boolean =>
      other.decision === own.decision && at > index && includes(site, own, other, samplesOf(site, other.rule));
    return includes(site, other, own, samples) && !isTwin();
  });
  return (
    wider && `${wider.decision} ${ruleText(wider.rule)} (${wider.rule.source}) already decides all that it matches`
  );
}

/** Finds rules that can never match, are shadowed, or are broader than they look. */
export function lintPolicy(situation: Situation): Problem[] {
  const { site, layers } = situation;
  const problems: Problem[] = [];
  const report = (kind: Problem["kind"], rule: Rule, why: string | undefined): boolean =>
    why !== undefined && problems.push({ kind, source: rule.source, rule: ruleText(rule), why }) > 0;
  const listed = layers.flatMap((placed) =>
    DECISIONS.flatMap((decision) => placed.layer[decision].map((rule) => ({ rule, decision, placed }))),
  );

  listed.forEach(({ rule, decision }, index) => {
    if (report("never matches", rule, whyDead(rule, decision, situation))) return;
    if (report("shadowed", rule, whyShadowed(situation, listed, index)) || decision !== "allow") return;
    report("broad", rule, breadthOf(site, rule));
    report("note", rule, leftToAsk(rule, situation.policy.programs));
  });
  for (const placed of layers) {
    const [first] = placed.layer.allow;
    if (first) report("never matches", first, whyIgnored(placed, situation));
    for (const role of Object.values(placed.layer.roles)) {
      for (const rule of role.allow)
        report("never matches", rule, "a role only narrows, so its allow rules have no effect");
      for (const decision of ["ask", "deny"] as const) {
        for (const rule of role[decision]) report("never matches", rule, whyDead(rule, decision, situation));
      }
    }
  }
  return problems;
}
