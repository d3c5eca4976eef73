import type { Command } from "commander";
import { stateDirOf } from "../../analysis/site.js";
import { usage } from "../../model/errors.js";
import { abridge, visible } from "../../model/text.js";
import { type ContainedServer, listServers, stopServer } from "../../sandbox/servers.js";
import { jsonLine } from "../json-line.js";
import type { GateOptions } from "../options.js";
import { inRepository, repositoryOf } from "../person.js";
import { moment, print } from "../terminal.js";

interface Options extends GateOptions {
  readonly all?: boolean;
  readonly json?: boolean;
}

function lineOf({ id, ports, startedAt, command, cwd }: ContainedServer): string {
  const listening = ports.map((port) => `:${port}`).join(" ") || "no port";
  return visible(`${id}  ${listening}  since ${moment(startedAt)}  ${abridge(command, 100)}  [${cwd}]`);
}

async function serversIn(options: Options): Promise<ContainedServer[]> {
  const here = repositoryOf(options);
  return (await listServers(stateDirOf(process.env))).filter(({ repository }) => options.all || repository === here);
}

async function list(options: Options): Promise<void> {
  const servers = await serversIn(options);
  for (const server of servers) await print(options.json ? jsonLine(server) : lineOf(server));
  if (servers.length === 0 && !options.json)
    await print(`No contained command is running${options.all ? "" : ` in ${visible(repositoryOf(options))}`}.`);
}

async function stop(names: readonly string[], options: Options): Promise<void> {
  const isNamed = (name: string, { id, ports }: ContainedServer): boolean =>
    id === name || ports.some((port) => name === String(port) || name === `:${port}`);
  const servers = await serversIn({ ...options, all: options.all || names.length > 0 });
  const unknown = names.find((name) => !servers.some((server) => isNamed(name, server)));
  if (unknown !== undefined) throw usage(`No contained server has the id or port ${unknown}. See sallyport servers.`);
  const meant = servers.filter((server) => names.length === 0 || names.some((name) => isNamed(name, server)));
  await Promise.all(meant.map(({ id }) => stopServer(stateDirOf(process.env), id)));
  for (const server of meant) await print(`Stopped ${lineOf(server)}`);
  if (meant.length === 0) await print("No contained command was running.");
}

export function register(program: Command): void {
  const servers = program.command("servers").description("list or stop what contained commands have left running");
  inRepository(servers.command("list", { isDefault: true }))
    .description("list this repository's")
    .option("--all", "in every repository")
    .option("--json", "print JSON lines")
    .action(list);
  inRepository(servers.command("stop"))
    .description("stop the named ones, or all of this repository's")
    .argument("[server...]", "an id or a port")
    .option("--all", "in every repository")
    .action(stop);
}
