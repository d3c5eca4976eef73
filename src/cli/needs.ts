import { stateDirOf } from "../analysis/site.js";
import { policyWithGrants } from "../gate/judge.js";
import { Keeper } from "../gate/keeper.js";
import type { Caller } from "../gate/situation.js";
import { shellQuote, visible } from "../model/text.js";
import { findNeeds, type Need } from "../setup/needs.js";
import { confirm } from "./confirm.js";
import { openOperator, repositoryOf } from "./person.js";
import { paint, print } from "./terminal.js";

const rulesIn = (needs: readonly Need[]): string[] => needs.flatMap((need) => ("rule" in need ? need.rule : []));

export async function needsOf(caller: Caller): Promise<Need[]> {
  const keeper = await Keeper.open(stateDirOf(caller.env), { dry: true });
  try {
    const situation = await keeper.situation(caller);
    return findNeeds(situation.site, await policyWithGrants(keeper.database, situation));
  } finally {
    await keeper.close();
  }
}

/** Lists a project's needs, and at a terminal grants them all on one yes. Nothing is granted unasked. */
export async function offerNeeds(caller: Caller): Promise<void> {
  const needs = await needsOf(caller);
  if (needs.length === 0) return;
  const lines = needs.map((need) =>
    visible("rule" in need ? `  ${need.rule}: ${need.why}` : `  Run \`${need.command}\` once: ${need.why}`),
  );
  await print(["", paint("bold", "This project's commands may need:"), ...lines].join("\n"));
  const rules = rulesIn(needs);
  if (rules.length === 0) return;
  if (!process.stdin.isTTY || !process.stdout.isTTY || !(await confirm("Grant these rules in this repository?")))
    return print(visible(`To grant them: sallyport grant ${rules.map(shellQuote).join(" ")}`));
  const operator = await openOperator();
  const repository = repositoryOf({ cwd: caller.startDir });
  for (const rule of rules) await operator.grant(rule, { repository });
  await print("Granted. `sallyport grants` lists them, and `sallyport revoke` takes one back.");
}
