import { existsSync } from "node:fs";
import type { ParsedCall } from "../model/call.js";
import type { Effect, ToolEffect } from "../model/effect.js";
import { asObject } from "../model/json.js";
import type { McpServerPolicy } from "../model/policy.js";
import { known } from "../model/word.js";
import { isWithin } from "../platform/paths.js";
import { overlaps } from "../policy/match.js";
import { isProtected } from "../policy/protected.js";
import { isSecret } from "../policy/secrets.js";
import type { AnalysisContext } from "./context.js";
import { Disk, type FileIntent } from "./files/disk.js";
import { isFileUrl, isRelative, readingsOf } from "./mcp-paths.js";
import { filesystemMapping, type Mapping, type PresetUse } from "./mcp-presets.js";
import { strayCalls } from "./stray-fields.js";
import { urlEffect } from "./urls.js";

export interface McpCall {
  readonly server: string;
  readonly name: string;
  readonly input: ParsedCall["input"];
  /** What the server's own list says of the tool. Only the proxy sees that. */
  readonly listed?: { readonly digest: string; readonly readOnly: boolean };
  /** Where the server may start a relative path. Only the proxy knows that. */
  readonly directories?: readonly string[];
}

/** What rules call a resource read, as in `mcp(notes/resources/read)`. */
export const RESOURCE_READ = "resources/read";

const own = <Value>(table: Readonly<Record<string, Value>> | undefined, key: string): Value | undefined =>
  table && Object.hasOwn(table, key) ? table[key] : undefined;

const settingsOf = (server: string, { policy }: AnalysisContext): McpServerPolicy => own(policy.mcp, server) ?? {};

/** The values under a dotted name, through lists. Some JSON decoders ignore the case of keys. */
function valuesAt(input: unknown, name: string): unknown[] {
  const step = (values: unknown[], key: string): unknown[] =>
    values
      .flatMap((value) => Object.entries(asObject(value)))
      .filter(([each]) => each.toUpperCase().toLowerCase() === key.toLowerCase())
      .map(([, value]) => value)
      .flat(Number.POSITIVE_INFINITY);
  const nested = name.includes(".") ? name.split(".").reduce(step, [input]) : [];
  return [...step([input], name), ...nested].filter((value) => value !== null);
}

const isText = (value: unknown): value is string => typeof value === "string" && !value.includes("\0");

function intentsOf(use: Exclude<PresetUse, "fetch" | "send" | "move">, reading: string): FileIntent[] {
  const path = known(reading);
  switch (use) {
    case "read":
    case "delete":
      return [{ kind: use, path, recursive: true }];
    case "list":
    case "write":
      return [{ kind: use, path }];
    case "search":
      return [{ kind: "search", root: path, filter: {} }];
    case "create":
      return [{ kind: "write", path, keeps: true }];
    case "edit":
      return [...intentsOf("read", reading), ...intentsOf("create", reading)];
  }
}

/** Readings are alternatives, so none may see the disk as another has left it. */
const resolveAlone = (intent: FileIntent, context: AnalysisContext): Effect[] =>
  new Disk(context).effectsOf(intent, context.cwd);

/** The reference server moves what a link points at, where `mv` would move the link. */
function moveEffects(source: string, { input, directories }: McpCall, context: AnalysisContext): Effect[] {
  const named = readingsOf(source, directories, context);
  const sources = new Set([...named, ...named.map((path) => new Disk(context).realPath(path))]);
  const targets = valuesAt(input, "destination").flatMap((value) =>
    isText(value) ? readingsOf(value, directories, context) : [],
  );
  if (targets.length === 0) return [{ kind: "unknown", why: '"destination" is not a path' }];
  return [...sources].flatMap((from) =>
    targets.flatMap((to) =>
      resolveAlone(
        { kind: "transfer", how: "move", sources: [known(from)], target: known(to), placement: "onto" },
        context,
      ),
    ),
  );
}

function valueEffects(use: PresetUse, value: string, call: McpCall, context: AnalysisContext): Effect[] {
  if (use === "move") return moveEffects(value, call, context);
  if (use === "fetch" || use === "send") {
    if (isFileUrl(value)) return valueEffects(use === "fetch" ? "read" : "write", value, call, context);
    return [urlEffect(use, value.trim())];
  }
  return readingsOf(value, call.directories, context)
    .flatMap((reading) => intentsOf(use, reading))
    .flatMap((intent) => resolveAlone(intent, context));
}

function mappedEffects(mapping: Mapping, call: McpCall, context: AnalysisContext): Effect[] {
  return Object.entries(mapping).flatMap(([argument, use]) =>
    valuesAt(call.input, argument).flatMap((value): Effect[] => {
      const effects = isText(value) ? valueEffects(use, value, call, context) : [];
      return effects.length > 0 ? effects : [{ kind: "unknown", why: `"${argument}" is not a path or a URL` }];
    }),
  );
}

const isRestricted = (effect: Effect, { site, policy }: AnalysisContext): boolean =>
  [...policy.deny, ...policy.ask].some((rule) => overlaps(site, rule, effect) === "yes");

/**
 * Nothing says what a tool does with a path or a URL in an argument that is not mapped, or that it is on this machine.
 * So it counts only where it meets a deny or ask rule, a secret that is here, or a protected file that may be changed.
 */
function unmappedEffects(call: McpCall, context: AnalysisContext): Effect[] {
  const { site, cwd } = context;
  const others = strayCalls({ tool: `mcp:${call.name}`, input: call.input, cwd }, false, site.home);
  const effects = others.flatMap(({ tool, input }): Effect[] => {
    const text = String(input.url ?? input.file_path ?? input.path);
    if (tool === "WebFetch") return [urlEffect("fetch", text)];
    const kind = tool === "Write" ? "write" : "read";
    return readingsOf(text, call.directories, context).flatMap((path) =>
      resolveAlone({ kind, path: known(path) }, context),
    );
  });
  const isGuarded = (effect: Effect): boolean =>
    (effect.kind === "read" || effect.kind === "write") &&
    ((existsSync(effect.path) && (isSecret(site, effect.path) || isWithin(effect.path, site.stateDir))) ||
      (effect.kind === "write" && isProtected(site, effect.path)));
  return effects.filter((effect) => isGuarded(effect) || isRestricted(effect, context));
}

/** Whether a mapping says all that this call does: no mapped argument is left to a default that only the server knows. */
const isComplete = (mapping: Mapping, { input }: McpCall): boolean =>
  Object.keys(mapping).every((argument) => valuesAt(input, argument).length > 0);

/** The reference server starts a relative path at the folders that it serves. */
const startsUnseen = (mapping: Mapping, { input, directories }: McpCall): boolean =>
  directories === undefined &&
  [...Object.keys(mapping), "destination"].some((argument) =>
    valuesAt(input, argument).some((value) => isText(value) && isRelative(value)),
  );

/**
 * What a call of an MCP tool would do. Its name earns it nothing: a tool that is named like one of the reference
 * filesystem server's gains that one's file effects, and still needs what an undeclared tool needs. Only a trusted
 * policy lifts that, with a mapping, a preset or trust in the server's hints.
 */
export function mcpEffects(call: McpCall, context: AnalysisContext): Effect[] {
  const { server, name, listed } = call;
  const { trusted, preset, tools } = settingsOf(server, context);
  const declared = own(tools, name);
  const mapping = declared ?? filesystemMapping(name);
  const isVouchedFor = declared
    ? Object.keys(declared).length > 0
    : preset === "filesystem" && !startsUnseen(mapping ?? {}, call);
  const addsNothing =
    (mapping !== undefined && isVouchedFor && isComplete(mapping, call)) || (trusted && listed?.readOnly);
  return [
    { kind: "tool", server, name, ...(addsNothing && { tier: "read-only" }), ...(listed && { digest: listed.digest }) },
    ...(mapping ? mappedEffects(mapping, call, context) : unmappedEffects(call, context)),
  ];
}

/**
 * What reading a resource would do. A file on this machine is judged as that file. Any other address means what
 * the server makes of it, so it is an undeclared call, in which deny and ask rules still see the path or the host.
 */
export function resourceEffects(server: string, uri: string, context: AnalysisContext): Effect[] {
  const call = { server, name: RESOURCE_READ, input: { uri }, directories: [] };
  const tool: ToolEffect = { kind: "tool", server, name: RESOURCE_READ };
  const harmless: ToolEffect = { ...tool, tier: "read-only" };
  // A server that only strips the scheme takes `file://src/a.ts` for a relative path.
  const stripped = isFileUrl(uri) && /^file:\/\/(?!\/|localhost\/)/i.test(uri) ? uri.slice("file://".length) : [];
  const effects = [
    ...mappedEffects({ uri: uri.startsWith("/") ? "read" : "fetch" }, call, context),
    ...mappedEffects({ uri: "read" }, { ...call, input: { uri: stripped } }, context),
  ];
  const isLocal = (effect: Effect): boolean => effect.kind === "read" && existsSync(effect.path);
  const kept = effects.filter(
    (effect) => effect.kind === "unknown" || isLocal(effect) || isRestricted(effect, context),
  );
  return [settingsOf(server, context).trusted || effects.some(isLocal) ? harmless : tool, ...kept];
}
