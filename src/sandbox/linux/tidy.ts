import { appendFileSync, rmSync } from "node:fs";
import { findCheckout } from "../../analysis/site.js";
import { messageOf } from "../../model/errors.js";
import { abridge, visible } from "../../model/text.js";
import { entryAt, nameFor, textAt } from "../../platform/files.js";
import { shortPath } from "../../policy/places.js";
import type { Profile } from "../../policy/profile.js";
import { findOffenders, setAside } from "../layout/sweep.js";
import type { Order } from "../order.js";
import { rememberOwnSockets, socketsAmong } from "./own-sockets.js";
import { repositoryGit } from "./repository.js";
import type { Sandbox } from "./sandbox.js";

const MAX_NAMED = 5;

/** Brings the disk to what a run was allowed to leave. */
export class Tidier {
  private suspects: ReadonlySet<string> = new Set();
  private readonly notesFile: string;

  constructor(
    private readonly order: Order,
    private readonly profile: Profile,
    private readonly sandbox: Sandbox,
    /** The paths that other commands had leave to write meanwhile. */
    private readonly approved: ReadonlySet<string>,
  ) {
    this.notesFile = `${order.site.stateDir}/sandbox/notes-${nameFor(order.site.repository)}`;
  }

  /** Returns the notes for the agent. `patiently` spares what was not there last time, such as a checkout under way. */
  async tidy(manner?: "patiently"): Promise<string[]> {
    const { baseline, couldWrite, stagings } = this.sandbox;
    const { offenders, landmarks, isComplete } = findOffenders(baseline, this.profile, couldWrite);
    const settled = offenders.filter((path) => !manner || this.suspects.has(path));
    this.suspects = new Set(offenders);
    const notes = await this.undo(settled);
    if (!isComplete && !manner) notes.push("the workspace has grown too large to check for new protected files.");
    const sockets = socketsAmong([...landmarks, ...baseline.search.inTemp()]);
    rememberOwnSockets(
      this.order.site,
      sockets.filter((path) => !baseline.known.has(path)),
    );
    for (const staging of stagings) {
      const dropped = await staging
        .publish()
        .then(
          (paths) =>
            paths.length > 0 ? `${paths.slice(0, MAX_NAMED).join(", ")} may not be changed there` : undefined,
          messageOf,
        );
      if (dropped !== undefined) notes.push(visible(`not all that was staged in the sandbox was kept: ${dropped}.`));
    }
    return notes;
  }

  /** For the next command to show, since this one has returned. */
  keepForLater(notes: readonly string[]): void {
    if (notes.length > 0)
      appendFileSync(this.notesFile, notes.map((note) => `after an earlier command, ${note}\n`).join(""));
  }

  takeLateNotes(): string[] {
    const text = textAt(this.notesFile);
    if (text !== undefined) rmSync(this.notesFile, { force: true });
    return text?.split("\n").filter(Boolean) ?? [];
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

  private async undo(offenders: readonly string[]): Promise<string[]> {
    const { site } = this.order;
    const { baseline } = this.sandbox;
    const store = `${site.stateDir}/set-aside/${new Date().toISOString().replaceAll(":", "-")}`;
    const moved: string[] = [];
    const failures: string[] = [];
    for (const path of offenders) {
      if (this.approved.has(path) || (await this.isCommitted(path))) {
        baseline.known.add(path);
        continue;
      }
      try {
        setAside(path, baseline, store);
        moved.push(shortPath(site, path));
      } catch (error) {
        baseline.known.add(path);
        failures.push(visible(`a protected file appeared at ${path} and could not be removed: ${messageOf(error)}`));
      }
    }
    if (moved.length === 0) return failures;
    const more = moved.length > MAX_NAMED ? ` and ${moved.length - MAX_NAMED} more` : "";
    const names = visible(abridge(moved.slice(0, MAX_NAMED).join(", "), 500)) + more;
    return [
      `contained code may not create or change a protected file, so that was undone: removed ${names} (kept in ${store}).`,
      ...failures,
    ];
  }
}
