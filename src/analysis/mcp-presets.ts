import type { ArgumentUse } from "../model/policy.js";

/** Beyond what a policy can say: `edit` reads and writes, `create` keeps what is there, `move` goes to `destination`. */
export type PresetUse = ArgumentUse | "edit" | "create" | "move";
export type Mapping = Readonly<Record<string, PresetUse>>;

/** The reference server, @modelcontextprotocol/server-filesystem. Its search matches names and opens no file. */
const FILESYSTEM: Readonly<Record<string, Mapping>> = {
  read_file: { path: "read" },
  read_text_file: { path: "read" },
  read_media_file: { path: "read" },
  read_multiple_files: { paths: "read" },
  write_file: { path: "write" },
  edit_file: { path: "edit" },
  create_directory: { path: "create" },
  move_file: { source: "move" },
  list_directory: { path: "list" },
  list_directory_with_sizes: { path: "list" },
  directory_tree: { path: "list" },
  search_files: { path: "list" },
  get_file_info: { path: "list" },
  list_allowed_directories: {},
};

export const FILESYSTEM_TOOLS: readonly string[] = Object.keys(FILESYSTEM);

export const filesystemMapping = (tool: string): Mapping | undefined =>
  Object.hasOwn(FILESYSTEM, tool) ? FILESYSTEM[tool] : undefined;
