import { resolve } from "node:path";
import { isFileUrl, pathOfFileUrl } from "../analysis/mcp-paths.js";
import { asObject } from "../model/json.js";
import { isDirectory } from "../platform/files.js";
import { expandHome } from "../platform/paths.js";

/** The folders at which a server may start a relative path: those among its arguments, and the client's roots. */
export class Directories {
  private readonly found = new Set<string>();

  constructor(
    private readonly cwd: string,
    private readonly home: string,
    args: readonly string[],
  ) {
    for (const arg of args) this.add(arg.replace(/^--?[\w-]+=/, ""));
  }

  /** A root that was withdrawn is kept, since there is no telling when the server lets go of it. */
  observe(result: unknown): void {
    const { roots } = asObject(result);
    for (const { uri } of Array.isArray(roots) ? roots.map(asObject) : []) {
      if (typeof uri === "string") this.add(isFileUrl(uri) ? (pathOfFileUrl(uri) ?? "") : uri);
    }
  }

  get all(): string[] {
    return [...this.found];
  }

  private add(text: string): void {
    const path = resolve(this.cwd, expandHome(text, this.home));
    if (isDirectory(path)) this.found.add(path);
  }
}
