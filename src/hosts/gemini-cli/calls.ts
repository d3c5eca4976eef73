import { existsSync, readdirSync } from "node:fs";
import { basename, isAbsolute, join } from "node:path";
import { searchFor } from "../../analysis/glob-search.js";
import type { ToolCall } from "../../model/call.js";
import { textAt, textsAt } from "../../model/data.js";
import type { JsonObject } from "../../model/json.js";
import type { HostCall } from "../adapter.js";
import { inputAt, requiredText, unreadable } from "../payload.js";
import { type Counterpart, decodedPath, foreign, mcpTool, otherReadings, translate } from "../translate.js";
import { TOOLS } from "./tools.js";

const MAX_DIRECTORIES = 2000;

/** Gemini CLI drops a leading `@` from a path, and decodes `%2e` and `file:` URLs. */
function readings(path: string): string[] {
  const bare = path.replace(/^@[\\/]*/, "");
  return [bare, decodedPath(path), decodedPath(bare), decodedPath(decodedPath(bare))];
}

/** Given a relative path where there is no file, the edit tool takes any file in the project whose path ends so. */
function namesakes(call: ToolCall, root: string): ToolCall[] {
  const path = textAt(call.input, "file_path")?.replace(/^@/, "").replaceAll("\\", "/");
  if (call.tool !== "Edit" || !path || isAbsolute(path) || path.includes("\0") || existsSync(join(root, path)))
    return [];
  const found: string[] = [];
  const directories = [root];
  for (const directory of directories) {
    if (directories.length > MAX_DIRECTORIES)
      throw unreadable(`there is no ${path} in ${root}; give the file's whole path`);
    for (const entry of readdirSync(directory, { withFileTypes: true })) {
      const full = join(directory, entry.name);
      if (entry.name === basename(path) && full.endsWith(path)) found.push(full);
      if (entry.isDirectory() && entry.name !== ".git" && entry.name !== "node_modules") directories.push(full);
    }
  }
  return found.map((file_path) => ({ ...call, input: { file_path } }));
}

/** Each word that is a URL, as Gemini CLI reads it, and each URL inside a word, as its model may. */
function urlsIn(prompt: string): string[] {
  const pieces = prompt.split(/\s+/).flatMap((word) => [word, ...word.split(/(?=https?:\/\/)/i)]);
  const urls = pieces.filter((piece) => /^[a-z]{1,16}:\/\//i.test(piece));
  return [...new Set(urls.map((url) => url.replace(/[.,;:!?)>'"`]{1,8}$/, "")))];
}

function fetchCall(input: JsonObject, cwd: string): HostCall {
  const urls = [...new Set([textAt(input, "url") ?? [], urlsIn(textAt(input, "prompt") ?? "")].flat())];
  const [call = fetchOf(""), ...also] = urls.map(fetchOf);
  return { call, also };

  function fetchOf(url: string, index = 0): ToolCall {
    return { tool: "WebFetch", input: index === 0 ? { ...input, url } : { url }, cwd };
  }
}

function readManyCall({ include, paths, ...rest }: JsonObject, cwd: string): HostCall {
  const patterns = [include, paths].flatMap((list) => textsAt(list));
  const search = (pattern: string, more: JsonObject = {}): ToolCall =>
    translate(["Grep", {}, "exclude"], { ...more, ...searchFor(pattern), no_ignore: true }, cwd);
  const [first, ...others] = patterns;
  if (first === undefined) throw unreadable('read_many_files needs "include" as a list of paths');
  return { call: search(first, { ...rest, include: patterns }), also: others.map((pattern) => search(pattern)) };
}

function counterpartOf(name: string, payload: JsonObject): Counterpart {
  if (payload.mcp_context) {
    return mcpTool(
      requiredText(payload, "mcp_context", "server_name"),
      requiredText(payload, "mcp_context", "tool_name"),
    );
  }
  const [, server, tool] = /^mcp_([^_]+)_(.+)$/s.exec(name) ?? [];
  return server && tool ? mcpTool(server, tool) : (TOOLS.get(name) ?? foreign(name));
}

export function callIn(payload: JsonObject, root: string): HostCall {
  const [name, input] = [requiredText(payload, "tool_name"), inputAt(payload, "tool_input")];
  if (!payload.mcp_context && name === "web_fetch") return fetchCall(input, root);
  if (!payload.mcp_context && name === "read_many_files") return readManyCall(input, root);
  const call = translate(counterpartOf(name, payload), input, root);
  return { call, also: TOOLS.has(name) ? [...otherReadings(call, readings), ...namesakes(call, root)] : [] };
}
