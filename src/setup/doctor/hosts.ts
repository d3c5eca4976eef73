import type { Host } from "../../hosts/host.js";
import { inactive, type Place, type PlacedHook, type Problem, warning } from "../../hosts/inspection.js";
import { messageOf } from "../../model/errors.js";
import { readExactly } from "../settings-file.js";
import { skippingSessions } from "./sessions.js";

export interface Examined {
  /** The hooks that stand before a tool call. */
  readonly guards: readonly PlacedHook[];
  readonly problems: readonly Problem[];
}

const seesAll = ({ matcher, definition }: PlacedHook): boolean =>
  ["*", ".*", ""].includes(matcher ?? "") && definition.if === undefined && definition.async !== true;

function coverage(host: Host, hooks: readonly PlacedHook[], file: string): Problem[] {
  const { guards, notices } = host.installer;
  const fix = `Run \`sallyport init ${host.name}\`.`;
  const on = (event: string): PlacedHook[] => hooks.filter((hook) => hook.event === event);
  if (hooks.length === 0) return [inactive(`The hook is missing from ${file}.`, fix)];
  return [
    ...guards.flatMap((event) => {
      if (on(event).length === 0) return [inactive(`The ${event} hook is missing from ${file}.`, fix)];
      if (!on(event).some(seesAll))
        return [inactive(`The ${event} hook has been changed so that it misses calls.`, fix)];
      if (!on(event).every(({ command }) => command.includes("exit 2"))) {
        return [warning(`If the ${event} hook crashed, the call would run.`, fix)];
      }
      const isRepeated = new Set(on(event).map(({ command }) => command)).size > 1;
      return isRepeated
        ? [warning(`There are several ${event} hooks, so each call is judged more than once.`, fix)]
        : [];
    }),
    ...notices.filter((event) => on(event).length === 0).map((event) => warning(`The ${event} hook is missing.`, fix)),
  ];
}

async function examineFiles(host: Host, place: Place): Promise<Examined> {
  const { installer, inspection } = host;
  const file = installer.file(place.env);
  const text = readExactly(file) ?? "";
  const hooks = [
    ...installer.hooksIn(text).map((hook) => ({ ...hook, file })),
    ...(inspection.hooksElsewhere?.(place) ?? []),
  ];
  const objection = installer.objection(text);
  const unloaded = inactive(
    `${host.title} does not load ${file}, hook and all, because of ${objection}.`,
    "Remove that, and any more like it, from the file.",
  );
  const problems = [
    ...(objection === undefined ? [] : [unloaded]),
    ...coverage(host, hooks, file),
    ...((await inspection.obstacles?.(place, hooks)) ?? []),
    ...skippingSessions(host, place),
  ];
  return {
    guards: hooks.filter(({ event }) => installer.guards.includes(event)),
    problems: [...new Map(problems.map((each) => [each.problem, each])).values()],
  };
}

/** What a host's settings say of its hook. Nothing of the host's is run. */
export const examine = (host: Host, place: Place): Promise<Examined> =>
  examineFiles(host, place).catch((error) => {
    const problem = `The settings beside ${host.installer.file(place.env)} cannot be read: ${messageOf(error)}`;
    return { guards: [], problems: [inactive(problem, `Mend the file, then run \`sallyport init ${host.name}\`.`)] };
  });
