// What the agent is told when it aims at a process that it did not start.
import { shellQuote } from "../model/text.js";
import type { Withheld } from "../model/withheld.js";

export const asking = (command: string): Pick<Withheld, "rules" | "advice"> => ({
  rules: [`unconfined(${command})`],
  advice: `Only the agent's own processes are in reach. To ask for more: sallyport run --with ${shellQuote(`unconfined(${command})`)} -- ${shellQuote(command)}`,
});

export const usersProcess = (pid: number, name: string): Withheld => ({
  what: `the user's process ${pid} (${name})`,
  ...asking(`kill ${pid}`),
});
