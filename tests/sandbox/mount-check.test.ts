import { expect, test } from "vitest";
import { findMisplaced } from "../../src/sandbox/linux/mounts/mount-check.js";

const table = (entries) => new Map(Object.entries(entries).map(([point, [device, root]]) => [point, { device, root }]));

const planned = new Map([
  ["/home/dev/project", { kind: "bind", isWritable: true }],
  ["/home/dev/project/.env", { kind: "blocked" }],
  ["/home/dev/project/a/.envrc", { kind: "bind", isWritable: false }],
]);
const outside = table({ "/": ["8:1", "/"], "/home": ["8:2", "/@home"] });
const asPlanned = {
  "/home/dev/project/.env": ["0:5", "/null"],
  "/home/dev/project/a/.envrc": ["8:2", "/@home/dev/project/a/.envrc"],
};

test.each([
  ["nothing where all is as planned", asPlanned, undefined],
  [
    "a mount of another file",
    { ...asPlanned, "/home/dev/project/a/.envrc": ["8:2", "/@home/dev/.ssh/id_rsa"] },
    "/home/dev/project/a/.envrc",
  ],
  ["a mount that landed elsewhere", { "/home/dev/project/other": ["0:5", "/null"] }, "/home/dev/project/.env"],
])("finds %s", (_name, inside, expected) => {
  expect(findMisplaced(planned, outside, table(inside))).toBe(expected);
});
