import { asObject, type JsonObject } from "../model/json.js";
import { canonicalJson, sha256 } from "../platform/hash.js";
import { envelopeOf } from "./generation.js";
import type { Request } from "./message.js";
import type { ServerLink } from "./server-link.js";

export interface ListedTool {
  /** Of all that tells a model or a person what the tool does. */
  readonly digest: string;
  readonly readOnly: boolean;
  readonly inputSchema?: unknown;
}

/** Leaving a tool off the list is a change like any other. */
const UNLISTED: ListedTool = { digest: "unlisted", readOnly: false };
const PAGE_TIMEOUT_MS = 5000;
const MAX_PAGES = 100;

function readTools(entries: readonly unknown[]): Map<string, ListedTool> {
  const tools = new Map<string, ListedTool>();
  for (const { name, title, description, inputSchema, outputSchema, annotations } of entries.map(asObject)) {
    if (typeof name !== "string") continue;
    const namesake = tools.get(name);
    const said = [namesake?.digest, title, description, inputSchema, outputSchema, annotations];
    const readOnly = asObject(annotations).readOnlyHint === true && namesake?.readOnly !== false;
    tools.set(name, { digest: sha256(canonicalJson(said)).slice(0, 32), readOnly, inputSchema });
  }
  return tools;
}

const entriesOf = (page: JsonObject | undefined): unknown[] => (Array.isArray(page?.tools) ? page.tools : []);

/** What the server says of its tools: from the lists that pass through, and from asking where those do not tell. */
export class ToolList {
  private tools = new Map<string, ListedTool>();
  /** The whole list has been fetched since the server last announced a change. */
  private isFetched = false;
  private changes = 0;
  /** Tools that were seen and not yet given to `onSeen`, in order, since a change that is undone is still a change. */
  private unreported: (readonly [string, string])[] = [];

  constructor(
    private readonly link: Pick<ServerLink, "query">,
    private readonly onSeen: (digests: readonly (readonly [tool: string, digest: string])[]) => Promise<void>,
  ) {}

  /** Takes in a page of the list. */
  observe(page: JsonObject | undefined): void {
    for (const [name, tool] of readTools(entriesOf(page))) this.note(name, tool);
  }

  invalidate(): void {
    this.tools = new Map();
    this.isFetched = false;
    this.changes++;
  }

  /** The tool that a call names, once any grants for an earlier form of it have lapsed. */
  async describe(name: string, call: Request): Promise<ListedTool> {
    if (!this.tools.has(name) && !this.isFetched) await this.fetch(call);
    if (!this.tools.has(name)) this.note(name, UNLISTED);
    const tool = this.tools.get(name) ?? UNLISTED;
    await this.report();
    return tool;
  }

  schemaOf(name: string): unknown {
    return this.tools.get(name)?.inputSchema;
  }

  /** Where it fails, the digests are kept for the next try, and no call is judged until one succeeds. */
  async report(): Promise<void> {
    const seen = this.unreported;
    if (seen.length === 0) return;
    await this.onSeen([...seen]);
    this.unreported = this.unreported.filter((entry) => !seen.includes(entry));
  }

  private note(name: string, tool: ListedTool): void {
    if (this.tools.get(name)?.digest !== tool.digest) this.unreported = [...this.unreported, [name, tool.digest]];
    this.tools.set(name, tool);
  }

  private async fetch(call: Request): Promise<void> {
    const { changes } = this;
    const entries: unknown[] = [];
    let cursor: unknown;
    for (let pages = 0; pages === 0 || (typeof cursor === "string" && pages < MAX_PAGES); pages++) {
      const page = await this.link.query("tools/list", { ...envelopeOf(call), cursor }, PAGE_TIMEOUT_MS);
      entries.push(...entriesOf(page));
      cursor = page?.nextCursor;
    }
    this.observe({ tools: entries });
    this.isFetched = changes === this.changes;
  }
}
