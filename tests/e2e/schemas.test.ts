// What each real host offers its model, held against what its adapter reads. A new or renamed field fails here.
import { describe, expect, test } from "vitest";
import { readCall } from "../../src/analysis/call.js";
import { locateSite } from "../../src/analysis/site.js";
import { strayTexts } from "../../src/analysis/stray-fields.js";
import { analyseCall, isBookkeeping } from "../../src/analysis/tools.js";
import { hostNamed } from "../../src/hosts/list.js";
import { mergeLayers } from "../../src/policy/load/merge.js";
import { HOSTS } from "../hosts/harness.js";
import { AGENTS } from "./support/agents.js";
import { useAgent } from "./support/world.js";

/** Tools that no adapter maps, so that they ask as undeclared tools. */
const UNDECLARED = { "claude-code": ["Workflow"], codex: ["write_stdin"], "qwen-code": ["tool_call"] };

/** Tools that reach the hook in another shape than the schema's. Other tests drive them. */
const RESHAPED = { codex: ["exec_command", "apply_patch"] };

/** Fields that are left unknown on purpose, so that the path in them is judged. */
const AS_PATHS = { "qwen-code": ["agent has the unknown field working_dir"] };

/** Settings under which a host offers other tools. */
const VARIANTS = {
  copilot: [{ env: { COPILOT_MODEL: "gpt-5.4" } }],
  "claude-code": [{ args: [...AGENTS["claude-code"].args, "--tools", "Glob,Grep,NotebookEdit,WebFetch,WebSearch"] }],
};

const toolsIn = (request) =>
  JSON.parse(request)
    .tools.flatMap((tool) => tool.functionDeclarations ?? tool.function ?? tool)
    .filter(({ name }) => name !== undefined)
    .map((tool) => [tool.name, tool.input_schema ?? tool.parameters ?? tool.parametersJsonSchema ?? {}]);

/** A value with something in every field. Each text is a path that names its field. */
function sample(schema, name) {
  const { type, properties = {}, items = {} } = schema.anyOf?.[0] ?? schema;
  const kind = [type].flat()[0]?.toLowerCase();
  if (kind === "array") return [sample(items, name)];
  if (kind === "object")
    return Object.fromEntries(Object.entries(properties).map(([key, each]) => [key, sample(each, key)]));
  return kind === "boolean" ? false : kind === "number" || kind === "integer" ? 1 : `/sample/${name}`;
}

describe.each(Object.keys(AGENTS))("the real %s", { timeout: 400_000 }, (host) => {
  const world = useAgent(host);

  test("offers no tool or field that its adapter does not know", () => {
    const { project: cwd, env, stateDir } = world;
    const context = { site: locateSite(cwd, env, stateDir), policy: mergeLayers([], {}), env, cwd };
    const tools = new Map(
      [{}, ...(VARIANTS[host] ?? [])].flatMap((options) => toolsIn(world.drive([], options).request)),
    );
    const undeclared = [];
    const problems = [];
    for (const [name, schema] of tools) {
      if (RESHAPED[host]?.includes(name)) continue;
      const payload = HOSTS[host].payload([name, sample({ type: "object", ...schema }, name)], cwd);
      const { call } = readCall(hostNamed(host).adapter.read(payload, { env, cwd, startDir: cwd }).call, cwd);
      const { effects } = analyseCall(call, context);
      if (effects.some(({ kind, tier }) => kind === "tool" && !tier)) undeclared.push(name);
      else
        problems.push(
          ...strayTexts(call, isBookkeeping(call.tool)).map(({ field }) => `${name} has the unknown field ${field}`),
        );
      problems.push(...effects.filter(({ kind }) => kind === "forbidden").map(({ why }) => `${name}: ${why}`));
    }
    expect(tools.size).toBeGreaterThan(4);
    expect({ problems, undeclared }).toEqual({ problems: AS_PATHS[host] ?? [], undeclared: UNDECLARED[host] ?? [] });
  });
});
