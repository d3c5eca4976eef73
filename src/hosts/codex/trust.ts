// Codex runs a hook only once its definition is trusted, and `codex exec` skips an untrusted one without a word.
import { basename, dirname, join } from "node:path";
import { resolveExisting } from "../../analysis/site.js";
import { objectAt } from "../../model/data.js";
import type { JsonObject } from "../../model/json.js";
import { canonicalJson, sha256 } from "../../platform/hash.js";
import type { PlacedHook } from "../inspection.js";
import type { Addition } from "../install/installer.js";
import { insertText, lineEndOf } from "../install/json-text.js";
import { parseConfig } from "./config.js";

const DEFAULT_TIMEOUT_SECONDS = 600;
const MARK = "# trusted by sallyport init";
const TABLE = String.raw`(?:\r?\n)?\[hooks\.state\.".*"\]`;

const snakeCase = (event: string): string => event.replace(/(?<=.)[A-Z]/g, "_$&").toLowerCase();

/** Codex follows links in its own directory's path, and not in the file's name. */
function keyOf({ file, event, position }: PlacedHook): string {
  return [join(resolveExisting(dirname(file)), basename(file)), snakeCase(event), ...position].join(":");
}

/** The hash that Codex takes of a hook's definition. The end-to-end tests hold this against the real Codex. */
function hashOf({ event, matcher, definition }: PlacedHook): string {
  const hooks = [{ async: false, timeout: DEFAULT_TIMEOUT_SECONDS, ...definition }];
  return `sha256:${sha256(canonicalJson({ event_name: snakeCase(event), ...(matcher !== undefined && { matcher }), hooks }))}`;
}

export function trustOf(config: JsonObject, hook: PlacedHook): "trusted" | "untrusted" | "changed" | "disabled" {
  const state = objectAt(config, "hooks", "state", keyOf(hook));
  if (state.enabled === false) return "disabled";
  if (state.trusted_hash === undefined) return "untrusted";
  return state.trusted_hash === hashOf(hook) ? "trusted" : "changed";
}

/** The lines of `config.toml` that trust these hooks. */
export function trustIn(hooks: readonly PlacedHook[]): Addition {
  const headers = hooks.map((hook) => `[hooks.state.${JSON.stringify(keyOf(hook))}]`);
  const tables = new RegExp(String.raw`${TABLE}(?: ${MARK})?(?:\r?\n(?:trusted_hash|enabled) *=.*)+(?:\r?\n)?`, "g");
  return {
    check: parseConfig,
    isPresent: (text) => hooks.every((hook) => trustOf(parseConfig(text), hook) === "trusted"),
    add(text) {
      const lines = hooks.map((hook, index) => `\n${headers[index]} ${MARK}\ntrusted_hash = "${hashOf(hook)}"\n`);
      return insertText({ text, added: [] }, text.length, lines.join("").replaceAll("\n", lineEndOf(text)));
    },
    remove: (text) =>
      text.replace(tables, (table) =>
        table.includes(MARK) || headers.some((header) => table.includes(header)) ? "" : table,
      ),
    isBare: (text) => text.trim() === "",
  };
}
