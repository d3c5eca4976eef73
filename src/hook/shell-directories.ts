// An editor's shell keeps its directory from call to call, and the hook is not told where it is. So each call is judged
// in every directory that the session's earlier calls may have left the shell in.
import { directoriesAfter } from "../analysis/shell/line.js";
import { resolveExisting } from "../analysis/site.js";
import type { Keeper } from "../gate/keeper.js";
import type { Caller } from "../gate/situation.js";
import type { Before } from "../hosts/adapter.js";
import { within } from "../platform/deadline.js";
import { entryAt, innermost } from "../platform/files.js";
import { restricts } from "../policy/guard.js";
import { getRecord, putRecord, type RecordKey } from "../store/records.js";
import { commandOf } from "./runner/terms.js";

const LIFETIME_MS = 7 * 24 * 60 * 60_000;
const MAX_DIRECTORIES = 16;

export interface Followed {
  readonly event: Before;
  /** The call may leave the shell outside the workspace, in a restricted directory, or where it cannot be followed. */
  readonly strays: boolean;
  /** For a call that is let through to the host's shell. */
  remember(): Promise<void>;
}

export async function followShell(event: Before, caller: Caller, keeper: Keeper): Promise<Followed> {
  const key: RecordKey<string[]> = ["shell-directories", caller.session];
  const earlier = (await getRecord(keeper.database, key)) ?? [];
  const { site, policy } = await keeper.situation(caller);
  const own = event.call.cwd ?? caller.startDir;
  const exists = (path: string): boolean => entryAt(path) !== undefined;
  const others = event.namesDirectory ? [] : earlier.filter((cwd) => cwd !== own && exists(cwd));
  const endsFrom = (cwd: string): (string | undefined)[] =>
    directoriesAfter(commandOf(event), { site, policy, env: caller.env, cwd });
  const ends = within(caller.deadline, () => [own, ...others].flatMap(endsFrom));
  const all = [...new Set([...earlier.filter(exists), ...ends.filter((end) => end !== undefined)])];
  // Were such a directory among them, nearly every later call would be stopped.
  const isClosed = (path: string): boolean =>
    !innermost(site.workspaces, path) ||
    [...policy.deny, ...policy.ask].some((rule) => restricts(site, rule, `${path}/any name`));
  const isAway = (end: string | undefined): boolean =>
    end === undefined || (end !== own && isClosed(resolveExisting(end)));
  const isNew = all.some((path) => path !== caller.startDir && !earlier.includes(path));
  return {
    event: { ...event, also: others.map((cwd) => ({ ...event.call, cwd })) },
    strays: ends.some(isAway) || (isNew && all.length > MAX_DIRECTORIES),
    remember: async () => {
      if (isNew) await putRecord(keeper.database, key, all, LIFETIME_MS);
    },
  };
}
