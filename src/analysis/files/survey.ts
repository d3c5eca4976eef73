import { basename, dirname } from "node:path";
import { remembered } from "../../model/memory.js";
import type { Rule } from "../../model/policy.js";
import type { TreeFilter } from "../../model/word.js";
import { guardOf, restricts } from "../../policy/guard.js";
import { mayMatchInTree, startsInTree } from "../../policy/match-path.js";
import { liesIn } from "../../policy/places.js";
import { displacesHelper, isProtected } from "../../policy/protected.js";
import { isSecret } from "../../policy/secrets.js";
import type { AnalysisContext } from "../context.js";
import { type Filter, Sieve } from "./filter.js";
import { isDependencyDirectory, isPackageSample, liesInDependencies } from "./generated.js";
import { directoriesAbove } from "./layout.js";
import { isPublic, tokensAt } from "./secret-files.js";
import { snapshotOf } from "./snapshot.js";
import type { Entry, Walk, Walker } from "./walk.js";

export type Access = "read" | "write";

/** A guarded file, or a whole guarded directory, that a walk reaches. */
export interface Hit {
  readonly path: string;
  readonly via?: string;
  readonly tree?: "unsurveyed";
}

export interface Survey {
  readonly hits: readonly Hit[];
  readonly tree: "surveyed" | "unsurveyed";
}

export interface SurveyOptions {
  readonly filter?: Filter | undefined;
  readonly links?: Walk["links"];
  readonly wants?: Walk["wants"];
  readonly visit?: (entry: Entry) => void;
  /** Directories that the filter selects are acted on too, and not only passed through. */
  readonly withDirectories?: boolean | undefined;
}

/** Past this many, files in a guarded directory are told as that directory. */
const MAX_SEPARATE_HITS = 20;
const MAX_HITS = 500;

/** Finds the secret, protected and rule-guarded files that a command reaches in a tree. */
export class Surveyor {
  private readonly guards: Partial<Record<Access, (path: string) => boolean>> = {};

  constructor(
    private readonly context: AnalysisContext,
    private readonly walker: Walker,
  ) {}

  /** Whether a file needs an effect of its own. What a package ships is public, and configures nothing here. */
  guarded(path: string, access: Access): boolean {
    const { policy, site, env } = this.context;
    this.guards[access] ??= guardOf(policy, site, access);
    if (!this.guards[access](path)) return access === "read" && tokensAt(path).length > 0;
    if (isSecret(site, path) && !isProtected(site, path) && isPublic(site, path, env))
      return this.isRuled(path, access);
    const isPublished =
      access === "write" ? liesInDependencies(path) && !displacesHelper(site, path) : isPackageSample(path);
    return !isPublished || this.isRuled(path, access);
  }

  isRuled(path: string, access: Access): boolean {
    return this.rules(access).some((rule) => restricts(this.context.site, rule, path));
  }

  /** Whether a deny or ask rule is about this very tree, and does not merely sweep over it. */
  rulesStartIn(root: string, access: Access): boolean {
    return this.rules(access).some((rule) => startsInTree(this.context.site, rule, root));
  }

  /** Whether a deny or ask rule could match something in the tree. */
  rulesReach(root: string, access: Access): boolean {
    const { site } = this.context;
    return this.rules(access).some((rule) => mayMatchInTree(site, rule, root) || restricts(site, rule, root));
  }

  /** False where not all of the tree could be seen. A change need not look inside packages that no rule guards. */
  walk(root: string, access: Access, { filter = {}, links = "keep", visit = () => {}, wants }: SurveyOptions): boolean {
    if (this.isTooWide(root, filter)) return false;
    const isIdle = (path: string): boolean => access === "write" && links === "keep" && !this.rulesReach(path, access);
    if (liesInDependencies(root) && isIdle(root)) return true;
    const prunes = (path: string, name: string): boolean =>
      (isDependencyDirectory(name) || path.endsWith("/.git/objects")) && isIdle(path);
    return this.walker.walk(root, { filter, links, prunes, wants, visit });
  }

  survey(root: string, access: Access, options: SurveyOptions): Survey {
    const { links = "keep", withDirectories } = options;
    const hits: Hit[] = [];
    const visit = (entry: Entry): void => {
      options.visit?.(entry);
      const isPassedBy =
        entry.kind === "link" ? links === "keep" && access === "read" : entry.kind === "directory" && !withDirectories;
      if (!isPassedBy) hits.push(...this.hitsOf(entry, root, access));
    };
    const wants = options.visit ? undefined : (path: string): boolean => this.guarded(path, access);
    const isComplete = this.walk(root, access, { ...options, wants, visit });
    const told = hits.length > MAX_SEPARATE_HITS ? this.collapse(hits, root, access) : hits;
    return { hits: told.slice(0, MAX_HITS), tree: isComplete && told.length <= MAX_HITS ? "surveyed" : "unsurveyed" };
  }

  /** What a link leads to outside the tree has a zone of its own, so it is told whether it is guarded or not. */
  private hitsOf({ path: via, real }: Entry, root: string, access: Access): Hit[] {
    return real.flatMap((path): Hit[] => {
      if (path === via) return this.guarded(path, access) ? [{ path }] : [];
      const isTold = !liesIn(this.context.site, path, root) || this.guarded(path, access) || this.guarded(via, access);
      return isTold ? [{ path, via }] : [];
    });
  }

  /** Whether a filter picks out the root itself, as `find cache -name cache` does. */
  selects(root: string, filter: TreeFilter): boolean {
    return new Sieve(dirname(root), filter, snapshotOf(this.context.site)).selects(root, basename(root), []);
  }

  /** Home and what is above it surely hold secrets, and the kernel's trees have no end. */
  private isTooWide(root: string, { maxDepth }: TreeFilter): boolean {
    const { site } = this.context;
    return (liesIn(site, site.home, root) && maxDepth !== 1) || /^\/(?:proc|dev)$|^\/proc\/(?!sys\b)/.test(root);
  }

  private collapse(hits: readonly Hit[], root: string, access: Access): Hit[] {
    const told = new Map<string, Hit>();
    const verdicts = new Map<string, boolean>();
    const isWhollyGuarded = (directory: string): boolean =>
      remembered(
        verdicts,
        directory,
        () => this.guarded(directory, access) && this.guarded(`${directory}/any/file`, access),
      );
    for (const hit of hits) {
      const above = directoriesAbove(hit.path);
      const directory = hit.via ? undefined : above.find((each) => each.length >= root.length && isWhollyGuarded(each));
      told.set(directory ?? `${hit.path}\0${hit.via}`, directory ? { path: directory, tree: "unsurveyed" } : hit);
    }
    return [...told.values()];
  }

  private rules(access: Access): Rule[] {
    const { deny, ask } = this.context.policy;
    return [...deny, ...ask].filter(({ action }) => action === `${access}_file`);
  }
}
