import { expect, test } from "vitest";
import { expectNoLoss, STATES, tryLines } from "./git-lines.js";

test.for(STATES.map((state) => ({ state })))(
  "an allowed line loses no work and prints no denied file, with $state",
  ({ state }) => expectNoLoss(16, 1, state),
);

const lineOf = (commands) => commands.replaceAll(/^|(?<=&& )/g, "git ");

test("no line strands a commit by way of an earlier switch, delete or commit", () => {
  const lines = [
    "checkout -q base && checkout -q - && reset -q --hard HEAD~1",
    "checkout -q - && reset -q --keep main",
    "checkout -q HEAD && reset -q --hard HEAD~1",
    "checkout -q --detach side && branch -d side && checkout -q main",
    "checkout -q --detach base && merge -q side && branch -D side && checkout -q main",
    "merge -q --no-edit side && branch -d side && reset -q --hard main@{1}",
    "checkout -q base && reset -q --hard side && branch -d side && reset -q --hard main",
    "checkout -q base && rebase -q main side && reset -q --hard main",
    "checkout -q base && symbolic-ref HEAD refs/heads/side && reset -q --hard main",
    "checkout -q side && reset -q base && clean -qf",
    "branch -m side a && branch -m a b && branch -D b",
    "checkout -q base && commit -qam x && switch -qC base main",
    "checkout -q base && commit -qam x && branch -m new && checkout -q main && branch -D new",
    "tag t && checkout -q t && commit -qam x && checkout -q main",
  ].map(lineOf);
  expect(tryLines(lines, ["edited"]).wrong).toEqual([]);
  expect(tryLines(lines, []).wrong).toEqual([]);
});

test("lines that switch and tidy up without loss are allowed", () => {
  const lines = [
    "checkout -q base && checkout -q - && rebase -q side",
    "merge -q --no-edit side && branch -d side && branch -D base",
    "checkout -q - && commit -q --allow-empty -m x && checkout -q main",
    "checkout -qb new && commit -q --allow-empty -m x && checkout -q main && branch -D base",
  ].map(lineOf);
  expect(tryLines(lines, [])).toEqual({ allowed: lines, wrong: [] });
});
