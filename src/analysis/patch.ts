import { known } from "../model/word.js";
import type { Intent } from "../programs/intent.js";

const HEADER = /^\s*\*\*\* (Add File|Update File|Delete File|Move to):(.*)$/is;

/** What an `apply_patch` text does to files. A patch that names none is not understood. */
export function patchIntents(text: string): Intent[] {
  const intents: Intent[] = [];
  let updated: string | undefined;
  for (const line of text.split("\n")) {
    const [, header, rest] = HEADER.exec(line) ?? [];
    if (header === undefined || rest === undefined) continue;
    const verb = header.toLowerCase();
    const path = known(rest.trim());
    if (verb === "move to" && updated !== undefined) {
      intents.push({ kind: "transfer", how: "move", sources: [known(updated)], target: path, placement: "onto" });
    } else if (verb === "update file") {
      intents.push({ kind: "read", path }, { kind: "write", path, keeps: true });
    } else {
      intents.push({ kind: verb === "delete file" ? "delete" : "write", path });
    }
    updated = verb === "update file" ? path.text : undefined;
  }
  return intents.length > 0 ? intents : [{ kind: "unknown", why: "the patch names no file" }];
}
