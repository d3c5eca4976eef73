import * as v from "valibot";
import { ARGUMENT_USES } from "../../model/policy.js";
import { MODES, TIERS, UNATTENDED } from "../../model/tier.js";

const described = <Schema extends v.GenericSchema>(schema: Schema, text: string) =>
  v.nullish(v.pipe(schema, v.description(text)));

const rule = v.union([
  v.string(),
  v.strictObject({
    rule: v.string(),
    except: described(v.union([v.string(), v.array(v.string())]), "Holes in this rule: rules, or bare patterns."),
    reason: described(v.string(), "Shown whenever the rule decides."),
  }),
]);

const rules = v.strictObject({
  allow: described(v.array(rule), "Needs no question. Must cover the whole effect."),
  ask: described(v.array(rule), "Always asks, whatever allows it."),
  deny: described(v.array(rule), "Never runs, whatever allows it."),
});

const mcpServer = v.strictObject({
  trusted: described(v.boolean(), "Believe the server's own readOnlyHint."),
  preset: described(v.picklist(["filesystem"]), "A shipped mapping of arguments to effects."),
  tools: described(
    v.record(v.string(), v.record(v.string(), v.picklist(ARGUMENT_USES))),
    "For each tool, what it does with each argument.",
  ),
});

const example = v.strictObject({
  command: described(v.string(), "A shell command. It is judged, never run."),
  tool: described(v.string(), "A tool's name, in place of a command."),
  input: described(v.record(v.string(), v.unknown()), "That tool's input."),
  role: described(v.string(), "The role to judge it under."),
  sandbox: described(v.picklist(["on", "off"]), "Whether to judge as if there were a sandbox. The default is on."),
  expect: v.picklist(["allow", "contained", "ask", "deny"]),
});

/** The shape of a policy file. A key that is left empty counts as absent. */
export const policySchema = v.strictObject({
  $schema: v.nullish(v.string()),
  tier: described(v.picklist(TIERS), "What needs no question. Above it, calls ask."),
  mode: described(v.picklist(MODES), "auto asks where needed, prompt always asks, allow answers yes."),
  unattended: described(v.picklist(UNATTENDED), "What an ask becomes when nobody can answer."),
  reviewer: described(v.picklist(["person", "host"]), "Who answers for ordinary fetches and service changes."),
  budget: described(
    v.strictObject({ max_consecutive_auto: v.nullish(v.pipe(v.number(), v.integer(), v.minValue(0))) }),
    "How many calls in a row may pass without a person.",
  ),
  workspaces: described(v.array(v.string()), "Further directories that count as the workspace."),
  rules: described(rules, "Rules of the form action(pattern)."),
  roles: described(
    v.record(v.string(), v.strictObject({ tier: described(v.picklist(TIERS), "A ceiling."), rules: v.nullish(rules) })),
    "Named ways to narrow an agent.",
  ),
  subagents: described(v.record(v.string(), v.string()), "A host's subagent type, to its role."),
  mcp: described(v.record(v.string(), mcpServer), "What is known of each MCP server."),
  programs: described(v.array(v.unknown()), "Specs for in-house programs."),
  tests: described(v.array(example), "Examples for `sallyport policy test`."),
});

export type PolicyFile = v.InferInput<typeof policySchema>;
export type PolicyExample = v.InferOutput<typeof example>;
