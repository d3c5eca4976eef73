import * as v from "valibot";
import { SallyportError } from "../../model/errors.js";
import { stopServer } from "../../sandbox/servers.js";
import type { Daemon } from "../daemon.js";
import type { Handlers } from "../rpc.js";
import { changesBy } from "../session/changes.js";
import { applyUndo, previewUndo, withPoints } from "../session/undo.js";
import { holderOf } from "../tokens.js";
import { DONE, path, sessionName, text } from "./fields.js";

const choice = {
  ...sessionName,
  command: v.optional(text(100)),
  path: v.optional(path),
  force: v.optional(v.boolean()),
};

/** What a session has done on this machine, and taking it back. A misspelt limit is refused, or more would be undone. */
export const workMethods = (
  daemon: Daemon,
): Handlers<"session.changes" | "undo.preview" | "undo.apply" | "server.stop"> => ({
  "session.changes": {
    params: v.object(sessionName),
    run: (name) =>
      withPoints(daemon, name, async (history, commands) => ({
        ...(await changesBy(history, commands)),
        commands: commands.map(({ id }) => id),
        isPruned: history.isPruned(name.session),
      })),
  },
  "undo.preview": { params: v.strictObject(choice), run: (given) => previewUndo(daemon, given) },
  "undo.apply": {
    params: v.strictObject({ ...choice, preview: text(100) }),
    run: (given, { token }) => applyUndo(daemon, given, holderOf(token)),
  },
  "server.stop": {
    params: v.object({ id: text(100) }),
    async run({ id }) {
      if (await stopServer(daemon.keeper.stateDir, id)) return DONE;
      throw new SallyportError("not-found", "That server is no longer running.");
    },
  },
});
