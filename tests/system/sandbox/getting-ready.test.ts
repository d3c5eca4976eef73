// A session's start has the helper read the workspace ahead of the first command.
import { existsSync, readdirSync, rmSync } from "node:fs";
import { expect, test } from "vitest";
import { CANARY } from "../../support/scratch.js";
import { hooked, PATIENT, unseen } from "../hooked.js";

const startSession = ({ sallyport, project }) =>
  sallyport(["hook", "claude-code"], {
    input: JSON.stringify({ hook_event_name: "SessionStart", session_id: "session-1", cwd: project }),
  });

test("the first command hides and saves what is there when it starts, not what was there earlier", async () => {
  const place = await hooked();
  expect((await startSession(place)).stdout).toContain("additionalContext");
  // The last step.
  await expect.poll(() => existsSync(`${place.stateDir}/sandbox/trust`), PATIENT).toBe(true);
  const [store] = readdirSync(`${place.stateDir}/undo`).filter((name) => name.endsWith(".2"));
  expect(readdirSync(`${place.stateDir}/undo/${store}/latest`)).toHaveLength(1);
  expect(readdirSync(`${place.stateDir}/undo/${store}/points`)).toEqual([]);

  place.write({ "notes/draft.md": "later work\n", "src/server.key": CANARY });
  const { all } = await place.bash(unseen("cat src/server.key; rm notes/draft.md; echo ran"));
  expect(all).toContain("ran");
  expect(all).not.toContain(CANARY);
  expect(existsSync(`${place.project}/notes/draft.md`)).toBe(false);
  await place.sallyport(["undo", "--yes"]);
  expect(place.read("notes/draft.md")).toBe("later work\n");
});

test("outside a checkout nothing is read ahead", async () => {
  const place = await hooked();
  rmSync(`${place.project}/.git`, { recursive: true });
  expect((await startSession(place)).stdout).toContain("additionalContext");
  expect(existsSync(`${place.stateDir}/sandbox/helpers`)).toBe(false);
});
