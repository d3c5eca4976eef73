import type { AnalysisContext } from "../analysis/context.js";
import { analyseCall, effectsOfIntents, toolPath } from "../analysis/tools.js";
import { urlEffect } from "../analysis/urls.js";
import type { Effect } from "../model/effect.js";

/** One thing that a call of a tool would do. A relative path starts at the call's directory. */
export type DeclaredEffect =
  | `${"read_file" | "write_file" | "read_url" | "write_url" | "command"}(${string})`
  | { readonly kind: "read" | "write" | "delete" | "list"; readonly path: string; readonly recursive?: boolean }
  | ({ readonly kind: "fetch" | "send" } & (
      | { readonly url: string }
      | { readonly host: string; readonly port?: number }
    ))
  | { readonly kind: "command"; readonly command: string }
  | { readonly kind: "none" };

type Fields = Readonly<Record<string, unknown>>;

/** A path is taken as it is written, since it usually comes from the model. Only a final `/**` means a tree. */
function fieldsOfText(text: string): Fields {
  const [, action, inside = ""] = /^(\w+)\((.*)\)$/s.exec(text) ?? [];
  const place = { path: inside.replace(/(^|\/)\*\*$/, "$1."), recursive: /(?:^|\/)\*\*$/.test(inside) };
  switch (action) {
    case "read_file":
      return { kind: "read", ...place };
    case "write_file":
      return { kind: "write", ...place };
    case "read_url":
      return { kind: "fetch", url: inside };
    case "write_url":
      return { kind: "send", url: inside };
    case "command":
      return { kind: "command", command: inside };
    default:
      throw new Error(`"${text}" is not read_file(…), write_file(…), read_url(…), write_url(…) or command(…)`);
  }
}

function textIn(fields: Fields, name: string): string {
  const value = fields[name];
  if (typeof value === "string" && value !== "" && !value.includes("\0")) return value;
  throw new Error(`a ${fields.kind} effect needs "${name}" as text`);
}

function urlIn(fields: Fields): string {
  if (fields.host === undefined) return textIn(fields, "url");
  return `${textIn(fields, "host")}${fields.port === undefined ? "" : `:${fields.port}`}`;
}

function effectsOfFields(fields: Fields, context: AnalysisContext): readonly Effect[] {
  const asCall = (tool: string, input: Fields): readonly Effect[] =>
    analyseCall({ tool, input, cwd: context.cwd }, context).effects;
  const { kind } = fields;
  switch (kind) {
    case "read":
    case "write":
    case "delete":
    case "list": {
      const path = textIn(fields, "path");
      const recursive = Boolean(fields.recursive ?? fields.tree);
      if (recursive || kind === "delete" || kind === "list") {
        return effectsOfIntents([{ kind, path: toolPath(path, context), recursive }], context);
      }
      return asCall(kind === "read" ? "Read" : "Write", { file_path: path });
    }
    case "fetch":
      return asCall("WebFetch", { url: urlIn(fields) });
    case "send":
      return [urlEffect(kind, urlIn(fields))];
    case "command":
      return asCall("Bash", { command: textIn(fields, "command") });
    case "none":
      return [{ kind }];
    default:
      throw new Error(`"${String(kind)}" is not read, write, delete, list, fetch, send, command or none`);
  }
}

/** Resolves what a tool's `effects` returned against the disk. It throws where that cannot be read. */
export function resolveDeclared(declared: unknown, context: AnalysisContext): Effect[] {
  if (declared === undefined || declared === null) throw new Error("it returned nothing");
  return [declared]
    .flat()
    .flatMap((item) => effectsOfFields(typeof item === "string" ? fieldsOfText(item) : Object(item), context));
}
