import { spawnSync } from "node:child_process";
import { chmodSync, closeSync, mkdirSync, openSync, readSync, writeFileSync } from "node:fs";
import type { Scope } from "../../model/policy.js";
import type { Environment } from "../../model/site.js";
import { distinctCauses, type Withheld } from "../../model/withheld.js";
import { decode } from "../../platform/bytes.js";
import { entryAt } from "../../platform/files.js";
import { builtFile } from "../../platform/install.js";
import type { Profile } from "../../policy/profile.js";
import type { Mounts } from "../layout/mounts.js";
import { pathsMentioned } from "../mentions.js";
import { registryUrls } from "../network/registries.js";
import type { Order } from "../order.js";
import { placeholdersNamed } from "../tidy/placeholders.js";
import { type Attempt, attemptsInLog, attemptsInOutput } from "./attempts.js";
import { Causes } from "./causes.js";

/** Where the library and its log are, inside a sandbox. preload.c names the log too. */
const LIBRARY = "/run/sallyport/preload.so";
const LOG = "/run/sallyport/attempts";
const MAX_LOG_BYTES = 2 * 1024 * 1024;
const MAX_LEADS = 1000;
const MAX_CAUSES = 16;

const builtLibrary = (): string => builtFile(`preload-${process.arch}.so`);
let loads: boolean | undefined;

/** Whether the library was built for this machine, and its programs load it without complaint. */
function canPreload(): boolean {
  if (loads === undefined && process.platform === "linux") {
    // Named relatively, since a space would split the path.
    const env = { LD_PRELOAD: `./preload-${process.arch}.so` };
    const { status, stderr } = spawnSync("/bin/sh", ["-c", ":"], { cwd: builtFile("."), env });
    loads = status === 0 && stderr.length === 0;
  }
  return loads === true;
}

/** How a contained command ended. */
export interface Evidence {
  readonly exitCode: number;
  /** The end of its output, where that could be seen. */
  readonly output: string;
  /** The names of the secret variables that it was not given. */
  readonly variables: readonly string[];
}

/** Learns what the sandbox withheld from one command. */
export class Witness {
  private known: Withheld[] = [];
  private readonly causes: Causes;
  private log: string | undefined;
  private readBytes = 0;
  private readonly reported = new Set<string>();

  constructor(
    private readonly order: Order,
    profile: Profile,
  ) {
    this.causes = new Causes(order, profile, Date.now());
  }

  /** Adds the library and its log to a sandbox's mounts, and returns the variables that load it. */
  install(scratch: string, mounts: Mounts, env: Environment): Record<string, string> {
    if (!canPreload()) return {};
    mkdirSync(scratch, { recursive: true });
    this.log = `${scratch}/attempts`;
    writeFileSync(this.log, "");
    mounts.set(LOG, { kind: "bind", source: this.log, isWritable: true });
    mounts.set(LIBRARY, { kind: "bind", source: builtLibrary(), isWritable: false });
    return {
      LD_PRELOAD: env.LD_PRELOAD ? `${env.LD_PRELOAD}:${LIBRARY}` : LIBRARY,
      // AddressSanitizer would refuse to start behind another library.
      ASAN_OPTIONS: `verify_asan_link_order=0${env.ASAN_OPTIONS ? `:${env.ASAN_OPTIONS}` : ""}`,
    };
  }

  add(withheld: Withheld | undefined): void {
    const isNew = withheld && !this.known.some(({ what }) => what === withheld.what);
    if (isNew && this.known.length < MAX_CAUSES) this.known.push(withheld);
  }

  /** A host or a port was refused, and `needed` is the rule that would have opened it. Returns how to take that back. */
  refused(needed: Scope): () => void {
    const withheld = this.causes.ofScope(needed);
    this.add(withheld);
    return () => {
      this.known = this.known.filter(({ what }) => what !== withheld?.what);
    };
  }

  /** What was withheld since the last report. A command that leaves a server running has more than one. */
  report({ exitCode, output, variables }: Evidence): Withheld[] {
    const { script, cwd, site } = this.order;
    const logged = attemptsInLog(this.readLog()).filter((each) => exitCode !== 0 || !isOnlineCheck(each, output));
    const printed = attemptsInOutput(output, this.order).filter(
      ({ kind, subject }) =>
        !logged.some((each) => (kind === "network" ? each.kind === kind : each.subject === subject)),
    );
    // A hidden directory in the workspace looks empty, so listing it fails no call.
    const named = (exitCode === 0 ? [] : pathsMentioned(script, cwd, site)).map(
      (subject): Attempt => ({ kind: "stat", subject, program: "" }),
    );
    const missed = variables.filter((name) => `${output} ${script}`.includes(name));
    const found = [...logged, ...printed, ...named].flatMap(
      (attempt) =>
        this.causes.of(attempt) ?? ((attempt.mayBeWrite && this.causes.of({ ...attempt, kind: "write" })) || []),
    );
    const all = [
      ...this.known.splice(0),
      ...found,
      ...placeholdersNamed(output, site),
      ...missed.map((name) => this.causes.outside(`$${name}`)),
    ];
    const causes = distinctCauses(withoutCovered(all.slice(0, MAX_LEADS))).filter(
      ({ what }) => !this.reported.has(what),
    );
    for (const { what } of causes) this.reported.add(what);
    return causes.slice(0, MAX_CAUSES);
  }

  /** The sandbox can write the file and change its mode, and cannot put anything else in its place. */
  private readLog(): string {
    if (this.log === undefined) return "";
    const unread = Math.min(entryAt(this.log)?.size ?? 0, MAX_LOG_BYTES) - this.readBytes;
    if (unread <= 0) return "";
    chmodSync(this.log, 0o600);
    const buffer = Buffer.alloc(unread);
    const descriptor = openSync(this.log, "r");
    const length = readSync(descriptor, buffer, 0, unread, this.readBytes);
    closeSync(descriptor);
    this.readBytes += length;
    return decode(buffer.subarray(0, length));
  }
}

/** Scaffolders and update checks look a public registry up to learn whether they are online, and go on either way. */
const isOnlineCheck = ({ kind, subject }: Attempt, output: string): boolean =>
  kind === "network" &&
  !/EAI_AGAIN|name resolution|resolve host/i.test(output) &&
  !output.includes(subject) &&
  registryUrls([], {}).some(({ hostname }) => hostname === subject);

/** Leaves out what lies in a folder that is itself among the causes. */
function withoutCovered(withheld: readonly Withheld[]): Withheld[] {
  const folders = withheld.filter(({ rules }) => rules.at(-1)?.endsWith("/**)")).map(({ what }) => `${what}/`);
  return withheld.filter(({ what }) => !folders.some((folder) => what.startsWith(folder)));
}
