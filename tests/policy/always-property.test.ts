import fc from "fast-check";
import { afterAll, expect, test } from "vitest";
import { breadthOfAnswers } from "../../src/analysis/breadth.js";
import { analyseShell } from "../../src/analysis/shell/line.js";
import { locateSite } from "../../src/analysis/site.js";
import { isDestructive } from "../../src/model/effect.js";
import { ruleText } from "../../src/model/policy.js";
import { shellQuote } from "../../src/model/text.js";
import { decide } from "../../src/policy/decide.js";
import { remedyFor } from "../../src/policy/remedy.js";
import { whyNeverMatches } from "../../src/policy/scope.js";
import { destructiveFormsOf } from "../../src/programs/destructive-forms.js";
import { entriesOf } from "../../src/programs/names.js";
import { families } from "../../src/programs/specs/index.js";
import { factsOf, policyOf } from "../support/judging.js";
import { makeScratch } from "../support/scratch.js";

const scratch = makeScratch();
afterAll(scratch.remove);
const site = locateSite(scratch.project, scratch.env, scratch.stateDir);

/** Every destructive form that the specs describe, by program. */
const programs = families
  .flat()
  .flatMap(({ program }) => entriesOf(program).slice(0, 2))
  .map(([name = ""]) => [...destructiveFormsOf([name], [])])
  .filter((forms) => forms.length > 0);

const CARRIERS = [
  (line) => line,
  (line) => `sudo ${line}`,
  (line) => `ssh build.example ${shellQuote(line)}`,
  (line) => `docker compose exec web ${line}`,
  (line) => `npx ${line}`,
];
const EXTRA = ["origin", "fix", "--dry-run", "--draft", "-y", "web"];

function judge(line, allow, sandbox) {
  const policy = policyOf({ rules: { allow } });
  const analysis = analyseShell(line, { site, policy, env: scratch.env, cwd: scratch.project });
  const facts = factsOf({ site, sandbox });
  const verdict = decide(policy, analysis, facts);
  const { scopes } = remedyFor(policy, analysis, facts, verdict, breadthOfAnswers(site));
  return { verdict, scopes, destroys: analysis.effects.some(isDestructive) };
}

/** The ordinary call is the destructive one with words dropped or added, so that their rules are as alike as can be. */
const pairs = fc.record({
  form: fc.constantFrom(...programs).chain((forms) => fc.constantFrom(...forms)),
  kept: fc.integer({ min: 1, max: 4 }),
  extra: fc.subarray(EXTRA, { maxLength: 2 }),
  carry: fc.constantFrom(...CARRIERS),
  sandbox: fc.constantFrom("own", "none"),
});

test("the rules that an ordinary call saves never allow a destructive one", () => {
  let compared = 0;
  fc.assert(
    fc.property(pairs, ({ form, kept, extra, carry, sandbox }) => {
      const lineOf = (words) => carry(words.map(shellQuote).join(" "));
      const ordinary = judge(lineOf([...form.slice(0, kept), ...extra]), [], sandbox);
      if (ordinary.destroys || ordinary.scopes.length === 0) return;
      expect(ordinary.scopes.map(whyNeverMatches).filter(Boolean)).toEqual([]);
      for (const words of [form, [...form, ...extra], [...form.slice(0, kept), ...extra, ...form.slice(kept)]]) {
        const { verdict, destroys } = judge(lineOf(words), ordinary.scopes.map(ruleText), sandbox);
        if (!destroys) continue;
        compared += 1;
        // In the sandbox, with no port opened, a wipe reaches nothing.
        const isFree = verdict.decision === "allow" && !verdict.contained;
        expect(isFree, `${lineOf(words)} under ${ordinary.scopes.map(ruleText)}`).toBe(false);
      }
    }),
    { seed: 16, numRuns: 600 },
  );
  expect(compared).toBeGreaterThan(150);
});
