import { Argument, type Command } from "commander";
import { stateDirOf } from "../../analysis/site.js";
import { usage } from "../../model/errors.js";
import { TIERS, type Tier } from "../../model/tier.js";
import { jsonLine } from "../json-line.js";
import { callerOf, type GateOptions } from "../options.js";
import { inRepository, openOperator, repositoryOf } from "../person.js";
import { print } from "../terminal.js";

interface TierOptions extends GateOptions {
  readonly session?: string;
  readonly reset?: boolean;
  readonly json?: boolean;
}

async function tierInForce(options: TierOptions): Promise<Tier> {
  const { Keeper } = await import("../../gate/keeper.js");
  const keeper = await Keeper.open(stateDirOf(process.env), { dry: true });
  return (await keeper.situation(callerOf(options, "tier", options.session))).policy.tier;
}

export function register(program: Command): void {
  inRepository(program.command("tier"))
    .description("show this repository's tier, or set it in place of the policy's")
    .addArgument(new Argument("[tier]").choices(TIERS))
    .option("--session <id>", "of one session only")
    .option("--reset", "go back to the policy's tier")
    .option("--json", "print the tier in force as JSON")
    .action(async (wanted: Tier | undefined, options: TierOptions) => {
      const { session, reset, json } = options;
      if (wanted && reset) throw usage("Give a tier or --reset, not both.");
      const repository = repositoryOf(options);
      if (wanted || reset) await (await openOperator()).setTier(wanted, { repository, session });
      const tier = await tierInForce(options);
      await print(json ? jsonLine({ tier, repository, session }) : tier);
      if (wanted && tier !== wanted) {
        process.stderr.write(`A system, team or untrusted workspace policy holds the tier below ${wanted}.\n`);
      }
    });
}
