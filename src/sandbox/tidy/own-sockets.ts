// A socket file that contained code left behind must stay removable, so it is told from those of the user's programs.
import { writeFileSync } from "node:fs";
import type { Site } from "../../model/site.js";
import { identityAt, nameFor, textAt } from "../../platform/files.js";
import type { Landmark } from "../layout/survey.js";

const MAX_REMEMBERED = 200;

const fileOf = ({ stateDir, repository }: Site): string => `${stateDir}/sandbox/sockets-${nameFor(repository)}`;

const remembered = (site: Site): string[] => textAt(fileOf(site))?.split("\n") ?? [];

export const socketsAmong = (landmarks: readonly Landmark[]): string[] =>
  landmarks.filter(({ kind }) => kind === "socket").map(({ path }) => path);

export function withoutOwnSockets(site: Site, paths: readonly string[]): string[] {
  const own = paths.length > 0 ? remembered(site) : [];
  return paths.filter((path) => !own.includes(identityAt(path) ?? path));
}

/** `paths` appeared during a run. One that a program of the user's is listening on is still blocked for that reason. */
export function rememberOwnSockets(site: Site, paths: readonly string[]): void {
  const added = withoutOwnSockets(site, paths).flatMap((path) => identityAt(path) ?? []);
  if (added.length > 0) writeFileSync(fileOf(site), [...remembered(site), ...added].slice(-MAX_REMEMBERED).join("\n"));
}
