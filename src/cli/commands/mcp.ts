import { type Command, InvalidArgumentError, Option } from "commander";
import type { AskMode } from "../../mcp/screen.js";
import type { Connect } from "../../mcp/upstream.js";
import { usage } from "../../model/errors.js";
import { randomId } from "../../platform/hash.js";
import { callerOf, type GateOptions, parseDuration, withGateOptions } from "../options.js";

interface Options extends GateOptions {
  readonly name: string;
  readonly url?: string;
  readonly header?: readonly string[];
  readonly bearerEnv?: string;
  readonly ask: AskMode;
  readonly timeout: number;
}

const ASK_MODES: readonly AskMode[] = ["client", "queue", "inbox", "unattended"];

function parseName(text: string): string {
  if (/^[^/*\\\p{C}]{1,100}$/u.test(text) && text === text.trim()) return text;
  throw new InvalidArgumentError("Rules say mcp(NAME/tool), so give a short name with no slash or star.");
}

function headersOf({ header = [], bearerEnv }: Options): Record<string, string> {
  const pairs = header.map((text): [string, string] => {
    const [, name, value] = /^([\w-]+):\s*([\t -~]*)$/.exec(text) ?? [];
    if (name === undefined || value === undefined) throw usage("--header: write it as 'Name: value'.");
    return [name, value];
  });
  if (bearerEnv === undefined) return Object.fromEntries(pairs);
  const token = process.env[bearerEnv]?.trim();
  if (!token) throw usage(`--bearer-env: the variable ${bearerEnv} is not set.`);
  // Otherwise fetch would refuse the header, with an error that quotes it to the model.
  if (/[^ -~]/.test(token)) throw usage(`--bearer-env: ${bearerEnv} must hold one line of plain ASCII.`);
  return Object.fromEntries([...pairs, ["Authorization", `Bearer ${token}`]]);
}

async function connectionTo(server: readonly string[], options: Options, cwd: string): Promise<Connect> {
  const [first = ""] = server;
  if ((options.url === undefined) === (server.length === 0))
    throw usage("Give the server's command after --, or its address with --url, and not both.");
  const address = options.url ?? (server.length === 1 && /^https?:\/\//i.test(first) ? first : undefined);
  if (address === undefined) {
    if (options.header || options.bearerEnv) throw usage("--header and --bearer-env are for a server at a URL.");
    const { overStdio } = await import("../../mcp/stdio-upstream.js");
    return overStdio(server, cwd, process.env);
  }
  const url = URL.canParse(address) ? new URL(address) : undefined;
  if (!url || !/^https?:$/.test(url.protocol)) throw usage("--url: give an http:// or https:// address.");
  if (url.username || url.password) throw usage("--url: put credentials in --header or --bearer-env.");
  const { overHttp } = await import("../../mcp/http-upstream.js");
  return overHttp(url, headersOf(options));
}

export function register(program: Command): void {
  withGateOptions(program.command("mcp"))
    .description("stand between an MCP client and a server, and judge its tool calls and resource reads")
    .usage("--name NAME [options] -- SERVER...")
    .argument("[server...]", "the command that starts the server, or its URL")
    .requiredOption("--name <name>", "what rules call the server, as in mcp(NAME/tool)", parseName)
    .option("--url <url>", "a server over Streamable HTTP, in place of a command")
    .option("--header <header>", "an HTTP header, as 'Name: value'", (text, all: string[] = []) => [...all, text])
    .option("--bearer-env <variable>", "the environment variable that holds an HTTP bearer token")
    .addOption(new Option("--ask <where>", "where a question goes").choices(ASK_MODES).default("client"))
    .addOption(
      new Option("--timeout <duration>", "how long a person may take").argParser(parseDuration).default(600_000, "10m"),
    )
    .passThroughOptions()
    .action(async (server: string[], options: Options) => {
      const { stateDirOf } = await import("../../analysis/site.js");
      const { Keeper } = await import("../../gate/keeper.js");
      const { serveOnStdio } = await import("../../mcp/serve.js");
      const { name, ask, timeout: timeoutMs } = options;
      const caller = { ...callerOf(options, `mcp:${name}`, `mcp-${randomId()}`), transient: true };
      const connect = await connectionTo(server, options, caller.startDir);
      const keeper = await Keeper.open(stateDirOf(process.env));
      // A broken policy stops the proxy here, before the server starts.
      const { site } = await keeper.situation(caller);
      const args = server.slice(1);
      process.exit(await serveOnStdio({ keeper, caller, site, server: name, ask, timeoutMs, connect, args }));
    });
}
