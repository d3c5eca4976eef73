import { existsSync, readdirSync } from "node:fs";
import { basename, isAbsolute, join } from "node:path";
import { fileURLToPath } from "node:url";
import type { ToolCall } from "../../model/call.js";
import type { JsonObject } from "../../model/json.js";
import type { HostCall } from "../adapter.js";
import { objectAt, textAt, textsAt } from "../data.js";
import { directoryAt, inputAt, requiredText, unreadable } from "../payload.js";
import { type Counterpart, foreign, mcpTool, searchCall, shellCall, translate } from "../translate.js";
import { TOOLS } from "./tools.js";

const MAX_DIRECTORIES = 2000;

function decoded(path: string): string {
  try {
    return decodeURIComponent(path.startsWith("file://") ? fileURLToPath(path) : path);
  } catch {
    return path;
  }
}

/** Gemini CLI drops a leading `@` from a path, and decodes `%2e` and `file:` URLs. */
function otherReadings(call: ToolCall): ToolCall[] {
  return ["file_path", "path"].flatMap((field) => {
    const path = textAt(call.input, field);
    if (path === undefined) return [];
    const bare = path.replace(/^@[\\/]*/, "");
    const readings = new Set([bare, decoded(path), decoded(bare), decoded(decoded(bare))]);
    return [...readings]
      .filter((reading) => reading !== path && reading !== "")
      .map((reading) => ({ ...call, input: { ...objectAt(call.input), [field]: reading } }));
  });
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

/** Reading what a glob matches is a search of the folder where the glob starts. */
function searchFor(pattern: string, cwd: string): ToolCall {
  const segments = pattern.split("/");
  const first = segments.findIndex((segment) => /[*?[{(!]/.test(segment));
  const rest = first === -1 ? "" : segments.slice(first).join("/");
  const base = first === -1 ? pattern : segments.slice(0, first).join("/") || (pattern.startsWith("/") ? "/" : ".");
  const wanders = /\.\.|[{(][^})]*\//.test(rest);
  const glob = wanders || /[(!]/.test(rest) ? "" : rest.split("/").at(-1);
  return searchCall({ glob: "glob" }, { path: wanders ? "/" : base, glob, no_ignore: true }, cwd);
}

function readManyCall(input: JsonObject, cwd: string): HostCall {
  const patterns = [...textsAt(input, "include"), ...textsAt(input, "paths")];
  const [first, ...also] = patterns.map((pattern) => searchFor(pattern, cwd));
  if (!first) throw unreadable('read_many_files needs "include" as a list of paths');
  return { call: { ...first, input: { ...objectAt(first.input), include: patterns } }, also };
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
  switch (payload.mcp_context ? "" : name) {
    case "run_shell_command":
      return { call: shellCall(input.command, directoryAt(input, "dir_path", root)) };
    case "web_fetch":
      return fetchCall(input, root);
    case "read_many_files":
      return readManyCall(input, root);
    case "grep_search":
    case "search_file_content": {
      const call = searchCall({ path: "dir_path", glob: "include_pattern" }, input, root);
      return { call, also: otherReadings(call) };
    }
    default: {
      const call = translate(counterpartOf(name, payload), input, root);
      return { call, also: TOOLS.has(name) ? [...otherReadings(call), ...namesakes(call, root)] : [] };
    }
  }
}
