// The macOS back end, in the process that runs a command. An attendant of the command's own sets the sandbox up,
// serves its proxy and sweeps after it, and stays for as long as any of its processes does.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { fstatSync } from "node:fs";
import { SallyportError } from "../../model/errors.js";
import { entryAt, namesIn } from "../../platform/files.js";
import { randomId } from "../../platform/hash.js";
import { builtFile } from "../../platform/install.js";
import type { Backend, Ending, Launch } from "../backend.js";
import { isTerminal } from "../child.js";
import { startUnconfined } from "../unconfined.js";
import type { Reply, Request } from "./attendant.js";
import { MACOS, type System } from "./system.js";

const UNATTENDED =
  "the sandbox's attendant process was killed, so what the command left is checked before the next one.";

/** The terminals behind this process's own streams. */
function terminalsOf({ streams }: Launch, { terminals }: System): string[] {
  const devices = (streams ? [] : [0, 1, 2]).filter(isTerminal).map((fd) => fstatSync(fd).rdev);
  const directory = terminals.slice(0, terminals.lastIndexOf("/"));
  const all = (devices.length > 0 ? namesIn(directory) : []).map((name) => `${directory}/${name}`);
  return all.filter((path) => path.startsWith(terminals) && devices.includes(entryAt(path)?.rdev ?? -1));
}

export const seatbeltOn =
  (system: System = MACOS): Backend =>
  async (order, launch) => {
    const attendant = spawn(process.execPath, [builtFile("attendant.cjs"), randomId(4)], {
      cwd: "/",
      env: {},
      detached: true,
      stdio: ["ignore", "ignore", "ignore", "ipc"],
    });
    const gone = once(attendant, "disconnect").catch(() => []);
    const tell = (request: Request): unknown => attendant.send(request, () => undefined);
    async function ask(request: Request): Promise<Reply | undefined> {
      tell(request);
      return (await Promise.race([once(attendant, "message").catch(() => []), gone]))[0];
    }
    function leave(): void {
      if (attendant.connected) attendant.disconnect();
      attendant.unref();
    }

    const { env, followsDirectory } = launch;
    try {
      const reply = await ask({
        kind: "prepare",
        order,
        env,
        followsDirectory,
        terminals: terminalsOf(launch, system),
        system,
      });
      if (reply?.kind !== "prepared") {
        const why = reply?.kind === "failed" ? reply.message : "its attendant process ended. Run sallyport doctor.";
        throw new SallyportError("sandbox-failed", `The sandbox did not start: ${why}`);
      }
      const { pid, signal, ending } = await startUnconfined({ ...order, script: reply.script }, { ...launch, env: {} });
      tell({ kind: "started", pid });
      async function end(): Promise<Ending> {
        const ended = await ending;
        const last = await ask({ kind: "ended", exitCode: ended.exitCode, output: launch.streams?.lastErrors ?? "" });
        if (last?.kind === "finished") return { ...ended, notes: last.notes, withheld: last.withheld };
        return { ...ended, notes: [last?.kind === "failed" ? last.message : UNATTENDED] };
      }
      return { signal, ending: end().finally(leave) };
    } catch (error) {
      leave();
      throw error;
    }
  };
