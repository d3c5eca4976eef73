import { expect, test } from "vitest";
import { read } from "../programs/support.js";
import { verdictOf } from "../support/judging.js";

const inHouse = {
  program: "tenants",
  does: "service-change",
  flags: "--purge",
  values: "--mode",
  commands: {
    "delete rm": { destroys: "deletes the tenant", commands: { all: {} } },
    sync: { when: { "--purge, --mode=wipe*": { destroys: "deletes what is not here" } } },
  },
};

function decisionOf(rule, line) {
  const { command, intents } = read(line, [inHouse]);
  const effects = intents.filter(({ kind }) => kind === "service-change").map((intent) => ({ ...intent, command }));
  return verdictOf({ rules: { allow: [`command(${rule})`] } }, effects).decision;
}

test.each([
  ["git push *", "git push -u origin feature", "allow"],
  ["git push *", "git push --force origin main", "ask"],
  ["*", "git push origin :release", "ask"],
  ["git push --force *", "git push --force origin main", "allow"],
  ["git push --force *", "git push --force origin :main", "ask"],
  ["git push * --force", "git push origin main --force", "allow"],
  ["git push -* *", "git push -f origin main", "ask"],
  ["git push --force-with-lease* *", "git push --force-with-lease=a:b origin a", "allow"],
  ["git push origin feature-*", "git push origin feature-f", "allow"],
  ["git push origin feature-f *", "git push origin feature-f -f", "ask"],
  ["git push origin :old/*", "git push origin :old/a", "allow"],
  ["git push origin *", "git push origin $BRANCH", "ask"],
  ["tenants *", "tenants sync", "allow"],
  ["tenants *", "tenants rm a", "ask"],
  ["tenants rm *", "tenants rm all", "allow"],
  ["tenants sync *", "tenants sync --mode wipe-all", "ask"],
  ["tenants sync --mode *", "tenants sync --mode wipe", "ask"],
  ["tenants sync --mode wipe*", "tenants sync --mode wipe-all", "allow"],
  ["tenants sync *", "tenants sync $FLAG", "ask"],
])("allow command(%s) against `%s`: %s", (rule, line, decision) => {
  expect(decisionOf(rule, line)).toBe(decision);
});
