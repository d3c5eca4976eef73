import type { Command } from "commander";
import { locateSite, stateDirOf } from "../../analysis/site.js";
import { usage } from "../../model/errors.js";
import { ruleText } from "../../model/policy.js";
import { visible } from "../../model/text.js";
import type { Layer } from "../../policy/load/layer.js";
import { type GateOptions, startDirOf } from "../options.js";
import { openOperator } from "../person.js";
import { print } from "../terminal.js";

/** What the file says that counts only once it is trusted. */
const loosenings = ({ tier, mode, unattended, reviewer, workspaces, allow, programs, mcp }: Layer): string[] => [
  ...Object.entries({ tier, mode, unattended, reviewer }).flatMap(([key, value]) =>
    value ? [`${key}: ${value}`] : [],
  ),
  ...workspaces.map((directory) => `workspace ${directory}`),
  ...allow.map((rule) => `allow ${ruleText(rule)}`),
  ...(programs.length > 0 ? [`${programs.length} in-house program specs`] : []),
  ...Object.keys(mcp).map((server) => `settings for the MCP server ${server}`),
];

export function register(program: Command): void {
  program
    .command("trust")
    .description("let this workspace's sallyport.yaml, as it is now, loosen the policy too")
    .option("--cwd <dir>", "a directory in the workspace")
    .action(async (options: GateOptions) => {
      const { readPolicyFile, workspacePolicyFile } = await import("../../policy/load/files.js");
      const { root, repository, stateDir } = locateSite(startDirOf(options), process.env, stateDirOf(process.env));
      const file = workspacePolicyFile(root);
      const source = await readPolicyFile(file, stateDir);
      if (!source) throw usage(`There is no ${file} to trust.`);
      await (await openOperator()).trust(repository, file, source.hash);
      const lines = [`Trusted ${file} until it next changes.`, ...loosenings(source.layer).map((line) => `  ${line}`)];
      await print(lines.map(visible).join("\n"));
    });
}
