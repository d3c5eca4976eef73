import type { Command } from "commander";
import { stateDirOf } from "../../analysis/site.js";
import { usage } from "../../model/errors.js";
import { visible } from "../../model/text.js";
import { namesIn } from "../../platform/files.js";
import { bytesIn, discard, homeOf, homesIn } from "../../sandbox/home-store.js";
import { listServers } from "../../sandbox/servers.js";
import type { GateOptions } from "../options.js";
import { inRepository, repositoryOf } from "../person.js";
import { print } from "../terminal.js";

const sizeOf = async (directory: string): Promise<string> =>
  `${((await bytesIn(directory, process.env)) / 1024 ** 2).toFixed(1)} MiB`;

async function show(options: GateOptions): Promise<void> {
  const home = homeOf({ stateDir: stateDirOf(process.env), repository: repositoryOf(options) });
  await print(`${visible(home)}  ${await sizeOf(home)}`);
}

async function clear(options: GateOptions & { readonly all?: boolean }): Promise<void> {
  const [stateDir, repository] = [stateDirOf(process.env), repositoryOf(options)];
  if ((await listServers(stateDir)).some((server) => options.all || server.repository === repository))
    throw usage(
      `Contained commands are using it. Stop them with: sallyport servers stop${options.all ? " --all" : ""}`,
    );
  const [homes, own] = [homesIn(stateDir), homeOf({ stateDir, repository })];
  const size = await sizeOf(options.all ? homes : own);
  for (const home of options.all ? namesIn(homes).map((name) => `${homes}/${name}`) : [own])
    await discard(home, stateDir, process.env);
  await print(`Cleared ${size}.`);
}

export function register(program: Command): void {
  const home = program.command("home").description("show or clear the home that contained commands write to");
  inRepository(home.command("show", { isDefault: true }))
    .description("print where this repository's is kept, and its size")
    .action(show);
  inRepository(home.command("clear"))
    .description("remove all that contained commands have written under home")
    .option("--all", "for every repository")
    .action(clear);
}
