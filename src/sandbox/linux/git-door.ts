// Mounts the door by which a line's own git commands leave the sandbox.
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { closeSync, realpathSync, writeFileSync } from "node:fs";
import { remembered } from "../../model/memory.js";
import { entryAt } from "../../platform/files.js";
import { systemProgram } from "../../platform/programs.js";
import { socketIn } from "../channel.js";
import { type DoorRequest, doorServer, knock } from "../git-view/door.js";
import type { Mounts } from "../layout/mounts.js";
import type { Release } from "../tidy/holds.js";

/** Where the sandbox has the helper's socket, the client, and the real git. */
const DOOR = "/run/sallyport/git";

const execPaths = new Map<string, string>();

/** Puts a script in place of git, there too where git finds itself for an alias or `submodule foreach`. */
function replaceGit(request: DoorRequest, mounts: Mounts): void {
  const { scratch } = request;
  const { env } = request.order;
  const git = realpathSync(systemProgram("git", env));
  const execPath = remembered(execPaths, git, () =>
    execFileSync(git, ["--exec-path"], { env: {}, encoding: "utf8" }).trim(),
  );
  const script = [`#!${systemProgram("bash", env)} -p`, ...knock(request, DOOR), `exec -a "$0" ${DOOR}/git "$@"`];
  writeFileSync(`${scratch}/script`, `${script.join("\n")}\n`, { mode: 0o755 });
  writeFileSync(`${scratch}/git`, "");
  mounts.set(DOOR, { kind: "bind", source: scratch, isWritable: false });
  mounts.set(`${DOOR}/git`, { kind: "bind", source: git, isWritable: false });
  for (const path of [git, `${execPath}/git`].filter((each) => entryAt(each)))
    mounts.set(realpathSync(path), { kind: "bind", source: `${scratch}/script`, isWritable: false });
}

/** Call it once `mounts` has all that the sandbox will show of the repositories. */
export async function openGitDoor(request: DoorRequest, mounts: Mounts): Promise<Release> {
  const server = doorServer(request, mounts);
  const { path, fd } = socketIn(request.scratch);
  // Other processes find this name in the system's table of sockets, where `self` would mean them.
  await once(server.listen(path.replace("/self/", `/${process.pid}/`)), "listening");
  replaceGit(request, mounts);
  return () => void server.close(() => closeSync(fd));
}
