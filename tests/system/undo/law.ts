// Law 6 as a property: a generated call either asks, or is undone to the byte.
import { execFileSync } from "node:child_process";
import { chmodSync, existsSync, linkSync, mkdirSync, readdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import fc from "fast-check";
import { expect } from "vitest";
import { locateSite } from "../../../src/analysis/site.js";
import { shellQuote } from "../../../src/model/text.js";
import { History } from "../../../src/undo/history.js";
import { workplace } from "../sandbox/harness.js";
import { filesIn, gitStateOf } from "./state.js";

const TRACKED = ["README.md", "src/app.ts", "src/lib/util.ts", "docs/a b.md", "run.sh", "dist/kept.js"];
const OTHERS = [
  "notes/draft.md",
  "notes/ü.txt",
  "todo",
  "src/new.ts",
  "dev.sqlite3",
  "uploads/photo.png",
  "clips/a.mov",
  "clips/b.mov",
];
const LINKS = ["latest", "notes/link"];
const DIRECTORIES = ["src", "src/lib", "docs", "notes", "uploads", "clips", "empty"];
const REBUILT = /^(?:node_modules|dist\/(?!kept\.js))/;

const some = (...choices) => fc.constantFrom(...choices);
const file = some(...TRACKED, ...OTHERS, ...LINKS, "fresh").map(shellQuote);
const directory = some(...DIRECTORIES);
const path = fc.oneof(file, directory);
const text = (strings, ...parts) => fc.tuple(...parts).map((words) => String.raw(strings, ...words));

// Every path is relative and none leads upwards, so a line stays in the scratch project with no gate and no sandbox.
const fileCommand = fc.oneof(
  text`rm -f ${file} ${file}`,
  text`rm -rf ${path}`,
  text`rm -f ${directory}/*`,
  text`: > ${file}`,
  text`echo changed > ${file}`,
  text`echo more >> ${file}`,
  text`mv ${path} ${path}`,
  text`cp ${file} ${file}`,
  text`cp -r ${directory} ${directory}`,
  text`sed -i s/e/X/ ${file}`,
  text`truncate -s ${some("0", "3", "300000")} ${file}`,
  text`echo patch | dd of=${file} bs=1 seek=${some("0", "270000")} conv=notrunc`,
  text`chmod ${some("600", "755", "444", "-R go-rwx", "-R a+rX")} ${path}`,
  text`ln -sfn todo ${path}`,
  text`ln -f ${file} ${file}`,
  text`mkdir -p ${file}/deep`,
  text`find ${directory} -type f -delete`,
  text`find . -name '*.${some("md", "ts", "mov")}' -exec rm {} +`,
  text`for f in clips/*.mov; do mv "$f" ${path}; done`,
  text`echo ${some("src", "notes", "todo")} >> .gitignore`,
  some("rm -f .gitignore", "rm -rf .git", "rm -rf .git/logs", "rm -f .git/index", "rm -rf ./*"),
);

const gitCommand = fc.oneof(
  some(
    ...[
      "add -A",
      "commit -qm work",
      "commit -qam work",
      "commit -q --amend -m again",
      "stash -q",
      "stash -qu",
      "stash pop -q",
    ],
    ...[
      "stash drop -q",
      "stash clear",
      "reset -q",
      "reset -q --hard",
      "reset -q --soft HEAD~",
      "reset -q --hard HEAD~",
    ],
    ...["clean -qfd", "clean -qfdx", "checkout -q .", "checkout -qb topic", "checkout -q side", "checkout -q --detach"],
    ...[
      "branch -D side",
      "branch -m renamed",
      "branch -f side",
      "tag -d v1",
      "tag v2",
      "merge -q --no-edit side",
      "gc -q",
    ],
    ...["cherry-pick side", "rebase -q side", "revert --no-edit HEAD", "restore --staged .", "rm -rq --cached src"],
  ).map((words) => `git ${words}`),
  text`git ${some("add -f", "rm -qf", "checkout --", "restore --source=HEAD~")} ${file}`,
  text`git mv ${file} ${file}`,
);

const command = fc.oneof({ arbitrary: fileCommand, weight: 2 }, { arbitrary: gitCommand, weight: 1 });
const script = fc.array(command, { minLength: 1, maxLength: 4 }).map((commands) => commands.join("; "));
/** Code that the gate cannot see into. */
const unseen = script.map((lines) => `perl -e 'exec @ARGV' bash -c ${shellQuote(lines)}`);
const line = fc
  .tuple(fc.array(fc.oneof(command, unseen), { minLength: 1, maxLength: 3 }), some(" && ", "; "))
  .map(([parts, joint]) => parts.join(joint));

const workspace = fc.record({
  others: fc.subarray(OTHERS, { minLength: 4 }),
  edited: fc.subarray(TRACKED),
  staged: fc.subarray([...TRACKED.slice(0, 3), "src/new.ts"]),
  stashes: fc.nat(2),
  hasHardLink: fc.boolean(),
  isPacked: fc.boolean(),
  salt: fc.nat(),
});

/** In the same directory each time, so that the helper's knowledge of it is put to the test too. */
function build({ project, env }, { others, edited, staged, stashes, hasHardLink, isPacked, salt }) {
  const sh = (commands) => execFileSync("sh", ["-ec", commands], { cwd: project, env, stdio: "pipe" });
  const write = (name, content) => {
    mkdirSync(dirname(join(project, name)), { recursive: true });
    writeFileSync(join(project, name), content);
  };
  for (const name of readdirSync(project)) rmSync(join(project, name), { recursive: true, force: true });
  for (const name of TRACKED) write(name, `committed ${name}\n`);
  write(".gitignore", "*.sqlite3\nuploads/\ndist/\nnode_modules/\n");
  chmodSync(join(project, "run.sh"), 0o755);
  sh(`git init -qb main; git add -A; git add -f dist; git commit -qm first; git tag v1
    git checkout -qb side; echo side > side.txt; git add -A; git commit -qm side; git checkout -q main
    echo second >> README.md; git commit -qam second
    for n in $(seq ${stashes}); do echo stash $n >> run.sh; git stash -q; done
    ${isPacked ? "git gc -q" : ""}
    ${staged.map((name) => `echo only staged ${salt} > ${name}; git add ${name}`).join("\n")}`);
  for (const name of edited) write(name, `edited ${salt} ${name}\r\n`);
  for (const name of others)
    write(name, name.endsWith(".mov") ? Buffer.alloc(600_000, `${salt}${name}`) : `mine ${salt} ${name}`);
  for (const name of ["node_modules/x/index.js", "dist/bundle.js", "notes/old.md"]) write(name, name);
  chmodSync(join(project, others[0]), 0o600);
  mkdirSync(join(project, "empty"));
  symlinkSync(others[1], join(project, "latest"));
  symlinkSync("../src", join(project, "notes/link"));
  if (hasHardLink) linkSync(join(project, others[2]), join(project, "docs/twin"));
}

/** Returns how many calls asked, changed nothing, and were undone. */
export async function checkLaw(seeds) {
  const place = workplace();
  const { project, env, stateDir } = place;
  const { createGate } = await import("../../../dist/index.js");
  const gate = await createGate({ cwd: project, home: stateDir, env, approver: "queue" });
  const stateNow = () => ({
    files: filesIn(project, (name) => REBUILT.test(name)),
    git: existsSync(join(project, ".git")) && gitStateOf(project, env),
  });
  const counts = { asked: 0, idle: 0, undone: 0 };
  for (const seed of seeds) {
    const [[shape, command]] = fc.sample(fc.tuple(workspace, line), { seed, numRuns: 1, unbiased: true });
    build(place, shape);
    const before = stateNow();
    const call = { tool: "Bash", input: { command } };
    const { decision } = await gate.evaluate(call);
    const seen = new History(locateSite(project, env, stateDir), env).commands()[0]?.id;
    const result = decision === "allow" ? await gate.execute(call) : undefined;
    const label = `seed ${seed}: ${command}\n${JSON.stringify(result)}`;
    if (result && !result.output) throw new Error(label);
    const isChanged = result !== undefined && JSON.stringify(stateNow()) !== JSON.stringify(before);
    counts[result ? (isChanged ? "undone" : "idle") : "asked"] += 1;
    if (!isChanged) continue;

    const history = new History(locateSite(project, env, stateDir), env);
    const commands = history.commands().slice(0, 1);
    expect(commands[0]?.id, label).not.toBe(seen);
    const kept = await history.undo(commands, {}, await history.plan(commands));
    history.close();
    expect
      .soft({ kept: kept.map(({ path, why }) => `${path}: ${why}`), ...stateNow() }, label)
      .toEqual({ kept: [], ...before });
  }
  await gate.close();
  return counts;
}
