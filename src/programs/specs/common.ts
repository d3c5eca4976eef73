import type { CommandSpec } from "../spec.js";

export const GLOBAL = { does: "service-change", why: "changes the programs of the whole machine" } as const;
export const PUBLISH = { does: "service-change", why: "publishes or changes a package" } as const;

/** A service read, none of whose unlisted options does more. */
export const openRead: CommandSpec = { does: "service-read", open: true };
export const runs: CommandSpec = { does: "run", operands: "command" };
export const task: CommandSpec = { does: "run", operands: { first: ["name"] } };
