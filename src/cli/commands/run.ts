import { isatty } from "node:tty";
import { type Command, Option } from "commander";
import type { Route } from "../../gate/channels/channel.js";
import { isUsersMistake, messageOf, usage } from "../../model/errors.js";
import { shellQuote, visible } from "../../model/text.js";
import type { Asker } from "../../sandbox/network/waiting.js";
import { callerOf, type GateOptions, personName, scriptOf, withGateOptions } from "../options.js";

interface RunOptions extends GateOptions {
  readonly with?: readonly string[];
  readonly allowChanges?: boolean;
  readonly sandbox?: "on" | "off";
}

const REFUSED = 126;
const INSIDE =
  "sallyport: this is already running in the sandbox, where nothing more can be asked for. Send `sallyport run --with ...` as a plain command, outside any script.";

/** A request is put as an agent would type it, so that one verdict and one approval serve both. */
function commandOf(words: readonly string[], rules: readonly string[]): string {
  const script = scriptOf(words);
  if (rules.length === 0) return script;
  return `sallyport run ${rules.map((rule) => `--with ${shellQuote(rule)}`).join(" ")} -- ${shellQuote(script)}`;
}

async function checkRules(rules: readonly string[]): Promise<void> {
  const { parseScope } = await import("../../policy/scope.js");
  for (const scope of rules.map(parseScope)) {
    if ("problem" in scope) throw usage(`--with: ${scope.problem}`);
  }
}

function refuse(message: string): number {
  process.stderr.write(`${message.split("\n").map(visible).join("\n")}\n`);
  return REFUSED;
}

async function run(words: readonly string[], options: RunOptions): Promise<number> {
  const [{ stateDirOf }, { hasTerminal, terminalApprover }, { clear }, { Keeper }, { subjectOf }, { runShell }] =
    await Promise.all([
      import("../../analysis/site.js"),
      import("../../gate/channels/terminal.js"),
      import("../../gate/clear.js"),
      import("../../gate/keeper.js"),
      import("../../gate/subject.js"),
      import("../../sandbox/execute.js"),
    ]);
  await checkRules(options.with ?? []);
  if (options.with && process.env.SALLYPORT_SANDBOX === "1") return refuse(INSIDE);
  // The commands of one shell are one session.
  const caller = {
    ...callerOf(options, "run", `run:${process.ppid}`),
    sandbox: options.sandbox === "off" ? ("none" as const) : undefined,
    ...(options.allowChanges && { unattended: "allow" as const }),
  };
  const call = { tool: "Bash", input: { command: commandOf(words, options.with ?? []) } };
  const isAttended = [0, 2].some(isatty);
  const routeAt = (terminal?: string): Route =>
    isAttended && !options.allowChanges && hasTerminal()
      ? { to: "prompt", prompter: terminalApprover(personName(), terminal) }
      : { to: "nobody" };
  const keeper = await Keeper.open(stateDirOf(caller.env));
  const subject = subjectOf(keeper, () => caller, call);
  try {
    const result = await clear(subject, { route: routeAt });
    if (result.status !== "cleared") return refuse(result.message);
    const ask: Asker = async (needed, signal, terminal) => {
      const { clearConnection } = await import("../../gate/connection.js");
      const connection = { needed, script: call.input.command, cwd: caller.startDir };
      return clearConnection(keeper, caller, connection, routeAt(terminal), signal);
    };
    const reachesPerson = routeAt().to === "prompt" || result.judged.facts.joined;
    const ended = await runShell(result.clearance, { streams: "inherit" }, reachesPerson ? ask : undefined);
    await (await import("../../ledger/outcomes.js")).recordOutcome(keeper.database, result.clearance.entry, ended);
    return ended.exitCode;
  } finally {
    await keeper.close();
  }
}

export function register(program: Command): void {
  withGateOptions(program.command("run"))
    .summary("judge a shell command, and run it as the verdict says")
    .description(
      "Judge a shell command, ask if need be, and run it, in the sandbox where it holds code that cannot be read. Exits with the command's own code, or 126 when it is refused.",
    )
    .argument("<command...>", "the command, quoted, after --")
    .option(
      "--with <rule>",
      "ask for one more thing, as in read_file(.env); may be repeated",
      (rule, rules: string[] = []) => [...rules, rule],
    )
    .option("--allow-changes", "answer yes to every question; a deny still holds")
    .addOption(
      new Option("--sandbox <state>", "off uses no sandbox, so that code needs full-access or a yes").choices([
        "on",
        "off",
      ]),
    )
    .action(async (words: string[], options: RunOptions) => {
      process.exitCode = await run(words, options).catch((error) => {
        if (isUsersMistake(error)) throw error;
        return refuse(`sallyport: ${messageOf(error)}`);
      });
    });
}
