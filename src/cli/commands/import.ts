import { resolve } from "node:path";
import type { Command } from "commander";
import type { ImportOptions } from "../../setup/import/run.js";
import { type GateOptions, startDirOf } from "../options.js";
import { print } from "../terminal.js";

type Options = ImportOptions & GateOptions & { readonly json?: boolean };

export function register(program: Command): void {
  program
    .command("import")
    .description("turn your agents' rule lists and ignore files into policy rules; exit 1 if a deny or an ask is lost")
    .argument("[sources...]", "files, or hosts such as claude-code; by default all that are found")
    .option("--policy <file>", "write every rule to this file, in place of the user's and the workspace's")
    .option("--dry-run", "report, and write nothing")
    .option("--skip-broad", 'leave out the allows that amount to "run anything"')
    .option("--cwd <dir>", "a directory in the workspace")
    .option("--json", "print the report as one JSON object")
    .action(async (names: string[], options: Options) => {
      const { locateSite, stateDirOf } = await import("../../analysis/site.js");
      const { findRuleFiles, IMPORT_HOSTS, namedRuleFile } = await import("../../setup/import/sources.js");
      const { runImport } = await import("../../setup/import/run.js");
      const { lossLines, reportLines } = await import("../../setup/import/report.js");
      const { env } = process;
      const startDir = startDirOf(options);
      const site = locateSite(startDir, env, stateDirOf(env));
      const files = (names.length > 0 ? names : IMPORT_HOSTS).flatMap((name) =>
        IMPORT_HOSTS.includes(name)
          ? findRuleFiles(site, env, startDir).filter(({ host }) => host === name)
          : namedRuleFile(name, env),
      );
      const report = await runImport(files, site, { ...options, to: options.policy && resolve(options.policy) });
      const lines =
        files.length > 0 ? reportLines(report) : ["Found no rule lists to import. Name a file to read one."];
      await print(options.json ? JSON.stringify(report) : lines.join("\n").trimEnd());
      const losses = lossLines(report);
      if (losses.length === 0) return;
      if (options.json) process.stderr.write(`${losses.join("\n")}\n`);
      process.exitCode = 1;
    });
}
