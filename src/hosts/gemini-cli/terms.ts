import { join } from "node:path";
import { homeOf } from "../../analysis/site.js";
import { messageOf, SallyportError } from "../../model/errors.js";
import type { Environment } from "../../model/site.js";
import type { ShellTerms } from "../adapter.js";
import { commandRules, type HostRule } from "../host-rules.js";
import { filesIn, readText, type Settings } from "../settings.js";
import { readGeminiPolicy, readGeminiSettings } from "./rules.js";
import { configDir, SYSTEM_DIRS } from "./settings.js";

function policyRules(file: string, home: string): HostRule[] {
  try {
    return commandRules(readGeminiPolicy(readText(file) ?? "", home), file);
  } catch (error) {
    throw new SallyportError("settings-invalid", `${file} cannot be read: ${messageOf(error).split("\n")[0]}.`);
  }
}

/** How Gemini CLI would run a shell call. Its own sandbox is never known to be on: a project can set `SANDBOX`. */
export function shellTerms(all: readonly Settings[], env: Environment, startDir: string): ShellTerms {
  const home = homeOf(env);
  const policies = [configDir(env), join(startDir, ".gemini"), ...SYSTEM_DIRS].flatMap((directory) =>
    filesIn(join(directory, "policies"), ".toml"),
  );
  const rules = [
    ...all.flatMap(({ file, data }) => commandRules(readGeminiSettings(data, home), file)),
    ...policies.flatMap((file) => policyRules(file, home)),
  ];
  return { sandbox: "own", rules };
}
