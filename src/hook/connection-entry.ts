// Loaded by the wrapper only when a connection has to wait, since it opens the store.
import { type Connection, clearConnection } from "../gate/connection.js";
import { Keeper } from "../gate/keeper.js";
import type { Caller } from "../gate/situation.js";

export async function askInbox(
  caller: Caller,
  connection: Connection,
  stateDir: string,
  signal: AbortSignal,
): Promise<boolean> {
  const keeper = await Keeper.open(stateDir);
  return clearConnection(keeper, caller, connection, { to: "inbox" }, signal).finally(() => keeper.close());
}
