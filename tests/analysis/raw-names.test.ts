// File names that are not UTF-8. A Mac's disk takes none.
import { execFileSync } from "node:child_process";
import { describe, expect, onTestFinished, test } from "vitest";
import { makeScratch } from "../support/scratch.js";
import { judged } from "./judging.js";

function prepare({ project, env }) {
  const script = String.raw`
    mkdir -p old/$'caf\xe9' old/$'d\xe9j\xe0' kept/$'pi\xe8ce' mixed
    echo x > old/$'caf\xe9'/.env; echo x > old/$'caf\xe9'/menu; echo x > old/$'d\xe9j\xe0'/plan
    echo x > kept/$'pi\xe8ce'/saved; echo x > kept/$'pi\xe8ce'/edited; echo x > kept/$'pi\xe8ce'/id.key
    git add kept; git commit -qm Keep; echo y | tee kept/*/edited kept/*/id.key
    ln -s ../.env old/$'li\xe9'; ln -s $'li\xe9' old/twice; echo x > é.txt; echo x > mixed/é$'\xe9'.key
    mkdir skip; echo x > skip/$'cl\xe9'.key; echo $'cl\xe9'.key > skip/.gitignore`;
  execFileSync("bash", ["-ec", script], { cwd: project, env });
}

describe.runIf(process.platform === "linux")("names that are not UTF-8", () => {
  judged("are judged as any other", {
    prepare,
    policy: { rules: { deny: ["read_file(old/d\\xe9j\\xe0/**)", "read_file(é.txt)"] } },
    allow: [
      "rg x skip",
      "cat old/caf*/menu",
      "cat old/$'caf\\xe9'/menu",
      "rm kept/*/saved",
      "git diff -- kept/*/edited",
    ],
    contained: ["grep -r x old/caf*"],
    ask: [
      "cp -r old/caf* copy",
      "cat old/caf*/.e*",
      "cat old/li*",
      "cat old/twice",
      "cat old/$'li\\xe9'",
      "cat old/$'li\\351'",
      "cat mixed/???.key",
      "rm kept/*/edited",
      "git diff -- kept/*/id.key",
    ],
    deny: ["cat old/*/plan", "cat $'\\xc3'$'\\xa9'.txt", "cat $'\\xc3'*.txt"],
  });

  function verdictOf(call, ...granted) {
    const scratch = makeScratch();
    onTestFinished(scratch.remove);
    prepare(scratch);
    for (const rule of granted) expect(scratch.sallyport(["grant", rule]).stderr).toBe("");
    const { stdout } = scratch.sallyport(["check", "--batch", "--sandbox", "off"], { input: JSON.stringify(call) });
    return JSON.parse(stdout);
  }
  const bash = (command, cwd) => ({ tool: "Bash", input: { command }, cwd });

  test("a rule can grant one", () => {
    const call = bash("cat old/caf*/.e*");
    expect(verdictOf(call).reasons.join()).toContain("old/caf\\xe9/.env");
    expect(verdictOf(call, "read_file(old/caf\\xe9/.env)").decision).toBe("allow");
    expect(verdictOf(call, "read_file(old/caf\\xe8/.env)").decision).toBe("ask");
  });

  test.each([
    [bash("cat old/caf\udce9/menu"), "unpaired surrogate"],
    [bash("cat '\ud83d''\ude00'"), "unpaired surrogate"],
    [{ tool: "Read", input: JSON.stringify({ file_path: "old/caf\udce9/menu" }) }, "unpaired surrogate"],
    [bash("cat menu", "old/caf\udce9"), "unpaired surrogate"],
    [bash("grep -r x .", "old/caf\uFFFD"), "not UTF-8"],
  ])("a call is refused where another file could be opened than is judged: %j", (call, cause) => {
    expect(verdictOf(call)).toMatchObject({ decision: "deny", reasons: [expect.stringContaining(cause)] });
  });

  test("what a file tool writes may hold anything", () => {
    expect(verdictOf({ tool: "Write", input: { file_path: "new.txt", content: "caf\udce9" } }).decision).toBe("allow");
  });

  test.each(["\\udce9", "\\U110000", "\\x{e9}", "\\cé"])("the bytes of $'%s' are not guessed", (sequence) => {
    expect(verdictOf(bash(`cat old/caf$'${sequence}'/menu`)).decision).toBe("ask");
  });
});
