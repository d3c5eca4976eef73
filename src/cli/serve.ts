import { stateDirOf } from "../analysis/site.js";
import { checkExposure } from "../daemon/address.js";
import { warn } from "../daemon/faults.js";
import { type DaemonOptions, startDaemon } from "../daemon/server.js";
import { inboxUrlKey, makeLink } from "../daemon/sign-in.js";
import { mintStartUpTokens } from "../daemon/tokens.js";
import { discoverTools } from "../discovery/discover.js";
import { Keeper } from "../gate/keeper.js";
import { usage } from "../model/errors.js";
import type { Environment } from "../model/site.js";
import { visible } from "../model/text.js";
import { openStore } from "../store/open.js";
import { putRecord } from "../store/records.js";
import { callerOf, type GateOptions, personName } from "./options.js";
import { printSignInLink } from "./sign-in-link.js";
import { print } from "./terminal.js";

interface ServeOptions extends GateOptions, DaemonOptions {
  readonly json?: boolean;
  readonly database?: string;
}

const STOP_GRACE_MS = 5000;

/** What opens the daemon's own store or webhook never reaches a command that it runs. */
function agentEnvironment({ database }: ServeOptions): Environment {
  const isOwn = (name: string): boolean =>
    /^SALLYPORT_(?:DATABASE|WEBHOOK|TOKEN)$/.test(name) || (database !== undefined && /^PG[A-Z]+$/.test(name));
  return Object.fromEntries(Object.entries(process.env).filter(([name]) => !isOwn(name)));
}

function checkOptions(options: ServeOptions): void {
  const { webhook } = options;
  checkExposure(options);
  if (webhook !== undefined && !(/^https?:\/\/[^@/]+(?:\/|$)/.test(webhook) && URL.canParse(webhook))) {
    throw usage("--webhook takes an http:// or https:// URL, with no user name in it.");
  }
}

export async function serve(options: ServeOptions): Promise<void> {
  checkOptions(options);
  // The arguments may hold a password, and an agent may list processes.
  if (options.database || options.webhook) process.title = "sallyport serve";
  const caller = { ...callerOf(options, "daemon"), env: agentEnvironment(options) };
  const stateDir = stateDirOf(process.env);
  const database = await openStore(stateDir, options.database);
  const keeper = new Keeper(database, stateDir);
  const situation = await keeper.situation(caller);
  await discoverTools(database, situation).catch((error: unknown) => warn("tools were not discovered", error));
  const daemon = await startDaemon(keeper, caller, options);
  const stopped = new Promise((resolve) => {
    for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, resolve);
  });

  const { url, publicUrl } = daemon.address;
  await database.transaction((sql) => putRecord(sql, inboxUrlKey, publicUrl));
  const signInUrl = await makeLink(database, publicUrl, { name: personName() });
  if (options.json)
    await print(JSON.stringify({ url, ...(await mintStartUpTokens(database, personName())), signInUrl }));
  else {
    await print(`Sallyport is serving ${visible(situation.site.root)} at ${publicUrl}\n`);
    await printSignInLink(signInUrl);
    await print('\n"sallyport token link" makes another link, and "sallyport token create NAME" a token for an agent.');
  }

  await stopped;
  setTimeout(() => process.exit(1), STOP_GRACE_MS).unref();
  await daemon.close();
  await keeper.close();
  process.exit(0);
}
