import { mkdirSync, readFileSync, rmSync, watch } from "node:fs";
import { dirname } from "node:path";
import { harmInEnvFile } from "../../analysis/files/host-env.js";
import { rememberMadeKeys } from "../../analysis/files/made-keys.js";
import { findCheckout } from "../../analysis/site.js";
import { messageOf } from "../../model/errors.js";
import { spellRawBytes } from "../../model/raw-bytes.js";
import type { Site } from "../../model/site.js";
import { abridge, shellQuote, visible } from "../../model/text.js";
import { systemPath } from "../../platform/bytes.js";
import { entryAt, nameFor, namesIn, replaceFile, textAt } from "../../platform/files.js";
import { Turns } from "../../platform/turns.js";
import { liesInGitDirectory } from "../../policy/git-directory.js";
import { judge } from "../../policy/judge.js";
import { shortPath } from "../../policy/places.js";
import type { Profile } from "../../policy/profile.js";
import { PROTECTED_NAMES } from "../../policy/protected.js";
import { repositoryGit } from "../git/repository.js";
import { groundsOf } from "../grounds.js";
import { Layout } from "../layout/layout.js";
import { Surveyor } from "../layout/survey.js";
import { type Baseline, findOffenders, setAside } from "../layout/sweep.js";
import { leaveNotes, leaveNotice, takeNotes } from "../notices.js";
import type { Order } from "../order.js";
import { isOrphan, ownedName } from "./holds.js";
import { rememberOwnSockets, socketsAmong } from "./own-sockets.js";

const MAX_NAMED = 5;
/** Long enough for a checkout of the user's to finish. */
const SETTLING_MS = 250;
const SWEPT_AT_ONCE = [...PROTECTED_NAMES, ".env"];
/** These do nothing until a person trusts them. */
const INERT_NAME = /\/(?:\.envrc|sallyport\.yaml)$/;

/** What a run has had of the disk. */
export interface Traces {
  readonly baseline: Baseline;
  /** Each carries over what the run may keep of its changes to one repository, and returns notes on the rest. */
  readonly repositories: readonly { publish(manner?: "patiently"): Promise<string[]> }[];
  /** False where the kernel kept the run from the path, so that a change there is someone else's. */
  couldWrite(path: string): boolean;
}

/** What another helper needs to tidy up after this one. */
interface Unswept {
  readonly order: Order;
  readonly known: readonly string[];
  readonly links: readonly [string, string][];
  readonly absent: readonly string[];
}

const unsweptDirectory = ({ stateDir, repository }: Site): string =>
  `${stateDir}/sandbox/unswept/${nameFor(repository)}`;

/** By path, where its last file was put. No sandbox can reach there, so one that has gone was taken by the person. */
const setAsideAt = new Map<string, { kept: string; text: string | undefined }>();

/** Brings the disk to what a run was allowed to leave. */
export class Tidier {
  private suspects: ReadonlySet<string> = new Set();
  private readonly notes: string[] = [];
  private readonly startedMs = Date.now();
  private hasEnded = false;
  private readonly turns = new Turns();

  constructor(
    private readonly order: Order,
    private readonly profile: Profile,
    private readonly traces: Traces,
    /** The paths that other commands had leave to write meanwhile. */
    private readonly approved: ReadonlySet<string>,
  ) {}

  /** Sweeps at once the protected files that appear at the top, and leaves word for the case that this process is killed. */
  begin(): (leaves?: "the word") => void {
    const { order } = this;
    const { known, links, absent } = this.traces.baseline;
    const findings = order.findings.filter(({ effect }) => effect.kind === "write" && !effect.command);
    const unswept: Unswept = {
      order: { ...order, script: "", findings },
      known: [...known],
      links: [...links],
      absent,
    };
    const record = `${unsweptDirectory(order.site)}/${ownedName()}`;
    mkdirSync(dirname(record), { recursive: true, mode: 0o700 });
    replaceFile(record, JSON.stringify(unswept));
    let timer: NodeJS.Timeout | undefined;
    const sweepTop = (): void => {
      timer = undefined;
      this.sweep((path) => order.site.workspaces.includes(dirname(path))).catch(() => undefined);
    };
    const stop = watchTops(order.site, () => {
      timer ??= setTimeout(sweepTop, SETTLING_MS);
    });
    return (leaves) => {
      stop();
      clearTimeout(timer);
      if (!leaves) rmSync(record, { force: true });
    };
  }

  /** Returns the notes for the agent. `patiently` spares what was not there last time, such as a checkout under way. */
  async tidy(manner?: "patiently"): Promise<string[]> {
    const { baseline, repositories } = this.traces;
    if (!this.hasEnded) rememberMadeKeys(this.order.site, this.order.findings, this.startedMs);
    this.hasEnded = true;
    const { offenders, landmarks, isComplete } = await this.sweep((path) => !manner || this.suspects.has(path));
    this.suspects = new Set(offenders);
    const notes = this.notes.splice(0);
    if (!isComplete && !manner) notes.push("the workspace has grown too large to check for new protected files.");
    const sockets = socketsAmong([...landmarks, ...baseline.search.inTemp()]);
    rememberOwnSockets(
      this.order.site,
      sockets.filter((path) => !baseline.known.has(path)),
    );
    for (const repository of repositories) notes.push(...(await repository.publish(manner)));
    return notes;
  }

  /** For the next command to show, since this one has returned. */
  keepForLater(notes: readonly string[]): void {
    leaveNotes(this.order.site, notes);
  }

  takeLateNotes(): string[] {
    return takeNotes(this.order.site);
  }

  private sweep(isDue: (path: string) => boolean): Promise<ReturnType<typeof findOffenders>> {
    return this.turns.take(async () => {
      const found = findOffenders(this.traces.baseline, this.profile, this.traces.couldWrite);
      await this.undo(found.offenders.filter(isDue));
      return found;
    });
  }

  /** A file that equals the committed one, in a history that the run could not write, came from the user's checkout. */
  private async isCommitted(path: string): Promise<boolean> {
    const checkout = findCheckout(path);
    const { gitDir } = this.profile.toolbox;
    if (!checkout || checkout.commonDir !== gitDir || this.profile.writesHistory(gitDir)) return false;
    const git = repositoryGit(checkout, this.order.env);
    const name = path.slice(checkout.root.length + 1);
    const isSame = entryAt(path)?.isFile()
      ? Promise.all([
          git(["hash-object", "--no-filters", "--", path]),
          git(["rev-parse", "--verify", `HEAD:${name}`]),
        ]).then(([now, then]) => now === then)
      : Promise.resolve(false);
    return isSame.catch(() => false);
  }

  private isInert(path: string): boolean {
    const { policy, site } = this.order;
    if (!INERT_NAME.test(path) || !entryAt(path)?.isFile() || this.traces.baseline.links.has(path)) return false;
    return judge(policy, site, { kind: "write", how: "write", path }, "own").rule === undefined;
  }

  private async undo(offenders: readonly string[]): Promise<void> {
    const { site } = this.order;
    const { baseline } = this.traces;
    const store = `${site.stateDir}/set-aside/${new Date().toISOString().replaceAll(":", "-")}`;
    const moved: string[] = [];
    for (const path of offenders) {
      const last = setAsideAt.get(path);
      const isTakenBack = last !== undefined && !entryAt(last.kept) && last.text === textAt(path);
      if (isTakenBack || this.approved.has(path) || (await this.isCommitted(path))) {
        baseline.known.add(path);
      } else if (this.isInert(path)) {
        baseline.known.add(path);
        this.report(
          `${shortPath(site, path)} appeared while contained code ran. It was left in place, and does nothing until a person trusts it: read it first.`,
        );
      } else {
        try {
          const harm = harmInEnvFile(site, path);
          if (setAside(path, baseline, store)) moved.push(path);
          if (harm && moved.length <= MAX_NAMED)
            this.report(`${shortPath(site, path)} ${harm}, and Gemini CLI and Qwen Code load it, so it is protected.`);
        } catch (error) {
          baseline.known.add(path);
          this.report(`a protected file appeared at ${path} and could not be removed: ${messageOf(error)}`);
        }
      }
    }
    for (const path of moved) setAsideAt.set(path, { kept: store + path, text: textAt(store + path) });
    if (moved.length === 0) return;
    const named = moved.slice(0, MAX_NAMED);
    const more = moved.length > MAX_NAMED ? ` and ${moved.length - MAX_NAMED} more` : "";
    const names = abridge(named.map((path) => shortPath(site, path)).join(", "), 500) + more;
    const move = site.platform === "darwin" ? "mv" : "mv -T";
    const way = named.map((path) => `${move} ${shellQuote(store + path)} ${shellQuote(path)}`).join(" && ");
    const undone = `contained code may not create or change a protected file, so that was undone: removed ${names} (kept in ${store}).`;
    const rules = named
      .map((path) => `--with ${shellQuote(`write_file(${spellRawBytes(shortPath(site, path))})`)}`)
      .join(" ");
    this.notes.push(
      visible(
        `${undone} If you did not make it, tell the user. If you need it, ask with: sallyport run ${rules} -- 'COMMAND'`,
      ),
    );
    leaveNotice(site, visible(`${undone} If you made it, bring it back with: ${way}`));
  }

  private report(text: string): void {
    this.notes.push(visible(text));
    leaveNotice(this.order.site, visible(text));
  }
}

/** Returns the function that ends the watch. */
function watchTops({ workspaces }: Site, onProtectedName: () => void): () => void {
  const watchers = workspaces.flatMap((root) => {
    try {
      const watcher = watch(systemPath(root), (_, name) => SWEPT_AT_ONCE.includes(name ?? "") && onProtectedName());
      return watcher.on("error", () => undefined);
    } catch {
      // The system has no watch to spare, or the directory is gone. The sweep at the end remains.
      return [];
    }
  });
  return () => {
    for (const watcher of watchers) watcher.close();
  };
}

/** Tidies up after the runs of a helper that was killed. What they left must not pass for the user's. */
export async function tidyAfterKilled(site: Site): Promise<void> {
  const directory = unsweptDirectory(site);
  for (const name of namesIn(directory).filter(isOrphan)) {
    const path = `${directory}/${name}`;
    // Another command may have taken the record meanwhile.
    const text = name.endsWith(".draft") || !entryAt(path) ? undefined : readFileSync(path, "utf8");
    rmSync(path, { force: true });
    if (text !== undefined) await tidyUnswept(JSON.parse(text));
  }
}

async function tidyUnswept({ order, known, links, absent }: Unswept): Promise<void> {
  const { profile } = groundsOf(order);
  const { gitDir } = profile.toolbox;
  const couldWrite = (path: string): boolean =>
    !gitDir || path === gitDir || !liesInGitDirectory(order.site, gitDir, path);
  const surveyor = new Surveyor(order.policy, order.site);
  try {
    const { search } = new Layout(order, profile, surveyor).baseline;
    const baseline = { search, known: new Set(known), links: new Map(links), absent };
    const tidier = new Tidier(order, profile, { baseline, repositories: [], couldWrite }, new Set());
    tidier.keepForLater(await tidier.tidy());
  } finally {
    surveyor.close();
  }
}
