// Where a line cannot be split, its own git commands leave the sandbox one by one, and no other command does.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { copyFileSync } from "node:fs";
import { createServer, type Server, type Socket } from "node:net";
import { basename } from "node:path";
import type { Command } from "../../model/effect.js";
import type { Environment } from "../../model/site.js";
import { shellQuote } from "../../model/text.js";
import { matchesWildcard } from "../../model/wildcard.js";
import { builtFile } from "../../platform/install.js";
import { isGitCommand, writesGitDirectory } from "../../policy/git-directory.js";
import { Channel } from "../channel.js";
import { exitCodeOf, follow, pipeOf, signalProcess } from "../child.js";
import { isCommand, makeDesk, removeDesk } from "../git/line.js";
import type { Mounts } from "../layout/mounts.js";
import { nodeCommand } from "../node-options.js";
import type { Order } from "../order.js";
import { type GitReply, type GitRequest, NOT_TAKEN } from "./calls.js";

const MAX_CALL_BYTES = 256 * 1024 * 1024;
/** The variables that git itself takes from the sandbox. */
const FOR_GIT = /^GIT_(?:(?:AUTHOR|COMMITTER)_(?:NAME|EMAIL|DATE)|MERGE_AUTOEDIT|LFS_SKIP_SMUDGE|DIR|WORK_TREE)$/;
/** These describe one sandbox or one process, and would mislead a hook in another. */
const LOCAL =
  /proxy|^(?:SALLYPORT_.*|GIT_(?:EXEC_PATH|PREFIX|CONFIG\w*)|\w+_OPTS|LD_PRELOAD|(?:OLD)?PWD|SHLVL|_)$|\W|^\d/i;

/** What the sandbox shows of a repository, which must agree with the real one before and after each command. */
interface View {
  publish(manner: "patiently"): Promise<string[]>;
  refresh(): Promise<void>;
}

export interface DoorRequest {
  readonly order: Order;
  /** The environment that the line would have with no sandbox. */
  readonly env: Environment;
  readonly commands: readonly Command[];
  readonly views: readonly View[];
  /** The git directory of the workspace, whatever its name. */
  readonly gitDir: string | undefined;
  /** It holds the socket and the client. */
  readonly scratch: string;
  /** Where the sandbox sees its own files. A variable that names one would mislead a hook in another. */
  readonly inside: string;
}

/** The git commands of a line that has any which may write history. A hook has none. */
export function ownGitCommands({ findings, site }: Order): Command[] {
  const effects = findings
    .map(({ effect }) => effect)
    .filter((effect) => isGitCommand(effect.command) && !(effect.kind === "run" && effect.startedByGit));
  const textsOf = (kind: string): string[] =>
    effects.flatMap((effect) => (effect.kind === kind ? (effect.command?.words.join("\0") ?? []) : []));
  const [reading, writing] = [new Set(textsOf("read")), new Set(textsOf("write"))];
  // One that reads no repository that could be named is an alias, or is aimed at run time.
  const isUnclear = textsOf("run").some((text) => !reading.has(text));
  if (!isUnclear && !effects.some((effect) => writesGitDirectory(site, effect))) return [];
  const commands = new Map(effects.flatMap(({ command }) => (command ? [[command.words.join("\0"), command]] : [])));
  return [...commands].flatMap(([text, command]) => (writing.has(text) || !reading.has(text) ? command : []));
}

/** Bash that offers its arguments to the door, and exits if they are taken. The sandbox sees the door at `shown`. */
export function knock({ commands, scratch }: DoorRequest, shown: string): string[] {
  const verbs = new Set(commands.map(({ words, stem }) => `*${shellQuote(` ${words[stem - 1] ?? ""} `)}*`));
  copyFileSync(builtFile("git-client.cjs"), `${scratch}/client.cjs`);
  return [
    `case " git $* " in ${[...verbs].join("|")})`,
    `  ${nodeCommand(`${shown}/client.cjs`)} "$@"`,
    `  status=$?; [ $status = ${NOT_TAKEN} ] || exit $status`,
    "esac",
  ];
}

/** Whether the line spells this command out. A glob at its end may by now match other files than it did. */
function isLinesOwn({ order, commands }: DoorRequest, words: readonly string[]): boolean {
  const globs = (order.script.match(/[^\s'";&|()]+/g) ?? []).filter((word) => word.includes("*"));
  const isMatched = (word: string): boolean =>
    !word.startsWith("-") && globs.some((glob) => matchesWildcard(glob.split("*"), word));
  return commands.some((command) => {
    const trim = (all: readonly string[]) =>
      all.slice(0, Math.max(command.stem, all.findLastIndex((word) => !isMatched(word)) + 1));
    const takesPaths = /^(?:add|rm|commit|checkout|restore|stash)$/.test(command.meaning?.operands[1] ?? "");
    return (
      isCommand(words, command) || (takesPaths && isCommand(trim(words), { ...command, words: trim(command.words) }))
    );
  });
}

async function serve(request: DoorRequest, guarded: readonly string[], socket: Socket): Promise<void> {
  const { order, views } = request;
  const channel = new Channel<GitRequest, GitReply>(socket);
  const call = await channel.receive();
  if (call?.kind !== "call" || "GIT_INDEX_FILE" in call.env) return;
  if (!isLinesOwn(request, ["git", ...call.args])) return;
  const notes = (await Promise.all(views.map((view) => view.publish("patiently")))).flat();
  const given = Object.entries(call.env).filter(
    ([name, value]) => request.env[name] !== value && !LOCAL.test(name) && !value.includes(request.inside),
  );
  const variables = Object.fromEntries(given.filter(([name]) => !FOR_GIT.test(name)));
  const desk = makeDesk({ order, guarded, variables });
  const { NODE_OPTIONS: SALLYPORT_NODE_OPTIONS, ...outer } = request.env;
  const child = spawn(process.execPath, [builtFile("git.cjs"), "from-sandbox", desk, ...call.args], {
    cwd: call.cwd,
    env: { ...outer, SALLYPORT_NODE_OPTIONS, ...Object.fromEntries(given.filter(([name]) => FOR_GIT.test(name))) },
    detached: true,
    stdio: ["pipe", "pipe", "pipe", "pipe"],
  });
  const exit = exitCodeOf(child)
    .catch(() => NOT_TAKEN)
    .finally(() => removeDesk(desk));
  const stop = (): void => void (child.pid && signalProcess(-child.pid, "SIGTERM"));
  socket.once("close", stop);
  exit.then(() => socket.off("close", stop));
  const sign = pipeOf(child, 3);
  if (!(await Promise.race([once(sign, "data").then(() => true), once(sign, "close").then(() => false)]))) return;

  channel.send({ kind: "taken" });
  const write = (fd: 1 | 2, chunk: Buffer): void =>
    channel.send({ kind: "output", fd, data: chunk.toString("base64") });
  for (const note of notes) write(2, Buffer.from(`sallyport: ${note}\n`));
  const drains = ([1, 2] as const).map((fd) => follow(pipeOf(child, fd), (chunk) => write(fd, chunk)));
  passInput(channel, pipeOf(child, 0)).catch(() => socket.destroy());
  const exitCode = await exit;
  await Promise.all([...drains.map((drain) => drain()), ...views.map((view) => view.refresh())]);
  channel.send({ kind: "ended", exitCode });
}

async function passInput(channel: Channel<GitRequest, GitReply>, input: Socket): Promise<void> {
  for (let next = await channel.receive(); next?.kind === "input" && next.data; next = await channel.receive())
    input.write(next.data, "base64");
  input.end();
}

/** Call it once `mounts` has all that the sandbox will show of the repositories. */
export function doorServer(request: DoorRequest, mounts: Mounts): Server {
  const { gitDir } = request;
  const guarded = [...mounts]
    .filter(
      ([path, mount]) =>
        (basename(path) === ".git" || path === gitDir) && mount.kind === "bind" && (!mount.isWritable || mount.source),
    )
    .map(([path]) => path);
  return createServer((socket) => {
    socket.on("data", () => socket.bytesRead > MAX_CALL_BYTES && socket.destroy());
    serve(request, guarded, socket)
      .catch(() => undefined)
      .finally(() => socket.destroySoon());
  });
}
