// File names that are not UTF-8.
import { execFileSync } from "node:child_process";
import { describe, expect, test } from "vitest";
import { BIN, CANARY } from "../../support/scratch.js";
import { node, PATIENT, USERS, unseen, workplace } from "./harness.js";

/** Runs a script of the user's in the project, with `$e` for a Latin-1 é. */
const outside = ({ project, env }, script) =>
  execFileSync("bash", ["-ec", `e=$'\\xe9'; ${script}`], { cwd: project, env, encoding: "latin1" });

function withOldNames(user) {
  const place = workplace(user);
  place.policy({ rules: { deny: ["read_file(**/*.private)"] } });
  outside(
    place,
    `mkdir -p old/caf$e; echo plain > old/caf$e/menu; echo OWNER=${CANARY} > old/caf$e/.env
    echo ${CANARY} | tee old/cl$e.key old/caf$e/$e.private`,
  );
  return place;
}

describe.each(USERS)("as $name", (user) => {
  test("secrets and denied files are hidden from code and from a search, and the rest is not", async () => {
    const place = withOldNames(user);
    const code = await place.run(unseen("cat old/*.key old/*/*.private old/*/.env old/*/menu"));
    expect(code.stdout).toMatch(/^OWNER=.+\nplain\n$/);
    const rule = "use_file(old/cl\\xe9.key)";
    expect(code.stderr).toContain(rule);
    const search = await place.run("grep -rh '' old");
    expect(search.stdout).toBe("plain\n");
    expect(code.all + search.all).not.toContain(CANARY);
    expect((await place.approve(unseen("cat old/*.key"), { with: [rule] })).stdout).toContain(CANARY);
    expect((await place.sallyport(["log", "verify"])).status).toBe(0);
  });

  test("many are hidden, beside a running job, which cannot read one that is saved later", async () => {
    const place = withOldNames(user);
    outside(place, `for n in $(seq 50); do echo ${CANARY} > old/caf$e/$n$e.key; done`);
    const job = place.start(unseen("echo up; until [ -e go ]; do sleep 0.1; done; cat old/*/*.key old/*/menu"));
    await expect.poll(() => job.seen.stdout, PATIENT).toBe("up\n");
    expect((await place.run(unseen("cat old/*/*.key old/*/menu"))).stdout).toBe("plain\n");
    outside(place, `echo ${CANARY} > draft; mv draft old/caf$e/1$e.key; sleep 1; touch go`);
    expect((await job.done).stdout).toBe("up\nplain\n");
  });

  test("a protected file that is planted below one is set aside", async () => {
    const place = withOldNames(user);
    const { stderr } = await place.run(unseen("d=$'new\\xe9'; mkdir $d; echo {} > $d/.mcp.json"));
    expect(stderr).toContain("--with 'write_file(new\\xe9/.mcp.json)'");
    expect(outside(place, `ls -A new$e; cat ${place.stateDir}/set-aside/*$PWD/new$e/.mcp.json`)).toBe("{}\n");
  });
});

test("what is planted is set aside on another disk too", async () => {
  const place = workplace();
  const plant = unseen("d=$'new\\xe9'/.claude/hooks; mkdir -p $d; echo x > $d/$'\\xe9'; ln -s $'\\xe9' $d/link");
  const kept = `${place.stateDir}/set-aside`;
  const script = `mkdir -p ${kept}; mount -t tmpfs none ${kept}; node ${BIN} run -- "$0"; find new* -type f; cat ${kept}/*$PWD/new*/.claude/hooks/link`;
  expect((await place.launch(["unshare", "-rm", "sh", "-ec", script, plant]).done).stdout).toBe("x\n");
});

test("git in the sandbox passes over such secrets, and keeps such a branch", async () => {
  const place = withOldNames();
  outside(place, "git add old/cl$e.key; git commit -qm Key; git branch b$e");
  const { stdout } = await place.run(unseen("git add old && git status -s old"));
  expect(stdout).toBe('A  "old/caf\\351/menu"\n');
  await place.approve(unseen("git branch -m b$'\\xe9' c$'\\xe9'"), { with: ["write_file(.git/HEAD)"] });
  expect(outside(place, "git branch")).toBe("  c\xe9\n* main\n");
});

test("a workspace with such a name, reached through a link, is contained and can be undone", async () => {
  const place = workplace();
  outside(place, "cp -a . ../projet$e; ln -s projet$e ../linked");
  const cwd = `${place.home}/linked`;
  const code = node('console.log(fs.readFileSync(".env", "utf8")); fs.rmSync("notes/draft.md")');
  const { status, all } = await place.run(code, { flags: ["--cwd", cwd] });
  expect({ status, all }).toEqual({ status: 0, all: expect.stringContaining("OWNER=") });
  expect(all).not.toContain(CANARY);
  expect((await place.sallyport(["undo", "--yes", "--cwd", cwd])).stderr).toBe("");
  expect(place.read(`${cwd}/notes/draft.md`)).toBe("unsaved work\n");
});
