import * as v from "valibot";
import { findBuiltIn } from "./catalog.js";
import { spellingsOf } from "./names.js";
import { type CommandSpec, DEEDS, type ProgramSpec, ROLES } from "./spec.js";

const deed = v.picklist(DEEDS.filter((each) => each !== "repository"));
const role = v.picklist(ROLES);
const optionRole = v.picklist(
  ["flag", ...ROLES, ...ROLES.map((each) => `${each}?` as const), ...deed.options],
  (issue) => `${issue.received} is not "flag", a role or a deed. The roles are ${ROLES.join(", ")}.`,
);
const optionNames = v.pipe(
  v.string(),
  v.regex(/^[\s,]*(?:[-+][^\s,=]+(?:[\s,]+|$))*$/, 'Each option must start with a dash, as in "-o --output, -v".'),
);

/** Chosen by the input's type, since a union would report a slip deep inside as a mismatch of the whole. */
const wordOr = <Word extends v.GenericSchema, Other extends v.GenericSchema>(
  word: Word,
  other: Other,
): v.LazySchema<Word | Other> => v.lazy((input) => (typeof input === "string" ? word : other));

const behaviour = {
  does: v.optional(wordOr(deed, v.array(deed))),
  why: v.optional(v.string()),
  destroys: v.optional(v.pipe(v.string(), v.nonEmpty('Say what is lost, as in "deletes the tenant".'))),
  operands: v.optional(
    wordOr(
      role,
      v.strictObject({
        first: v.optional(v.array(role)),
        each: v.optional(role),
        last: v.optional(role),
        default: v.optional(v.string()),
      }),
    ),
  ),
  writes: v.optional(v.string()),
};

const command = {
  ...behaviour,
  flags: v.optional(optionNames),
  values: v.optional(optionNames),
  options: v.optional(v.record(optionNames, wordOr(optionRole, v.array(role)))),
  open: v.optional(v.boolean()),
  when: v.optional(v.record(v.string(), v.strictObject(behaviour))),
  commands: v.optional(
    v.record(
      v.string(),
      wordOr(
        deed,
        v.lazy((): v.GenericSchema<CommandSpec> => commandSchema),
      ),
    ),
  ),
  groups: v.optional(v.string()),
  globalsFirst: v.optional(v.boolean()),
  about: v.optional(optionNames),
};

const commandSchema: v.GenericSchema<CommandSpec> = v.strictObject(command);

/** The spec of an in-house program, as a trusted policy gives it under `programs`. */
export const programSpecSchema: v.GenericSchema<ProgramSpec> = v.strictObject({
  program: v.pipe(
    v.string(),
    v.regex(/^\w[\w.+, -]*$/, "A program is named by its base name, without a directory."),
    v.check(
      (names) => !spellingsOf(names).some((name) => name === "sallyport" || findBuiltIn(name)),
      (issue) => `${issue.received} is built in, and a policy cannot replace its spec. Use rules for it instead.`,
    ),
  ),
  summary: v.optional(v.string()),
  secrets: v.optional(
    v.record(
      v.string(),
      v.pipe(
        v.string(),
        v.regex(
          /^(?:(?:-[\w-]+\??|#[1-9]|last|pairs|stdin)(?:[ ,]+|$))+$/,
          'List options, "#1", "last", "pairs" or "stdin".',
        ),
      ),
    ),
  ),
  ...command,
  helps: v.optional(v.string()),
  abbreviates: v.optional(v.boolean()),
  singleDash: v.optional(v.boolean()),
  examples: v.optional(v.array(v.strictObject({ argv: v.array(v.string()), effects: v.array(v.string()) }))),
});
