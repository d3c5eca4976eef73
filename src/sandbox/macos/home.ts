// A home of the repository's own, in which tools keep their caches. Seatbelt cannot show it at the real home's path, so
// variables name it, and links in it lead to what the sandbox may use of the real one.
import { mkdirSync } from "node:fs";
import { basename, dirname } from "node:path";
import type { Environment } from "../../model/site.js";
import { shellQuote } from "../../model/text.js";
import type { Withheld } from "../../model/withheld.js";
import { ancestorsOf, entryAt, innermost, linkAt, namesIn, replaceFile, textAt } from "../../platform/files.js";
import { isWithin } from "../../platform/paths.js";
import { CACHE_DIRS } from "../../policy/places.js";
import type { Grounds } from "../grounds.js";
import type { Mounts } from "../layout/mounts.js";
import type { Order } from "../order.js";
import { runsCode, strayAt, XDG_VARIABLES } from "../private-home.js";
import { pathsNamed } from "../settings.js";
import { accessIn } from "./profile.js";

/** Where each points by default, relative to home. */
// biome-ignore format: a table
const CACHE_VARIABLES: Readonly<Record<string, string>> = {
  BUN_INSTALL_CACHE_DIR: ".bun/install/cache", CARGO_HOME: ".cargo", CCACHE_DIR: ".cache/ccache",
  CLANG_MODULE_CACHE_PATH: ".cache/clang", COMPOSER_CACHE_DIR: ".cache/composer", DENO_DIR: "Library/Caches/deno",
  GOCACHE: "Library/Caches/go-build", GOLANGCI_LINT_CACHE: ".cache/golangci-lint", GOMODCACHE: "go/pkg/mod",
  GOPATH: "go", GRADLE_USER_HOME: ".gradle", MAVEN_USER_HOME: ".m2", npm_config_cache: ".npm",
  PIP_CACHE_DIR: "Library/Caches/pip", PNPM_HOME: "Library/pnpm", UV_CACHE_DIR: ".cache/uv", XDG_CACHE_HOME: ".cache",
  YARN_GLOBAL_FOLDER: ".yarn/berry",
};
/** These would override a project's own setting, so they are moved only where the user has set them. */
const CHOSEN_CACHES = ["CARGO_TARGET_DIR", "NPM_CONFIG_CACHE", "YARN_CACHE_FOLDER"];

/** Downloads from hosts that are no registries. The user's own are linked, at this depth. */
// biome-ignore format: a table
const DOWNLOADS: Readonly<Record<string, number>> = {
  ".cache/Cypress": 1, ".cache/ms-playwright": 1, ".gradle/wrapper/dists": 3, "Library/Caches/Cypress": 1,
  "Library/Caches/ms-playwright": 1, "Library/Caches/node-gyp": 1,
};

const NAMES_HOME = /(?<![\w./)}-])~|\bHOME\b|(?:^|[;&|(\n])\s*cd\s*(?:$|[;&|)\n])/;

/** Locks and the like are left out, since a tool must be able to write them. */
const entriesBelow = (directory: string, depth: number): string[] =>
  depth === 0
    ? [directory]
    : namesIn(directory)
        .filter((name) => !/^\.|\.lck$/.test(name))
        .flatMap((name) => entriesBelow(`${directory}/${name}`, depth - 1));

export class Home {
  /** By a path of the real home, where its counterpart leads. */
  private readonly links = new Map<string, string>();
  private readonly startedMs = Date.now();
  /** What the line says of home, or has leave for there, was judged for the real one. */
  private readonly isHome: boolean;

  /** `copies` are those of the user's settings, by real path. */
  constructor(
    private readonly order: Order,
    private readonly grounds: Grounds,
    private readonly mounts: Mounts,
    copies: ReadonlyMap<string, string>,
    readonly directory: string,
  ) {
    const { home, stateDir, workspaces, root } = order.site;
    const granted = grounds.profile.granted
      .map(({ path }) => path)
      .filter((path) => isWithin(path, home) && !innermost(workspaces, path));
    this.isHome =
      runsCode(order) && accessIn(mounts, home) === "hidden" && granted.length === 0 && !NAMES_HOME.test(order.script);
    const caches = CACHE_DIRS.map((name) => `${home}/${name}`).filter((path) => accessIn(mounts, path) !== "write");
    const holdsCache = (path: string): boolean => caches.some((cache) => isWithin(cache, path));
    const shown = [...mounts]
      .filter(([path, { kind }]) => (kind === "bind" || kind === "link") && path.startsWith(`${home}/`))
      .map(([path]) => path)
      .filter((path) => !isWithin(path, stateDir) && !innermost(granted, path) && !caches.includes(path))
      .flatMap((path) => (holdsCache(path) ? entriesBelow(path, 1).filter((each) => !holdsCache(each)) : path));
    const downloads = Object.entries(DOWNLOADS).flatMap(([name, depth]) => entriesBelow(`${home}/${name}`, depth));
    const all = new Set([...shown, ...downloads, ...[...copies.keys()].filter((path) => isWithin(path, home))]);
    // Cargo also reads the settings in each directory above the project, and would take these twice.
    if (isWithin(root, home)) for (const name of ["config", "config.toml"]) all.delete(`${home}/.cargo/${name}`);
    for (const path of all)
      if (!ancestorsOf(path).some((above) => all.has(above))) this.links.set(path, copies.get(path) ?? path);
    for (const { path } of grounds.settings.filter((each) => dirname(each.path) === order.env.CARGO_HOME))
      if (!isWithin(path, `${home}/.cargo`))
        this.links.set(`${home}/.cargo/${basename(path)}`, copies.get(path) ?? path);
    mkdirSync(directory, { recursive: true, mode: 0o700 });
    mounts.set(directory, { kind: "bind", isWritable: true });
  }

  /** Where the user's own tools have what one of the cache variables names. */
  real(variable: string): string {
    const { env, site } = this.order;
    const inGoPath = variable === "GOMODCACHE" && env.GOPATH && `${env.GOPATH.split(":")[0]}/pkg/mod`;
    return env[variable] || inGoPath || `${site.home}/${CACHE_VARIABLES[variable]}`;
  }

  /** A cache stays where it is if code may write it there. */
  variables(): Environment {
    const { order, grounds, mounts, directory } = this;
    const { env, site } = order;
    const isWritable = (path: string): boolean =>
      [path, ...grounds.profile.toolbox.caches.filter((cache) => isWithin(cache, path))].every(
        (each) => accessIn(mounts, each) === "write",
      );
    const names = [
      ...Object.keys(CACHE_VARIABLES),
      ...[...CHOSEN_CACHES, ...(this.isHome ? XDG_VARIABLES : [])].filter((name) => env[name]?.startsWith("/")),
    ];
    const moved = names
      .filter((name) => !isWritable(this.real(name)))
      .map((name) => {
        const real = this.real(name);
        const usual = isWithin(real, site.home) ? real.slice(site.home.length + 1) : `.cache/${name}`;
        return [name, `${directory}/${CACHE_VARIABLES[name] ?? usual}`];
      });
    const variables: Record<string, string> = Object.fromEntries(moved);
    const [chosenStore = env.npm_config_store_dir] = pathsNamed(site, grounds.settings, "store-dir");
    const inData = !env.PNPM_HOME && env.XDG_DATA_HOME && `${env.XDG_DATA_HOME}/pnpm`;
    const [store, ownStore] = [
      chosenStore ?? `${inData || this.real("PNPM_HOME")}/store`,
      `${directory}/Library/pnpm/store`,
    ];
    if (variables.PNPM_HOME && !(chosenStore && isWritable(chosenStore))) {
      variables.SALLYPORT_PNPM_STORES = JSON.stringify([store, ownStore]);
      if (chosenStore) variables.npm_config_store_dir = ownStore;
    }
    // Apple's frameworks take home from the second, and never from HOME.
    return this.isHome ? { ...variables, HOME: directory, CFFIXED_USER_HOME: directory } : variables;
  }

  /** Java, too, takes home from the system. Maven 3.9 reads a second repository behind its own. */
  javaProperties(): Record<string, string> {
    const repository = `${this.order.site.home}/.m2/repository`;
    const isShared = accessIn(this.mounts, repository) === "read";
    const own = this.isHome ? { "user.home": this.directory } : undefined;
    const moved = !own &&
      accessIn(this.mounts, repository) !== "write" && { "maven.repo.local": this.kept(repository) };
    return { ...own, ...moved, ...(isShared && { "maven.repo.local.tail": repository }) };
  }

  /**
   * Bash that brings the links up to date. It is for the sandbox to run: code can put links of its own there, which
   * nothing outside may follow. `record` is a file that lists all that were ever made.
   */
  setUp(record: string): string {
    if (!runsCode(this.order)) return "";
    const before: string[] = JSON.parse(textAt(record) ?? "[]");
    const all = [...new Set([...before, ...this.links.keys()])];
    if (all.length > before.length) replaceFile(record, JSON.stringify(all));
    const stale = before.filter((path) => !this.links.has(path) && linkAt(this.kept(path)) !== undefined);
    const isMoved = (path: string): boolean => innermost(stale, path) !== undefined;
    const missing = [...this.links].filter(([path, target]) => isMoved(path) || linkAt(this.kept(path)) !== target);
    const steps = missing.flatMap(([path, target]) => {
      const kept = this.kept(path);
      const isTaken = !isMoved(path) && entryAt(kept)?.isSymbolicLink() === false;
      const aside = isTaken ? [["/bin/mv", kept, `${kept}.${this.startedMs}`]] : [];
      return [...aside, ["/bin/ln", "-sfn", target, kept]];
    });
    const folders = missing.map(([path]) => dirname(this.kept(path)));
    return [
      ...stale.map((path) => ["/bin/rm", this.kept(path)]),
      ...(folders.length > 0 ? [["/bin/mkdir", "-p", ...new Set(folders)]] : []),
      ...steps,
    ]
      .map((words) => `${words.map(shellQuote).join(" ")} 2>/dev/null\n`)
      .join("");
  }

  /** What the command wrote there that was probably meant for the user's own home. */
  strays(): Withheld[] {
    const { site } = this.order;
    const folders = new Set([...this.links.keys()].flatMap(ancestorsOf).filter((path) => isWithin(path, site.home)));
    return (this.isHome ? [...folders.add(site.home)] : [])
      .flatMap((folder) => namesIn(this.kept(folder)).map((name) => `${folder}/${name}`))
      .filter((path) => !folders.has(path) && !this.links.has(path))
      .flatMap((path) => strayAt(site, path, this.kept(path), this.startedMs));
  }

  private kept(path: string): string {
    return this.directory + path.slice(this.order.site.home.length);
  }
}
