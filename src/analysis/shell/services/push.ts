// Which refs of which remote a `git push` changes, going by its words and the repository's settings.
import { join } from "node:path";
import { type Destruction, UNRESOLVED } from "../../../model/effect.js";
import { counted } from "../../../model/text.js";
import { zoneOf } from "../../../policy/places.js";
import { possibly } from "../../../programs/destruction.js";
import { RepositoryCall, textsOf } from "../../git/call.js";
import { findRepository } from "../../git/finding.js";
import { possibleHeads } from "../../git/losses.js";
import { type Change, isRedirected, type Resolver, type Surroundings } from "./surroundings.js";

const SETTINGS = /^(?:remote|push|branch)\./;
/** Branches that others build on or deploy from, whatever the remote's default is. */
const SHARED_BRANCH =
  /^(?:main|master|trunk|default|dev|develop|development|next|stable|live|prod|production|staging|gh-pages|releases?(?:[/-].*)?|v?\d+(?:\.(?:\d+|x))+)$/i;
const VERSION = /(?:^|[@/-])v?\d+\.\d+|^v\d+$/;

/** `to` is a full ref, which may hold a `*`. It is absent where it is known only at run time. */
interface Update {
  readonly from: string;
  readonly to?: string;
}

const shortRef = (ref: string): string => ref.replace(/^refs\/(?:heads|tags)\//, "");

/** `host/path`, the same for each way to write a repository's address, and without credentials. */
export const addressOf = (url: string): string =>
  url
    .replace(/^[a-z+]+:\/\/(?:[^/]*@)?([^/:]*)(?::(?:22|443))?(?=[/:])/i, "$1")
    .replace(/^(?:[^/@]*@)?([^/:]+):(?!\d+\/)\/?/, "$1/")
    .replace(/(?:\.git)?\/*$/, "");

export function repositoryHere(
  { cwd, step }: Surroundings,
  parsed: RepositoryCall["parsed"],
): RepositoryCall | undefined {
  const { disk } = step.trace;
  disk.noteSucceeded(step.frame.succeeded);
  const isMoved = ["GIT_DIR", "GIT_WORK_TREE"].some((name) => step.state.variables.has(name));
  const repository = cwd === undefined || isMoved ? undefined : findRepository(disk, cwd, parsed, {});
  if (cwd === undefined || !repository?.exists || repository.isPlanted) return undefined;
  if (disk.mayDiffer(join(repository.checkout.commonDir, "config"))) return undefined;
  return new RepositoryCall({ words: ["git"], stem: 1 }, parsed, cwd, disk, repository, undefined);
}

class Push {
  /** Undefined where the line leaves open which branch is checked out. */
  private readonly branch: string | undefined;
  readonly remote: string;

  constructor(
    private readonly call: RepositoryCall,
    private readonly here: Surroundings,
    private readonly settings: readonly { key: string; value: string }[],
  ) {
    const [head, ...others] = new Set(possibleHeads(call));
    const isMovedUnseen = here.follows(/^(?:gh pr checkout|glab mr checkout|git (?:symbolic-ref \S+ |rebase \S+ ))/);
    const isPlain = head?.startsWith("refs/heads/") && !/[$`@]|\/-$/.test(head);
    this.branch = isPlain && others.length === 0 && !isMovedUnseen ? shortRef(head ?? "") : undefined;
    this.remote =
      (call.operands[0] ?? call.values("--repo")[0])?.text ??
      this.last(`branch.${this.branch}.pushremote`) ??
      this.last("remote.pushdefault") ??
      this.last(`branch.${this.branch}.remote`) ??
      "origin";
  }

  private all(key: string): string[] {
    return this.settings.filter((each) => each.key === key).map(({ value }) => value);
  }

  private last(key: string): string | undefined {
    return this.all(key).at(-1);
  }

  private isOn(key: string): boolean {
    return /^(?:true|yes|on|1)$/i.test(this.last(key) ?? "");
  }

  /** Undefined where there are several, or none. */
  get address(): string | undefined {
    const pushUrls = this.all(`remote.${this.remote}.pushurl`);
    const [url = this.remote, ...more] = pushUrls.length > 0 ? pushUrls : this.all(`remote.${this.remote}.url`);
    return more.length === 0 && /[:/]/.test(url) ? addressOf(url) : undefined;
  }

  private get configured(): string[] {
    return this.all(`remote.${this.remote}.push`);
  }

  /** What the settings make of it, though no word says so. */
  get implied(): "--mirror" | "--force" | undefined {
    if (this.isOn(`remote.${this.remote}.mirror`)) return "--mirror";
    return this.configured.some((refspec) => /^\+|^:./.test(refspec)) ? "--force" : undefined;
  }

  get updates(): Update[] {
    const { call } = this;
    const refspecs = call.operands.slice(1);
    const followsTags = call.has("--follow-tags") || (this.isOn("push.followtags") && !call.has("--no-follow-tags"));
    const isMirror = call.has("--mirror") || this.implied === "--mirror";
    const every = (kind: string): Update => ({ from: "*", to: `refs/${kind}/*` });
    const named = refspecs.flatMap((word, index): Update[] => {
      if (word.kind !== "known") return [{ from: word.text }];
      if (word.text === "tag") return [];
      return [this.updateOf(refspecs[index - 1]?.text === "tag" ? `refs/tags/${word.text}` : word.text)];
    });
    const branches = isMirror || call.has("--all") ? [every("heads"), ...this.sharedBranches()] : [];
    const isBare = named.length + branches.length === 0 && !call.has("--tags");
    return [
      ...named,
      ...branches,
      ...(isBare ? this.defaultUpdates() : []),
      ...(isMirror || followsTags || call.has("--tags") ? [every("tags")] : []),
    ];
  }

  /** A rule about one of these must meet a push of every branch. */
  private sharedBranches(): Update[] {
    const refs = [...(this.call.git?.refs()?.keys() ?? [])].filter((ref) => ref.startsWith("refs/heads/"));
    return refs.map((ref) => ({ from: ref, to: ref })).filter((update) => this.nameOf(update)?.[0] === "branch");
  }

  private defaultUpdates(): Update[] {
    if (this.configured.length > 0) return this.configured.map((refspec) => this.updateOf(refspec));
    return [this.updateOf(this.last("push.default") === "matching" ? ":" : "HEAD")];
  }

  private updateOf(refspec: string): Update {
    if (/^\+?:$/.test(refspec)) return { from: "*", to: "refs/heads/*" };
    const [source = "", destination] = refspec.replace(/^\+/, "").split(":");
    const from = this.call.has("--delete") ? "" : source;
    const ref = /^(?:HEAD|@)$/.test(source) ? this.branch && `refs/heads/${this.branch}` : this.fullRef(source);
    if (destination === undefined) return { from, to: ref && this.mapped(ref) };
    const makesTag = ref?.startsWith("refs/tags/") && !this.mayBeBranch(destination);
    return { from, to: this.fullRef(destination, makesTag ? "tags" : undefined) };
  }

  /** Git pushes a tag onto the remote's branch of this name, if there is one. */
  private mayBeBranch(name: string): boolean {
    const { git } = this.call;
    return SHARED_BRANCH.test(name) || git?.refs()?.has(`refs/heads/${name}`) || git?.remoteBranch(name) !== undefined;
  }

  /** Where settings send a ref that is given no destination. */
  private mapped(ref: string): string | undefined {
    const mappings = this.configured.map((refspec) => refspec.replace(/^\+/, "").split(":"));
    if (mappings.some(([from, to = from]) => from !== to && from?.includes("*"))) return undefined;
    const to = mappings.find(([from = ""]) => shortRef(from) === shortRef(ref))?.[1];
    if (to !== undefined) return this.fullRef(to);
    if (!/^(?:upstream|tracking)$/.test(this.last("push.default") ?? "")) return ref;
    // A branch that the line makes may track any other.
    if (this.call.work.steps.hasAny && this.here.follows(/^git (?:branch|checkout|switch)\b/)) return undefined;
    return this.last(`branch.${shortRef(ref)}.merge`) ?? ref;
  }

  private fullRef(name: string, kind?: "tags"): string {
    if (/^(?:refs\/)?(?:heads|tags)\//.test(name)) return name.replace(/^(?:refs\/)?/, "refs/");
    if (name.startsWith("refs/")) return name;
    const exists = (ref: string): boolean =>
      this.call.steps("kept", "possibly").some((step) => step.ref === ref) || this.call.git?.refs()?.has(ref) === true;
    const isTag = kind ?? (exists(`refs/tags/${name}`) || (VERSION.test(name) && !exists(`refs/heads/${name}`)));
    return `refs/${isTag ? "tags" : "heads"}/${name}`;
  }

  nameOf({ to }: Update): string[] | undefined {
    if (to === undefined || to.startsWith("refs/tags/")) return to === undefined ? undefined : ["tags"];
    if (!to.startsWith("refs/heads/")) return ["ref", to.replaceAll("*", "all")];
    if (to.includes("*")) return ["all-branches"];
    const branch = shortRef(to);
    const refs = this.call.git?.refs();
    const isDefault = !refs || [...refs.values()].some((ref) => ref.replace(/^refs\/remotes\/[^/]+\//, "") === branch);
    return isDefault || SHARED_BRANCH.test(branch) ? ["branch", branch] : ["feature-branches"];
  }

  private count(...range: string[]): number | undefined {
    if (this.call.work.steps.hasAny || range.some((each) => /^-(?!-not$|-remotes=)/.test(each))) return undefined;
    const answer = this.call.git?.ask(["rev-list", "--count", ...range, "--"]);
    return answer === undefined ? undefined : Number(answer);
  }

  describe({ from, to }: Update): string {
    const remote = this.address === undefined || /[:/]/.test(this.remote) ? undefined : this.remote;
    const place = remote ? `${remote} (${this.address})` : (this.address ?? addressOf(this.remote));
    if (to === undefined) return `Push a branch that is known only at run time to ${place}`;
    const [name, isTag] = [shortRef(to), to.startsWith("refs/tags/")];
    if (name === "*") return `Push ${isTag ? "the tags" : "every branch"} to ${place}`;
    if (from === "") return `Delete the ${isTag ? "tag" : "branch"} ${name} from ${place}`;
    if (isTag) return `Push the tag ${name} to ${place}`;
    const count = this.count(from, "--not", `--remotes=${this.remote}`);
    const source = /^(?:HEAD|@)$/.test(from) ? (this.branch ?? from) : shortRef(from);
    const commits = count ? `${counted(count, "commit")} of ` : "";
    return `Push ${commits}${source} to ${source === name ? "" : `${name} on `}${place}`;
  }

  /** What the last fetch shows that a forced update would drop. */
  overwritten({ from, to = "" }: Update): string {
    const count = from === "" ? undefined : this.count(`refs/remotes/${this.remote}/${shortRef(to)}`, `^${from}`);
    return count ? `, dropping ${counted(count, "commit")} there` : "";
  }
}

/** How a rule may write the destination: `main`, `HEAD:main`, `refs/heads/main`. */
function spellingsOf(remote: string, { to }: Update): string[][] {
  if (to === undefined || to.includes("*"))
    return to?.startsWith("refs/tags/") ? [] : [["git", "push", remote, UNRESOLVED]];
  return [shortRef(to), to, `HEAD:${shortRef(to)}`].map((ref) => ["git", "push", remote, ref]);
}

export const resolvePush: Resolver = (parsed, here) => {
  if (parsed.subcommand.join(" ") !== "push") return undefined;
  const call = repositoryHere(here, parsed);
  const given = call && textsOf(call.values("-c", "global"));
  const settings = given?.some((each) => /^(?:remote|push|branch|url|include)/i.test(each))
    ? undefined
    : given && call?.git?.settings(SETTINGS, /remote|push/i);
  if (!call || !settings || (parsed.operands[0] && parsed.operands[0].kind !== "known")) {
    const isSteered = parsed.options.some(
      ({ global, names }) => global && /^(?:-c|--config-env)$/.test(names[0] ?? ""),
    );
    return {
      changes: [{}],
      destroys: isSteered ? [possibly("overwrites or deletes branches on the remote")] : [],
      spellings:
        parsed.operands.length < 2 ? [["git", "push", parsed.operands[0]?.text ?? UNRESOLVED, UNRESOLVED]] : [],
    };
  }
  const push = new Push(call, here, settings);
  const { address, implied, updates } = push;
  const options = ["--force", "--force-with-lease", "--mirror", "--prune"].filter((name) => call.has(name));
  const hasPlus = parsed.operands.some(({ text }) => text[0] === "+");
  const forcing = [...new Set([...(hasPlus ? ["--force"] : []), ...options, ...(implied ? [implied] : [])])];
  const { site } = call.work;
  // Contained code can make a repository in the workspace or in temp, with any settings.
  const isUsers = site.checkouts.includes(call.root) || !["workspace", "temp"].includes(zoneOf(site, call.root));
  const isPlain =
    isUsers &&
    given?.length === 0 &&
    address !== undefined &&
    !isRedirected(parsed) &&
    !call.has("--receive-pack", "--recurse-submodules");
  const changes = updates.map((update): Change => {
    const name = isPlain ? push.nameOf(update) : undefined;
    const how = [...forcing, ...(update.from === "" ? ["--delete"] : [])];
    // Leave to overwrite one feature branch or tag says nothing of the others.
    const isOne = how.length > 0 && /^(?:feature-branches|tags)$/.test(name?.[0] ?? "") && !update.to?.includes("*");
    const exact = isOne ? [name?.[0] === "tags" ? "tag" : "branch", shortRef(update.to ?? "")] : name;
    const outcome = how.length > 0 ? push.overwritten(update) : ". Nothing is overwritten";
    return { name: exact && [address ?? "", ...exact], how, says: `${push.describe(update)}${outcome}` };
  });
  const destroys: Destruction[] = implied
    ? [{ loses: `overwrites or deletes branches, since the remote's settings imply ${implied}`, marks: [] }]
    : [];
  return {
    changes,
    destroys,
    spellings: updates.flatMap((update) => spellingsOf(push.remote, update)),
    implied: implied ? [["-f", "--force"], [implied]] : [],
  };
};
