// Narrows a long list of deny or ask rules to those that an effect could meet, in their order.
import type { Command, Effect } from "../model/effect.js";
import { perObject, remembered } from "../model/memory.js";
import type { Action, Rule } from "../model/policy.js";
import { mayMeetProgram } from "./match-command.js";

/** Up to this many, trying them all is the quicker. */
const FEW = 8;

/** The rules that each kind of effect can meet. `command` rules are narrowed further, by program. */
const ACTIONS_OF: Readonly<Record<Effect["kind"], readonly Action[] | "command">> = {
  read: ["read_file"],
  write: ["write_file"],
  use: ["use_file", "read_file"],
  "send-secret": ["send_secret", "read_url", "write_url"],
  fetch: ["read_url"],
  send: ["read_url", "write_url"],
  tool: ["tool", "mcp"],
  unconfined: ["unconfined"],
  invoke: "command",
  run: "command",
  "service-read": "command",
  "service-change": "command",
  list: [],
  discard: [],
  secret: [],
  unknown: [],
  forbidden: [],
  none: [],
};

const indexOf = perObject((rules: readonly Rule[]) => {
  const commands = rules.filter(({ action }) => action === "command" || action === "change");
  return {
    byKind: new Map<Effect["kind"], readonly Rule[]>(),
    byCommand: perObject((command: Command) => {
      const mayMeet = mayMeetProgram(command);
      return commands.filter(
        ({ action, pattern, synonym }) =>
          action === "change" || mayMeet(pattern) || (synonym !== undefined && mayMeet(synonym)),
      );
    }),
  };
});

export function relevantRules(rules: readonly Rule[], { kind, command }: Effect): readonly Rule[] {
  if (rules.length <= FEW) return rules;
  const { byKind, byCommand } = indexOf(rules);
  const actions = ACTIONS_OF[kind];
  if (actions === "command") return command ? byCommand(command) : rules;
  return remembered(byKind, kind, () => rules.filter(({ action }) => actions.includes(action)));
}
