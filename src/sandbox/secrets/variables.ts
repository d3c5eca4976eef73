import { MARK, redactWith } from "../../model/redact.js";
import type { Environment } from "../../model/site.js";
import { entryAt } from "../../platform/files.js";
import type { Terms } from "../../policy/profile.js";
import { secretPieces } from "../../policy/secret-values.js";
import { isSecretVariable } from "../../policy/secrets.js";
import { REGISTRY_VARIABLE } from "../network/registries.js";

export const PROXY_VARIABLE = /^(?:npm_config_)?(?:(?:https?|all|no|ftp)_?)?proxy$/i;

function redactedIn(value: string): string[] {
  const found: string[] = [];
  redactWith(value, (piece) => {
    found.push(piece.replace(/^["']|["']$/g, ""));
    return MARK;
  });
  return found;
}

/**
 * A variable is a secret by its name, or by a token or password in its value. The proxy's and the registries' are left
 * out, since a sandbox gets them with no credential at all.
 */
export function secretVariablesIn(env: Environment): { name: string; pieces: string[] }[] {
  return Object.entries(env).flatMap(([name, value = ""]) => {
    if (PROXY_VARIABLE.test(name) || REGISTRY_VARIABLE.test(name)) return [];
    const isPath =
      name === "PATH" || (/^\/\S*$/.test(value) && (!isSecretVariable(name) || entryAt(value) !== undefined));
    const pieces = isPath ? [] : isSecretVariable(name) ? secretPieces(name, value) : redactedIn(value);
    return pieces.length > 0 ? { name, pieces } : [];
  });
}

/** The secret variables that a person let this command see, and those that a settings file it may read refers to. */
export function grantedVariables({ findings }: Terms, readableSettings: readonly string[]): Set<string> {
  const approved = findings.flatMap(({ effect, withheld }) =>
    effect.kind === "secret" && effect.source === "environment" && !withheld ? (effect.why.match(/\w+/g) ?? []) : [],
  );
  return new Set([...approved, ...readableSettings.flatMap((text) => text.match(/(?<=\$\{)\w+/g) ?? [])]);
}
