import { join } from "node:path";
import { homeOf } from "../../analysis/site.js";
import { listAt, textAt, valueAt } from "../../model/data.js";
import { messageOf, SallyportError } from "../../model/errors.js";
import type { JsonObject } from "../../model/json.js";
import type { Environment } from "../../model/site.js";
import type { HookSetting, ShellTerms } from "../adapter.js";
import { hostArgv } from "../ancestry.js";
import { commandRules } from "../host-rules.js";
import { projectRoot, readText } from "../settings.js";
import { configDir } from "./config.js";
import { type CodexRule, readCodexRules } from "./rules.js";
import { letsRunnerOut, ruleFilesIn } from "./runner-rule.js";
import { turnContext } from "./transcript.js";

/** The directories that hold settings for a session in `startDir`, the weakest first. */
export const codexDirs = (env: Environment, startDir: string): string[] => [
  ...new Set([
    "/etc/codex",
    configDir(env),
    ...[projectRoot(startDir), startDir].map((directory) => join(directory, ".codex")),
  ]),
];

function ruleFiles(env: Environment, startDir: string): { file: string; rules: CodexRule[] }[] {
  return codexDirs(env, startDir)
    .flatMap(ruleFilesIn)
    .map((file) => {
      try {
        return { file, rules: readCodexRules(readText(file) ?? "", homeOf(env)) };
      } catch (error) {
        throw new SallyportError("settings-invalid", `${file} cannot be read: ${messageOf(error)}.`);
      }
    });
}

/** Codex runs a command outside its sandbox where one of its own rules allows it. */
function mayLeaveSandbox(command: string, rules: readonly CodexRule[]): boolean {
  const plain = (text: string): string =>
    ` ${text.replace(/['"\\]/g, "").replace(/[\s;&|()]+|(?<=^|\s)\/\S*\//g, " ")} `.replace(/ +/g, " ");
  const line = plain(command);
  return rules.some(
    ({ decision, prefixes }) => decision === "allow" && prefixes.some((words) => line.includes(plain(words.join(" ")))),
  );
}

export const contextOf = (payload: JsonObject): JsonObject | undefined =>
  turnContext(textAt(payload, "transcript_path"), textAt(payload, "turn_id"));

/** Whether requests to leave Codex's sandbox go to its reviewer. */
export const isAutoReviewed = (context: JsonObject | undefined): boolean =>
  textAt(context, "approvals_reviewer") === "auto_review" && textAt(context, "approval_policy") === "on-request";

/** The reviewer sees only what leaves the sandbox, so that must have no network. */
export const reviewsServices = (context: JsonObject | undefined): boolean =>
  isAutoReviewed(context) && valueAt(context, "sandbox_policy", "network_access") !== true;

/** Whether leaving Codex's sandbox would drop a limit that the user has set: a path that is not to be read, or a prompt for every command. */
function hasOwnLimits(context: JsonObject | undefined): boolean {
  const entries = listAt(context, "permission_profile", "file_system", "entries");
  const readsAll = entries.length === 0 || entries.some((entry) => textAt(entry, "path", "value", "kind") === "root");
  const hides = entries.some((entry) => !/^(?:read|write)$/.test(textAt(entry, "access") ?? ""));
  return !readsAll || hides || textAt(context, "approval_policy") === "untrusted";
}

/** How Codex would run a shell call. Our sandbox cannot start inside its own. */
export function shellTerms(
  context: JsonObject | undefined,
  command: string,
  { env, pid }: HookSetting,
  startDir: string,
): ShellTerms {
  const sandbox = textAt(context, "sandbox_policy", "type") ?? "";
  if (!["danger-full-access", "workspace-write", "read-only"].includes(sandbox)) return { sandbox: "none" };
  const files = ruleFiles(env, startDir);
  const rules = files.flatMap((each) => commandRules(each.rules, each.file));
  if (sandbox === "danger-full-access") return { sandbox: "own", rules };
  const leaves = mayLeaveSandbox(
    command,
    files.flatMap((each) => each.rules),
  );
  const hasRunner =
    letsRunnerOut(env) && !hasOwnLimits(context) && !hostArgv(pid, /(?:^|\/)codex$/).includes("--ignore-rules");
  const tierCap = sandbox === "read-only" ? sandbox : undefined;
  return { sandbox: leaves ? "none" : "host", ...(hasRunner && { runner: { reachedBy: "rewrite", rules, tierCap } }) };
}
