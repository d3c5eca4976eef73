// What a sandbox has to say when no command is waiting to hear it, or when it is the person who must hear it.
import { appendFileSync, rmSync } from "node:fs";
import type { Site } from "../model/site.js";
import { visible } from "../model/text.js";
import { nameFor, textAt } from "../platform/files.js";

const notesFile = ({ stateDir, repository }: Site): string => `${stateDir}/sandbox/notes-${nameFor(repository)}`;
const noticesFile = (stateDir: string): string => `${stateDir}/sandbox/notices`;

/** Each line is given out once. */
function take(file: string): string[] {
  const text = textAt(file);
  if (text !== undefined) rmSync(file, { force: true });
  return [...new Set(text?.split("\n").filter(Boolean))];
}

/** For the repository's next contained command to show. */
export function leaveNotes(site: Site, notes: readonly string[]): void {
  for (const note of notes) appendFileSync(notesFile(site), `after an earlier command, ${note}\n`);
}

export const takeNotes = (site: Site): string[] => take(notesFile(site));

/** For a host to show to the person after its next call, if it can. */
export const leaveNotice = ({ stateDir, root }: Site, text: string): void =>
  appendFileSync(noticesFile(stateDir), `Sallyport, in ${visible(root)}: ${text}\n`);

export const takeNotices = (stateDir: string): string[] => take(noticesFile(stateDir));
