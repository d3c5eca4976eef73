import { join } from "node:path";
import { afterAll, describe, expect, test } from "vitest";
import { locateSite } from "../../src/analysis/site.js";
import { diffOf } from "../../src/daemon/diffs/call.js";
import { storable } from "../../src/gate/asking.js";
import { makeScratch, writeFiles } from "../support/scratch.js";

const scratch = makeScratch();
const site = locateSite(scratch.project, scratch.env, scratch.stateDir);
afterAll(scratch.remove);

const MARKS = { added: "+", removed: "-", same: " ", note: "# " };
const [ONE, TWO] = ["a", "b"].map((letter) => `ghp_${`${letter}1B2c3D4e`.repeat(4)}`);

/** The card's lines for a call on a file that holds `before`, by way of the request as it is stored. */
function shown(before, tool, input, name = "settings.conf") {
  if (before !== undefined) writeFiles(scratch.project, { [name]: before });
  const effects = [{ kind: "write", path: join(scratch.project, name) }];
  const stored = JSON.stringify(storable({ call: { tool, input }, effects, fingerprint: "f" }));
  const lines = diffOf(site, JSON.parse(stored)).map(({ kind, line = "", text }) => `${line}${MARKS[kind]}${text}`);
  expect(stored + lines.join()).not.toMatch(/ghp_|hunter/);
  return lines;
}

describe("a write", () => {
  test("shows a switch whose name sounds secret", () => {
    expect(shown("export REQUIRE_AUTH=true\n", "Write", { content: "export REQUIRE_AUTH=false\n" })).toEqual([
      "1-export REQUIRE_AUTH=true",
      "1+export REQUIRE_AUTH=false",
    ]);
  });

  test.each([
    ["PASSWORD=hunter2x", "PASSWORD=hunter3x", "PASSWORD="],
    [`TOKEN="${ONE}"`, `TOKEN="${TWO}"`, "TOKEN="],
    [`use ${ONE}`, `use ${TWO}`, "use "],
  ])("shows a hidden value as changed only where it changes: %s", (one, two, label) => {
    expect(shown(`${one}\n`, "Write", { content: `${two}\n` })).toEqual([
      `1-${label}[redacted]`,
      `1+${label}[redacted: a new value]`,
    ]);
    expect(shown(`${one}\na\n`, "Write", { content: `${one}\nb\n` })).toEqual([`1 ${label}[redacted]`, "2-a", "2+b"]);
    expect(shown(one, "Write", { content: one })).toEqual(["# The file holds this already."]);
  });

  test.each([
    ["a\r\nb\r\n", "a\nb\n", ["# Only line ends change: from CRLF to LF."]],
    ["a\n", "a", ["# Only line ends change: the last line loses its own."]],
    ["a\n", "b\r\n", ["# Line ends change: from LF to CRLF.", "1-a", "1+b"]],
    [Buffer.from([0xff, 10]), "a", ["# Replaces the whole file, which is not shown.", "1+a"]],
  ])("says what shows in no line: %j to %j", (before, content, lines) => {
    expect(shown(before, "Write", { content })).toEqual(lines);
  });

  test("of nothing to a new file is a change", () => {
    expect(shown(undefined, "Write", { content: "" }, "new")).toEqual(["# Creates an empty file."]);
  });
});

describe("an edit", () => {
  const edit = { old_string: "true }", new_string: "false }" };

  test.each(["\n", "\r\n"])("is shown in its file, with line numbers (%j)", (end) => {
    const before = ["1", "2", "3", "4", "5", "auth: { on: true }", "7", ""].join(end);
    const lines = ["3 3", "4 4", "5 5", "6-auth: { on: true }", "6+auth: { on: false }", "7 7"];
    expect(shown(before, "Edit", edit)).toEqual(lines);
    expect(shown(before, "MultiEdit", { edits: [{ old_string: "true }\n7", new_string: "false }\n7" }] })).toEqual(
      lines,
    );
  });

  test("counts its places, and says where it would not apply", () => {
    const twice = "{ true }\n{ true }\n";
    expect(shown(twice, "Edit", { ...edit, replace_all: true })[0]).toBe("# Replaces the text in 2 places.");
    expect(shown(twice, "Edit", edit)).toEqual([expect.stringContaining("is in 2 places"), "-true }", "+false }"]);
    expect(shown("other", "Edit", edit)[0]).toContain("not found");
  });

  test("finds text that holds a secret, and shows nothing more of a secret file", () => {
    expect(shown(`a\nTOKEN="${ONE}"\n`, "Edit", { old_string: ONE, new_string: TWO })).toEqual([
      "1 a",
      "2-TOKEN=[redacted]",
      "2+TOKEN=[redacted: a new value]",
    ]);
    expect(shown("X=private\n{ true }\n", "Edit", edit, ".env").join()).not.toContain("private");
  });

  test("of a notebook says what becomes of the cell", () => {
    const notebook = JSON.stringify({ cells: [{ id: "c1", source: ["x = 1\n", "y = 2"] }] });
    const cell = (more) => shown(notebook, "NotebookEdit", { cell_id: "c1", new_source: "x = 1\ny = 3", ...more });
    expect(cell({ edit_mode: "delete" })).toEqual(["# Deletes the cell c1.", "1-x = 1", "2-y = 2"]);
    expect(cell({})).toEqual(["# Replaces the cell c1.", "1 x = 1", "2-y = 2", "2+y = 3"]);
    expect(cell({ edit_mode: "insert" })[0]).toBe("# Adds a code cell after the cell c1.");
  });

  test("as a patch is shown as it is", () => {
    expect(shown("", "apply_patch", { command: "*** Update File: x\n-a\n+b\n" })).toEqual([
      "# *** Update File: x",
      "-a",
      "+b",
    ]);
  });
});
