import type { Command } from "commander";
import { HOST_NAMES, hostNamed } from "../../hosts/list.js";
import { callerOf, type GateOptions, withGateOptions } from "../options.js";
import { print, withProgress } from "../terminal.js";

export function register(program: Command): void {
  withGateOptions(program.command("doctor"))
    .description("report what is really enforced here; exit 1 if a host is unguarded or the gate is broken")
    .argument("[host...]", `${HOST_NAMES.join(", ")} (default: all that are found)`)
    .option("--json", "print the report as JSON")
    .action(async (names: string[], options: GateOptions & { readonly json?: boolean }) => {
      const { diagnose } = await import("../../setup/doctor/report.js");
      const { reportLines } = await import("../doctor.js");
      const { needsOf, offerNeeds } = await import("../needs.js");
      const caller = callerOf(options, "doctor");
      const report = await withProgress("Verifying the ledger", (update) =>
        diagnose(caller, names.map(hostNamed), update),
      );
      const needs = options.json && report.policy.ok ? await needsOf(caller) : [];
      await print(options.json ? JSON.stringify({ ...report, needs }) : reportLines(report).join("\n"));
      if (!options.json && report.policy.ok) await offerNeeds(caller);
      process.exitCode = report.ok ? 0 : 1;
    });
}
