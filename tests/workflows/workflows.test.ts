// Ordinary work through the installed hook, each step beside a control that has no Sallyport. See play.ts for the
// shape of a project. One project alone: `npm run test:workflows -- -t vite`.
import { readdirSync } from "node:fs";
import { afterAll, expect, test } from "vitest";
import { play } from "./play.js";

if (!process.env.WORKFLOWS_ISOLATED) throw new Error("Start these with `npm run test:workflows`.");

const played = [];

for (const file of readdirSync(`${import.meta.dirname}/projects`)) {
  test(file.replace(/\.ts$/, ""), async () => {
    const steps = await play((await import(`${import.meta.dirname}/projects/${file}`)).default);
    played.push(...steps);
    for (const { result, label, detail } of steps.filter(({ result }) => result !== "worked"))
      process.stdout.write(`${file} [${result}] ${label}\n${detail.replace(/^/gm, "    ")}\n`);
    const unexplained = steps.filter(({ result }) => result === "silent" || result === "misadvised");
    expect(unexplained.map(({ result, label }) => `${result}: ${label}`)).toEqual([]);
  });
}

afterAll(() => {
  const count = (wanted) => played.filter(({ result }) => result === wanted).length;
  const share = ((100 * count("worked")) / played.length).toFixed(1);
  process.stdout.write(
    `\n${count("worked")} of ${played.length} steps (${share}%) worked first time with no question.\n` +
      `${count("asked")} asked, ${count("denied")} were denied, ${count("told")} failed with a note, ` +
      `${count("misadvised")} failed with advice that did not work, and ${count("silent")} failed in silence.\n`,
  );
});
