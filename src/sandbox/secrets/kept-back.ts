// What one contained command gets stand-ins for: the workspace's env files, and the secret variables.
import { mkdirSync, readFileSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { basename, dirname } from "node:path";
import { committedText } from "../../analysis/files/secret-files.js";
import type { Scope } from "../../model/policy.js";
import type { Environment } from "../../model/site.js";
import type { Withheld } from "../../model/withheld.js";
import { entryAt, innermost, namesIn, stampOf, textAt } from "../../platform/files.js";
import { isRuledOut } from "../../policy/judge.js";
import { isEnvFileName, isTemplateName } from "../../policy/secrets.js";
import type { Grounds } from "../grounds.js";
import type { Order } from "../order.js";
import type { SettingsFile } from "../settings.js";
import { builtWith } from "./builds.js";
import { localPortsIn } from "./databases.js";
import { settingsIn, viewEnvFile, withStandIns } from "./env-file.js";
import { noteFound } from "./known.js";
import { builtStandIn, gotPartialCopy, gotVariables, readStandIns, wroteStandIn } from "./notes.js";
import { cargoVariable, type Login, type Secret } from "./secret.js";
import { StandIns } from "./stand-in.js";
import { secretVariablesIn } from "./variables.js";

const MAX_REMARKS = 8;
/** An agent's host sets these for itself, so they are in every command's environment and of use to none. */
const HOSTS_OWN =
  /^(?:ANTHROPIC_AUTH_TOKEN$|(?:CLAUDE_CODE|CODEX|COPILOT|CURSOR|GEMINI_CLI|OPENCODE|QWEN_CODE|VSCODE)_)/;
const BUILDS = /build|bundle|compile|generate|export|pack/;

interface Shown {
  /** Absent where reading it leaves no trace. */
  readonly copy?: string;
  readonly stamp: string | undefined;
  readonly secrets: readonly Secret[];
  /** Of the local databases that it names. */
  readonly ports: readonly number[];
}

let hasAccessTimes: boolean | undefined;
/** The variables whose stand-ins this process has already reported. */
const reportedVariables = new Set<string>();

/** Whether reading a file in this directory leaves a trace in its time of access. */
function keepsAccessTimes(directory: string): boolean {
  if (hasAccessTimes !== undefined) return hasAccessTimes;
  const probe = `${directory}/probe`;
  writeFileSync(probe, "?");
  utimesSync(probe, 0, 1);
  readFileSync(probe);
  hasAccessTimes = statSync(probe).atimeMs > 0;
  return hasAccessTimes;
}

/** Cargo will not start a request to a private registry without a token, so those in its file become variables. */
function cargoTokensIn(settings: readonly SettingsFile[]): Environment {
  const tokens = settings
    .filter(({ path }) => path.endsWith("/credentials.toml"))
    .flatMap(({ text }) => [...text.matchAll(/^\uFEFF?\[registries\.([\w-]+)\]\s+token\s*=\s*"(.*)"/gm)]);
  return Object.fromEntries(tokens.map(([, registry = "", token]) => [cargoVariable(registry, "TOKEN"), token]));
}

export class KeptBack {
  /** The environment for the command, with stand-ins. */
  readonly env: Environment;
  private readonly realEnv: Environment;
  private readonly standIns: StandIns;
  private readonly variables: readonly Secret[];
  private readonly files = new Map<string, Shown>();
  private readonly remarks = new Map<string, Withheld>();
  private readonly refused = new Set<string>();
  private copies = 0;
  private foundLogins: Promise<readonly Login[]> | undefined;
  private readonly startedMs = Date.now();

  constructor(
    private readonly order: Order,
    private readonly grounds: Grounds,
    env: Environment,
    /** A private directory for the copies. */
    readonly directory: string,
  ) {
    this.standIns = new StandIns(order.site.stateDir);
    this.realEnv = { ...cargoTokensIn(grounds.settings), ...env };
    this.variables = secretVariablesIn(this.realEnv)
      .filter(({ name }) => !grounds.variables.has(name))
      .map(({ name, pieces }) => ({ name, swaps: pieces.map((real) => ({ real, standIn: this.standIns.of(real) })) }));
    const shown = this.variables.map(({ name, swaps }) => [name, withStandIns(this.realEnv[name] ?? "", swaps)]);
    this.env = { ...env, ...Object.fromEntries(shown) };
  }

  get secrets(): Secret[] {
    return [...this.variables, ...[...this.files.values()].flatMap(({ secrets }) => secrets)];
  }

  /** The variables with a stand-in that no rule sends anywhere. */
  get unsentVariables(): string[] {
    return this.unsent(this.variables).map(({ name }) => name);
  }

  /** Leaves word of the env files among `found`, and of the stand-ins, for the process that masks the output. */
  noteForMasking(found: Iterable<string>): void {
    const standIns = this.secrets.flatMap(({ swaps }) => swaps.map(({ standIn }) => standIn));
    noteFound(this.order.site, { files: [...found].filter((path) => isEnvFileName(basename(path))), standIns });
  }

  /** Keeps something that the proxy has seen for the next report. */
  remark(withheld: Withheld): void {
    if (this.remarks.size < MAX_REMARKS) this.remarks.set(withheld.what, withheld);
  }

  /** A connection was refused for want of this rule. */
  noteRefused({ pattern }: Scope): void {
    if (pattern.startsWith("localhost:")) this.refused.add(pattern);
  }

  logins(): Promise<readonly Login[]> {
    const path = `${this.order.site.home}/.netrc`;
    const netrc = (): string => (this.isRuledOut(path) ? "" : (textAt(path) ?? ""));
    this.foundLogins ??= import("./logins.js").then(({ loginsIn }) =>
      loginsIn(this.grounds.settings, netrc(), this.realEnv),
    );
    return this.foundLogins;
  }

  /**
   * For a hidden file: a copy with stand-ins, to be shown in its place. Undefined where it is no env file of the
   * workspace, or a rule keeps it from code.
   */
  copyOf(path: string, when?: "later"): string | undefined {
    const { site, env } = this.order;
    const stats = isEnvFileName(basename(path)) && innermost(site.workspaces, path) ? entryAt(path) : undefined;
    const text = stats?.isFile() && !this.isRuledOut(path) ? textAt(path) : undefined;
    if (!stats || text === undefined) return undefined;
    const templates = namesIn(dirname(path))
      .filter(isTemplateName)
      .map((name) => settingsIn(committedText(`${dirname(path)}/${name}`, env)));
    const view = viewEnvFile(path, text, templates, this.standIns);
    const copy = `${this.directory}/${++this.copies}`;
    mkdirSync(this.directory, { recursive: true });
    writeFileSync(copy, view.text, { mode: 0o400 });
    utimesSync(copy, 0, stats.mtime);
    this.files.set(path, {
      copy: !when && keepsAccessTimes(this.directory) ? copy : undefined,
      stamp: stampOf(copy),
      secrets: view.secrets,
      ports: localPortsIn(text),
    });
    return copy;
  }

  /** What the agent should know: what the proxy saw, the stand-ins that code has read, and those that it built in. */
  report(when?: "at the end"): Withheld[] {
    const { site } = this.order;
    const remarks = [...this.remarks.values()];
    this.remarks.clear();
    const withSecrets = [...this.files].filter(([, { secrets }]) => secrets.length > 0);
    const read = withSecrets.filter(([, { copy }]) => copy === undefined || Boolean(entryAt(copy)?.atimeMs));
    const isRefused = (port: number): boolean => this.refused.has(`localhost:${port}`);
    const fromFiles = read.flatMap(([file, { secrets, ports }]) =>
      this.unsent(secrets).length > 0 ? readStandIns(site, file, this.unsent(secrets), ports.some(isRefused)) : [],
    );
    const news = this.unsent(this.variables).filter(
      ({ name }) => !reportedVariables.has(name) && !HOSTS_OWN.test(name),
    );
    for (const { name } of news) reportedVariables.add(name);
    const built = when ? this.built(new Map(read)) : [];
    // Only Linux shows a copy in the file's own place, where these tools look.
    const partial = (site.platform === "linux" ? this.grounds.copied : [])
      .filter(
        ({ path, jvm }) => jvm?.isPartial && (path.endsWith(".xml") ? /\bmvn/ : /\bgradle/).test(this.order.script),
      )
      .map(({ path }) => gotPartialCopy(site, path));
    const written = [...this.files]
      .filter(([, { copy, stamp }]) => copy && (stampOf(copy) ?? stamp) !== stamp)
      .map(([file]) => wroteStandIn(site, file));
    return [
      ...remarks,
      ...written,
      ...built,
      ...fromFiles,
      ...partial,
      ...(news.length > 0 ? [gotVariables(news)] : []),
    ];
  }

  private built(read: ReadonlyMap<string, Shown>): Withheld[] {
    const { site, cwd, script } = this.order;
    const variables = read.size > 0 || BUILDS.test(script) ? this.variables : [];
    const used = [...[...read.values()].flatMap(({ secrets }) => secrets), ...variables];
    if (used.length === 0) return [];
    const directories = [...new Set([cwd, site.root, ...[...read.keys()].map(dirname)])].filter((each) =>
      innermost(site.workspaces, each),
    );
    return [...builtWith(used, directories, this.startedMs)].map(([secret, path]) => builtStandIn(site, secret, path));
  }

  /** Leaves out those that a rule sends somewhere, and the logins to the user's registries. */
  private unsent(secrets: readonly Secret[]): Secret[] {
    const { network, settings } = this.grounds;
    const isLogin = (name: string): boolean =>
      name.startsWith("CARGO_REGISTRIES_") ||
      settings.some(({ text }) => text.includes(`\${${name}}`) || text.includes(`\${env.${name}}`));
    return secrets.filter(({ name }) => !network.isSent(name) && !isLogin(name));
  }

  private isRuledOut(path: string): boolean {
    return isRuledOut(this.order.policy, this.order.site, "use", path);
  }
}
