import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { stateDirOf } from "../analysis/site.js";
import { safeOrigin } from "../daemon/address.js";
import { wakeCourier } from "../gate/channels/courier.js";
import { Keeper } from "../gate/keeper.js";
import { usage } from "../model/errors.js";
import { visible } from "../model/text.js";
import { runCourier } from "../team/courier.js";
import { joinTeam, leaveTeam, syncNow } from "../team/membership.js";
import { personName } from "./options.js";
import { print } from "./terminal.js";

const openKeeper = (): Promise<Keeper> => Keeper.open(stateDirOf(process.env));

/** With no output stream, a terminal does not show what is pasted. */
async function readToken(): Promise<string> {
  const { stdin, stderr } = process;
  if (stdin.isTTY) stderr.write("Paste this machine's token, and press Enter.\n");
  const lines = createInterface({ input: stdin, terminal: stdin.isTTY });
  const { value = "" } = await lines[Symbol.asyncIterator]().next();
  lines.close();
  return value;
}

export async function join(address: string, options: { readonly token?: string; readonly ca?: string }): Promise<void> {
  const url = safeOrigin(address, "The team's address");
  const token = (options.token ?? (await readToken())).trim();
  if (!/^\w+$/.test(token)) {
    throw usage('That is no token. "sallyport token create NAME", at the daemon, mints one.');
  }
  const ca = options.ca ? readFileSync(options.ca, "utf8") : undefined;
  const keeper = await openKeeper();
  const name = await joinTeam(keeper, { url, token, ca }, personName());
  await wakeCourier(keeper.stateDir);
  await print(`Joined ${url} as ${visible(name)}. Its policy holds here, and questions go to its inbox.`);
}

export async function leave(options: { readonly force?: boolean }): Promise<void> {
  await print(`Left ${await leaveTeam(await openKeeper(), personName(), options)}.`);
}

export async function sync({ background }: { readonly background?: boolean }): Promise<void> {
  const keeper = await openKeeper();
  if (background) await runCourier(keeper);
  else await print(`Up to date with ${await syncNow(keeper)}.`);
}
