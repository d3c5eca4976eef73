// The installer for every host that lists its hooks by event in a JSON file.
import { isDeepStrictEqual } from "node:util";
import { getNodeValue, type Node } from "jsonc-parser";
import type { JsonObject } from "../../model/json.js";
import { DEADLINE_SECONDS, type HookCommandOptions, hookCommand, isHookCommand } from "./hook-command.js";
import type { InstalledHook, Installer } from "./installer.js";
import { append, type Edited, insertText, lineEndOf, memberOf, remove, syntaxError, treeOf } from "./json-text.js";

export interface HookTable extends Pick<Installer, "file" | "guards" | "notices"> {
  readonly host: string;
  /** One item in an event's list. */
  item(hook: { event: string; command: string; timeoutSeconds: number; guards: boolean }): JsonObject;
  /** What the file must hold beside its hooks. */
  readonly header?: JsonObject;
  /** What the host's own parser puts up with, beyond strict JSON. */
  readonly tolerates?: "comments" | "byte order mark";
}

/** How long the host waits: longer than the hook's own deadline, with room for a loaded machine to start it. */
export const hostTimeoutSeconds = ({ ask }: Pick<HookCommandOptions, "ask">): number => DEADLINE_SECONDS[ask] + 15;

/** An item in the form that Claude Code began: a group of hooks, with a matcher where the event is about a tool. */
export const hookGroup = (event: string, hook: JsonObject): JsonObject => ({
  ...(!/Start|Agent/.test(event) && { matcher: "*" }),
  hooks: [{ type: "command", ...hook }],
});

export const blockingGroup: HookTable["item"] = ({ event, command, timeoutSeconds, guards }) =>
  hookGroup(event, { command, timeout: timeoutSeconds, ...(guards && { onFailure: "block" }) });

/** A hook of ours. `item` is its place in the event's list, which is a group of hooks on some hosts. */
interface Found {
  readonly event: string;
  readonly command: string;
  readonly item: Node;
  readonly hook: Node;
}

const itemsOf = (node: Node | undefined): readonly Node[] => (node?.type === "array" && node.children) || [];

function findHooks(text: string): Found[] {
  const table = memberOf(treeOf(text), "hooks");
  const events =
    table?.type === "object" ? new Set(table.children?.map(({ children }) => String(children?.[0]?.value))) : [];
  return [...events].flatMap((event) =>
    itemsOf(memberOf(table, event)).flatMap((item) =>
      [item, ...itemsOf(memberOf(item, "hooks"))].flatMap((hook) => {
        const command: unknown = (memberOf(hook, "command") ?? memberOf(hook, "bash"))?.value;
        return typeof command === "string" && isHookCommand(command) ? [{ event, command, item, hook }] : [];
      }),
    ),
  );
}

/** The largest node around a hook that holds nothing else, short of the root. */
function extentOf({ item, hook }: Found): Node {
  const isOnly = (node: Node): boolean => node.parent?.children?.length === 1;
  if (hook !== item && !isOnly(hook)) return hook;
  const member = item.parent?.parent;
  if (!isOnly(item) || !member) return item;
  return isOnly(member) && member.parent ? member.parent : member;
}

function removeHooks(text: string): string {
  const [found] = findHooks(text);
  return found ? removeHooks(remove(text, extentOf(found))) : text;
}

function wantedItems(table: HookTable, options: HookCommandOptions): [event: string, item: JsonObject][] {
  return [...table.guards, ...table.notices].map((event) => {
    const guards = table.guards.includes(event);
    const command = hookCommand(table.host, guards ? "guard" : "notice", options);
    const timeoutSeconds = hostTimeoutSeconds(guards ? options : { ask: "host" });
    return [event, table.item({ event, command, timeoutSeconds, guards })];
  });
}

function rootOf({ text }: Edited): Node {
  const root = treeOf(text);
  if (root?.type === "object") return root;
  throw new Error("it does not hold a JSON object");
}

function addItem(edited: Edited, [event, item]: [string, JsonObject]): Edited {
  const root = rootOf(edited);
  const table = memberOf(root, "hooks");
  if (!table) return append(edited, root, { [event]: [item] }, "hooks");
  if (table.type !== "object") throw new Error('"hooks" is not an object');
  const list = memberOf(table, event);
  if (!list) return append(edited, table, [item], event);
  if (list.type !== "array") throw new Error(`"hooks.${event}" is not a list`);
  return append(edited, list, item);
}

function addHooks(table: HookTable, text: string, options: HookCommandOptions): Edited {
  const eol = lineEndOf(text);
  let edited: Edited = { text, added: [] };
  if (!treeOf(text)) edited = insertText(edited, text.length, `${/(?:^\uFEFF?|\n)$/.test(text) ? "" : eol}{}${eol}`);
  for (const [key, value] of Object.entries(table.header ?? {})) {
    if (!memberOf(rootOf(edited), key)) edited = append(edited, rootOf(edited), value, key);
  }
  return wantedItems(table, options).reduce(addItem, edited);
}

/** The parser's objects have no prototype, which a strict comparison would notice. */
const plainValue = (node: Node): JsonObject => JSON.parse(JSON.stringify(getNodeValue(node)));

const hooksIn = (text: string): InstalledHook[] =>
  findHooks(text).map(({ event, command, item, hook }) => ({
    event,
    command,
    matcher: memberOf(item, "matcher")?.value,
    definition: plainValue(hook),
    position: [item, hook].map((node) => itemsOf(node.parent).indexOf(node)),
  }));

/** Our hooks in settings that are already parsed, from whatever format. */
export const hooksInData = ({ hooks }: JsonObject): InstalledHook[] => hooksIn(JSON.stringify({ hooks }));

export const tableInstaller = (table: HookTable): Installer => ({
  ...table,
  check(text) {
    const mistake = syntaxError(text, { comments: true, trailingCommas: true });
    if (mistake) throw new Error(`it is not valid JSON (${mistake})`);
  },
  hooksIn,
  isCurrent(text, options) {
    const [found, wanted] = [findHooks(text), wantedItems(table, options)];
    const isPresent = (entry: [string, JsonObject]): boolean =>
      found.some(({ event, item }) => isDeepStrictEqual([event, plainValue(item)], entry));
    return found.length === wanted.length && wanted.every(isPresent);
  },
  add: (text, options) => addHooks(table, text, options),
  remove: removeHooks,
  isBare: (text) => ["", "{}", JSON.stringify(table.header)].includes(text.replace(/\s/g, "")),
  objection(text) {
    if (text.startsWith("\uFEFF") && table.tolerates !== "byte order mark") return "a byte order mark at its start";
    return syntaxError(text, { comments: table.tolerates === "comments", trailingCommas: false });
  },
});
