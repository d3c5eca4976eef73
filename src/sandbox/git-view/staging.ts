import { rmSync } from "node:fs";
import type { Checkout } from "../../analysis/site.js";
import type { Environment } from "../../model/site.js";
import { fromBytes } from "../../platform/bytes.js";
import { copyKeepingTime, stampOf } from "../../platform/files.js";
import { joinRecords, splitRecords } from "../../platform/git.js";
import type { Profile } from "../../policy/profile.js";
import { indexWriter, repositoryGit } from "../git/repository.js";
import type { NewObjects } from "./new-objects.js";
import type { GitStandIn } from "./stand-in.js";

const SUBMODULE = "160000";
const MAX_NAMED = 5;

/** One line of `git ls-files --stage`. */
const pathOf = (entry: string): string => entry.slice(entry.indexOf("\t") + 1);
const objectOf = (entry: string): string => entry.split(" ", 2)[1] ?? "";

const differing = (a: ReadonlySet<string>, b: ReadonlySet<string>): string[] =>
  [...a, ...b].filter((entry) => a.has(entry) !== b.has(entry));

const naming = (paths: readonly string[], what: string): string[] =>
  paths.length === 0 ? [] : [`${paths.slice(0, MAX_NAMED).map(fromBytes).join(", ")} ${what}`];

export interface StagingTerms {
  readonly checkout: Checkout;
  readonly profile: Profile;
  readonly env: Environment;
  /** The paths in the checkout that the sandbox hides. */
  readonly hidden: readonly string[];
  readonly scratch: string;
}

/** By real index, the hidden files that it was last found to hold, and what that was an answer to. */
const trackedAnswers = new Map<string, { question: string; tracked: readonly string[] }>();

/** A private copy of one index file. What contained code stages in it is carried over to the real one, entry by entry. */
export class Staging {
  private readonly real: string;
  private readonly own: string;
  /** The private index as it was when it was last carried over. */
  private readonly base: string;
  private stamp: string | undefined;

  constructor(
    private readonly terms: StagingTerms,
    private readonly standIn: GitStandIn,
    private readonly name: string,
  ) {
    this.real = `${standIn.real}/${name}`;
    this.own = `${standIn.path}/${name}`;
    this.base = `${terms.scratch}/base-${name}`;
  }

  /** Copies the real index in. Hidden files are marked as unchanged there, and never in the real one. */
  async refresh(): Promise<void> {
    const { checkout, env } = this.terms;
    rmSync(this.base, { force: true });
    if (stampOf(this.real) !== undefined) {
      copyKeepingTime(this.real, this.base);
      // A repository that git cannot read has nothing to show, and is no reason to refuse the command.
      const tracked = await this.hiddenTracked().catch(() => []);
      if (tracked.length > 0)
        await (await indexWriter(checkout, env, this.base))(
          ["--assume-unchanged", "-z", "--stdin"],
          joinRecords(tracked),
        );
      this.standIn.put(this.name, (draft) => copyKeepingTime(this.base, draft));
    }
    this.stamp = stampOf(this.own);
  }

  /** Returns why some of it was left as it was. */
  async publish(objects: NewObjects): Promise<string[]> {
    const stamp = stampOf(this.own);
    if (stamp === undefined || stamp === this.stamp) return [];
    this.stamp = stamp;
    const before = await this.entriesIn(this.base);
    this.standIn.take(this.name, this.base);
    const after = await this.entriesIn(this.base);
    const changed = differing(before, after);
    if (changed.length === 0) return [];

    const { checkout, profile, env } = this.terms;
    const paths = [...new Set(changed.map(pathOf))];
    const refused = paths.filter((path) => profile.accessTo(`${checkout.root}/${fromBytes(path)}`) !== "write");
    const isRefused = new Set(refused);
    const allowed = changed.filter((entry) => !isRefused.has(pathOf(entry)));
    await objects.keep(allowed.filter((entry) => after.has(entry) && !entry.startsWith(SUBMODULE)).map(objectOf));
    const write = await indexWriter(checkout, env, this.real);
    // What someone else has staged or committed meanwhile is newer.
    const now = await this.entriesIn(this.real);
    const overtaken = new Set(differing(before, now).map(pathOf));
    const kept = allowed.filter((entry) => !overtaken.has(pathOf(entry)));
    const removals = kept
      .filter((entry) => before.has(entry))
      .map((entry) => `0 ${objectOf(entry)} 0\t${pathOf(entry)}`);
    const additions = kept.filter((entry) => after.has(entry));
    if (kept.length > 0) await write(["-z", "--index-info"], joinRecords([...removals, ...additions]));
    const unlike = new Set(differing(after, now).map(pathOf));
    const lost = paths.filter((path) => overtaken.has(path) && unlike.has(path));
    return [
      ...naming(refused, "may not be changed there"),
      ...naming(lost, "was staged or committed outside it meanwhile"),
    ];
  }

  private async hiddenTracked(): Promise<readonly string[]> {
    const { checkout, env, hidden } = this.terms;
    if (hidden.length === 0) return [];
    const question = `${stampOf(this.real)}\0${hidden.join("\0")}`;
    const known = trackedAnswers.get(checkout.gitDir);
    if (known?.question === question) return known.tracked;
    const git = repositoryGit(checkout, env, { GIT_LITERAL_PATHSPECS: "1", GIT_INDEX_FILE: this.base });
    const records = splitRecords(await git(["ls-files", "-v", "-z", "--", ...hidden]));
    const tracked = records.filter((record) => record.startsWith("H")).map((record) => record.slice(2));
    trackedAnswers.set(checkout.gitDir, { question, tracked });
    return tracked;
  }

  private async entriesIn(index: string): Promise<Set<string>> {
    const git = repositoryGit(this.terms.checkout, this.terms.env, { GIT_INDEX_FILE: index });
    return new Set(splitRecords(await git(["ls-files", "--stage", "-z"])));
  }
}
