import { linkAt } from "../../platform/files.js";
import type { Guest, Host } from "../host.js";
import { BY_APPROVE, warning } from "../inspection.js";
import { adapter } from "./adapter.js";
import { configDir, installer, isHooked, serverLists } from "./settings.js";

export const cursor: Host & Guest = {
  name: "cursor",
  title: "Cursor",
  untested: true,
  programs: ["cursor-agent", "cursor"],
  configDir,
  ignoreFile: ".cursorignore",
  adapter,
  installer,
  inspection: {
    obstacles: (_place, [hook]) =>
      hook && linkAt(hook.file) !== undefined
        ? [warning(`${hook.file} is a symbolic link, which Cursor is said to ignore.`, "Put the file itself there.")]
        : [],
    sandbox: () => "own",
    asks: BY_APPROVE,
    gaps: [],
    probe: (command, cwd) => ({ hook_event_name: "preToolUse", cwd, tool_name: "Shell", tool_input: { command } }),
  },
  servers: ({ root }, env) => serverLists(root, env),
  sends: (payload) => payload.cursor_version !== undefined,
  hasOwnHook: (env) => isHooked(env, "preToolUse"),
};
