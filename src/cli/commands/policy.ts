import { readFileSync } from "node:fs";
import type { Command } from "commander";
import { builtFile } from "../../platform/install.js";
import { withGateOptions } from "../options.js";
import { print } from "../terminal.js";

export function register(program: Command): void {
  const policy = program.command("policy").description("test and lint the policy");
  const checks = [
    ["test", "judge the examples under `tests`; exit 1 where one fails", "testPolicy"],
    ["lint", "find rules that never match, are shadowed, or are broader than they look; exit 1 on any", "lint"],
  ] as const;
  for (const [name, description, action] of checks) {
    withGateOptions(policy.command(name))
      .description(description)
      .argument("[file]", "the same as --policy")
      .option("--json", "print JSON")
      .action(async (file: string | undefined, options) => {
        process.exitCode = await (await import("../policy.js"))[action]({ ...options, policy: file ?? options.policy });
      });
  }
  policy
    .command("schema")
    .description("print the policy's JSON Schema, for editors")
    .action(() => print(readFileSync(builtFile("policy.schema.json"), "utf8").trimEnd()));
}
