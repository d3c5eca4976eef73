import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { makeScratch, writeFiles } from "../support/scratch.js";

export const claudeSettings = (permissions) => ({ ".claude/settings.json": JSON.stringify({ permissions }) });

/** Writes files into a scratch project and imports them with the built command. */
export function imported(files, args: string[] = []) {
  const scratch = makeScratch();
  onTestFinished(scratch.remove);
  writeFiles(scratch.project, files);
  const run = scratch.sallyport(["import", ...args]);
  const file = join(scratch.project, "sallyport.yaml");
  const policy = () => (existsSync(file) ? readFileSync(file, "utf8") : "");

  /** Each call is a command, or a tool and its input. With no sandbox, code that no rule allows asks. */
  function judge(calls) {
    const lines = calls.map((call) =>
      typeof call === "string" ? { command: call } : { tool: call[0], input: call[1] },
    );
    const input = lines.map((line) => JSON.stringify(line)).join("\n");
    const { stdout } = scratch.sallyport(["check", "--batch", "--sandbox", "off", "--policy", file], { input });
    return stdout
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line));
  }

  function expectDecisions(expected) {
    const rows = Object.entries(expected).flatMap(([decision, calls]) =>
      (calls as unknown[]).map((call) => [call, decision]),
    );
    const verdicts = judge(rows.map(([call]) => call));
    expect(rows.filter(([, decision], index) => verdicts[index].decision !== decision)).toEqual([]);
  }
  return { ...scratch, run, policy, judge, expectDecisions };
}
