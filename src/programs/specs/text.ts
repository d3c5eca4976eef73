import type { ProgramSpec } from "../spec.js";

export const text: readonly ProgramSpec[] = [
  { program: "cat", summary: "print files", open: true, operands: "read" },
  { program: "head, tail", open: true, values: "-n --lines, -c --bytes", operands: "read" },
  { program: "ls", open: true, operands: { each: "list", default: "." } },
  {
    program: "rm",
    flags: "-f --force, -r -R --recursive",
    operands: "delete",
    when: { "-r": { operands: "delete-tree" } },
  },
  { program: "timeout", operands: { first: ["text"], each: "command" } },
];
