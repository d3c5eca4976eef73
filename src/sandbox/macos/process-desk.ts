// In Seatbelt a command can signal only its own processes, and `ps` and `pgrep` do not start at all. So scripts of
// those names pass their words to the attendant, which answers for the repository's contained processes and no others.
import type { Socket } from "node:net";
import { constants } from "node:os";
import { basename } from "node:path";
import { portsNamedBy } from "../../analysis/own-targets.js";
import type { Site } from "../../model/site.js";
import { signalProcess } from "../child.js";
import { asking, usersProcess } from "../outsiders.js";
import type { Witness } from "../witness/witness.js";
import { jobsOf, listProcesses, membersOf, type Process } from "./jobs.js";
import { findListeners, portsAmong } from "./listeners.js";
import { printedBy, type System } from "./system.js";

export const DESK_PROGRAMS = ["kill", "killall", "lsof", "pgrep", "pkill", "ps"];
const MAX_REQUEST_LENGTH = 64 * 1024;
const MAX_NAMED = 3;
const SIGNALS: Readonly<Record<string, number>> = constants.signals;

/** A request starts with a NUL, which tells it from one for the proxy on the same port. */
export const deskScript = (port: number, token: string): string[] => [
  `exec 3<>/dev/tcp/127.0.0.1/${port} || exit 2`,
  `printf '%s\\0' '' ${token} $$ "\${0##*/}" $# "$@" >&3`,
  `for part in status output errors; do IFS= read -r -d '' $part <&3 || exit 2; done`,
  `printf %s "$output"; printf %s "$errors" >&2; exit "$status"`,
];

interface Answer {
  readonly status: number;
  readonly output?: string;
  readonly errors?: string;
}

interface Question {
  readonly program: string;
  readonly args: readonly string[];
  readonly all: readonly Process[];
  readonly own: readonly Process[];
  /** The script that asks, and the processes above it. */
  readonly askers: readonly number[];
}

const unsupported = ({ program }: Question): Answer => ({
  status: 2,
  errors: `${program}: Sallyport's sandbox on macOS does not take these options.\n`,
});

const listing = (output: string): Answer => ({ status: output === "" ? 1 : 0, output });

/** The signal that the first words name, and the words after it. */
function signalIn(args: readonly string[]): [signal: number, rest: string[]] {
  const length = /^-[sn]$/.test(args[0] ?? "") ? 2 : 1;
  const name = (length === 2 ? args[1] : /^-(.+)/.exec(args[0] ?? "")?.[1]) ?? "";
  const signal = /^\d\d?$/.test(name) ? Number(name) : SIGNALS[name.toUpperCase().replace(/^(?:SIG)?/, "SIG")];
  const rest = args.slice(signal === undefined ? 0 : length).filter((word) => word !== "--");
  return [signal ?? constants.signals.SIGTERM, rest];
}

/** Options that read no file, look up no host and select no further process. */
const PGREP_OPTIONS = /^(?:-[afilvx]+ |-[PgUu] ?[\w,]+ )*$/;
const LSOF_WORD =
  /^(?:-[nPtw]+|-[nPtw]*i[46]?(?:tcp|udp)?(?::[\d,-]+)?|[46]?(?:tcp|udp)?:[\d,-]+|-s(?:tcp:\w+)?|tcp:\w+|tcp)$/i;

export class ProcessDesk {
  private named = 0;

  constructor(
    private readonly site: Site,
    private readonly token: string,
    private readonly witness: Witness,
    private readonly system: System,
  ) {}

  serve(socket: Socket): void {
    let text = "";
    const take = (more: string): void => {
      text += more;
      const [, token, caller, program = "", count, ...args] = text.split("\0").slice(0, -1);
      if (text.length > MAX_REQUEST_LENGTH || (token !== undefined && token !== this.token)) socket.destroy();
      if (socket.destroyed || args.length !== Number(count)) return;
      socket.off("data", take);
      this.answer(program, args, Number(caller)).then(
        ({ status, output = "", errors = "" }) => socket.end(`${status}\0${output}\0${errors}\0`),
        () => socket.destroy(),
      );
    };
    socket.setEncoding("utf8").on("data", take).resume();
  }

  private async answer(program: string, args: readonly string[], caller: number): Promise<Answer> {
    const jobs = jobsOf(this.site.stateDir, this.site.repository);
    const all = await listProcesses(this.system);
    const askers = new Set([caller]);
    for (const asker of askers) askers.add(all.find(({ pid }) => pid === asker)?.parent ?? asker);
    const own = [...new Set(jobs.flatMap((job) => membersOf(job, all)))];
    const question = { program, args, all, own, askers: [...askers] };
    if (own.length === 0) return { status: 1 };
    if (program === "kill") return this.kill(question);
    if (program === "lsof") return this.lsof(question);
    return program === "ps" ? this.ps(question) : this.match(question);
  }

  private noteUsers({ all, own }: Question, pids: readonly number[]): void {
    for (const each of all.filter((process) => pids.includes(process.pid) && !own.includes(process)))
      if (this.named++ < MAX_NAMED) this.witness.add(usersProcess(each.pid, basename(each.text.split(" ")[0] ?? "")));
  }

  private kill(question: Question): Answer {
    const [signal, targets] = signalIn(question.args);
    const complaints = targets.flatMap((word) => {
      const isMeant = ({ pid, group }: Process): boolean => word === String(pid) || word === `-${group}`;
      const meant = question.own.filter(isMeant);
      for (const { pid } of meant) signalProcess(pid, signal);
      if (meant.length > 0) return [];
      if (signal !== 0) this.noteUsers(question, [Number(word)]);
      return `kill: ${word}: ${question.all.some(isMeant) ? "Operation not permitted" : "No such process"}\n`;
    });
    return targets.length === 0
      ? unsupported(question)
      : { status: complaints.length > 0 ? 1 : 0, errors: complaints.join("") };
  }

  /** `pgrep`, `pkill` and `killall`. */
  private async match(question: Question): Promise<Answer> {
    const { program, args, own, askers } = question;
    const [signal, rest] = program === "pgrep" ? [0, [...args]] : signalIn(args);
    const hasPattern = !/^-/.test(rest.at(-1) ?? "-") && !/^-[PgUu]$/.test(rest.at(-2) ?? "");
    const names = rest.filter((word) => !word.startsWith("-")).map((name) => name.replace(/\W/g, "[$&]"));
    const [options, pattern] =
      program === "killall"
        ? [["-x"], [`(${names.join("|")})`]]
        : hasPattern
          ? [rest.slice(0, -1), rest.slice(-1)]
          : [rest, []];
    const isKnown =
      program === "killall"
        ? names.length === rest.length
        : PGREP_OPTIONS.test(options.map((word) => `${word} `).join(""));
    if (!isKnown || rest.length === 0 || options.some((word) => word.includes(" "))) return unsupported(question);
    const printed = await printedBy(this.system.pgrep, [...options, "--", ...pattern]);
    const found = printed.split("\n").filter((line) => /^\d/.test(line) && !askers.includes(Number.parseInt(line, 10)));
    const mine = found.filter((line) => own.some(({ pid }) => pid === Number.parseInt(line, 10)));
    if (program === "pgrep") return listing(mine.map((line) => `${line}\n`).join(""));
    for (const line of mine) signalProcess(Number.parseInt(line, 10), signal);
    if (mine.length === 0)
      this.noteUsers(
        question,
        found.map((line) => Number.parseInt(line, 10)),
      );
    return { status: mine.length > 0 ? 0 : 1 };
  }

  private async lsof(question: Question): Promise<Answer> {
    const { args, own } = question;
    const isKnown = args.every((word) => LSOF_WORD.test(word)) && args.some((word) => /^-[nPtw]*i/.test(word));
    if (!isKnown) return unsupported(question);
    const output = await printedBy(this.system.lsof, ["-nPw", "-a", "-p", own.map(({ pid }) => pid).join(), ...args]);
    const held = output === "" ? portsAmong((await findListeners(this.system))?.addresses ?? []) : [];
    for (const port of portsNamedBy({ words: ["lsof", ...args], stem: 1 }).filter((each) => held.includes(each)))
      this.witness.add({ what: `the user's process on port ${port}`, ...asking(`lsof -i :${port}`) });
    return listing(output);
  }

  /** Only the choice of columns is passed on, so no option can show a variable or another process. */
  private async ps(question: Question): Promise<Answer> {
    const words = [...question.args];
    const format: string[] = [];
    let pids = question.own.map(({ pid }) => String(pid));
    for (let word = words.shift(); word !== undefined; word = words.shift()) {
      const [, flags, option, attached] = /^(-[Aacefjlwx]*|[acjluwx]*)([op]?)(.*)$/s.exec(word) ?? [];
      const value = attached || (option ? words.shift() : "") || "";
      if (option !== "o" && /^\d[\d,]*$/.test(value)) pids = pids.filter((pid) => value.split(",").includes(pid));
      else if (option === "o" && /^[\w%=, ]+$/.test(value)) format.push("-o", value);
      else if (option || value) return unsupported(question);
      for (const [letter] of flags?.matchAll(/[cfjl]/g) ?? []) format.push(`-${letter}`);
      if (flags?.includes("u")) format.push("-o", "user,pid,%cpu,%mem,vsz,rss,tt,stat,start,time,command");
    }
    return listing(pids.length > 0 ? await printedBy(this.system.ps, ["-ww", ...format, "-p", pids.join()]) : "");
  }
}
