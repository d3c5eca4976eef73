import type { CommandSpec, Names } from "../spec.js";

export const GLOBAL = { does: "service-change", why: "changes the programs of the whole machine" } as const;
export const PUBLISHES = { destroys: "publishes or withdraws a package, or changes who may do so" } as const;
export const PUBLISH = { does: "service-change", why: "publishes or changes a package", ...PUBLISHES } as const;
export const DELETES = { destroys: "deletes it for good, with all that it holds" } as const;
/** For a command below a group that the spec does not list. */
export const UNLISTED_DELETE = { delete: DELETES } as const;
export const GRANTS = { destroys: "changes who has access" } as const;
export const SETS_SECRET = { destroys: "replaces or removes a stored secret, whose old value is lost" } as const;
export const OVERWRITES = { destroys: "replaces the present data for good" } as const;
export const STOPS_MACHINE = { destroys: "stops every program on the machine, with its unsaved work" } as const;
export const MIRRORS = { destroys: "deletes the files at the destination that the source lacks" } as const;

/** A service read, none of whose unlisted options does more. */
export const openRead: CommandSpec = { does: "service-read", open: true };
export const openSecret: CommandSpec = { does: "secret", open: true };
/** A subcommand such as `help`, which only prints. */
export const printsText: CommandSpec = { does: "nothing", operands: "text" };
export const runs: CommandSpec = { does: "run", operands: "command" };
export const task: CommandSpec = { does: "run", operands: { first: ["name"] } };

/** A program that only reads when it is given one of `queries`, and no options but those and `others`. */
export const readWith = (queries: Names, others: Names = ""): CommandSpec => ({
  does: "service-change",
  flags: `${queries}, ${others}`,
  when: { [queries.replaceAll(/(?<=[^\s,]) +[^\s,]+/g, "")]: { does: "service-read" } },
});
