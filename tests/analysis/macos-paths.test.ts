import { afterAll, expect, test } from "vitest";
import { listedByPs, splitArguments } from "../../src/hosts/bsd-processes.js";
import { outcomeOf } from "../shell/support.js";
import { makeScratch, writeFiles } from "../support/scratch.js";

const place = { home: "/Users/josé", project: "/Users/josé/app", env: { HOME: "/Users/josé" } };
const deny = ["read_file(straße/**)", "read_file(café/**)", "read_file(files/**)"];

test.each([
  ["cat /System/Volumes/Data/Users/josé/Documents/a.txt", "ask"],
  ["cat /system/volumes/DATA/Users/josé/app/files/a", "deny"],
  ["cat /ſystem/Volumes/Data/Users/josé/app/files/a", "deny"],
  ["echo > /System/Volumes/Data/Users/josé/.sallyport/policy.yaml", "deny"],
  ["cat /System/Volumes/Data/Users/josé/app/README.md", "allow"],
  ["cat /System/Volumes/Data/other/a", "ask"],
  ["cat /System/Library/CoreServices/SystemVersion.plist", "allow"],
  ["cat STRASSE/a", "deny"],
  ["cat cafe\u0301/a", "deny"],
  ["cat \ufb01les/a", "deny"],
  ["echo > /Users/jose\u0301/.ſallyport/policy.yaml", "deny"],
  ["echo > .GIT/refs/heads/main", "ask"],
  ["cat ~/Library/Caches/node-gyp/a.h", "allow"],
])("on a Mac, %s: %s", (command, outcome) => {
  expect(outcomeOf(command, place, { platform: "darwin", deny, sandbox: "none" })).toBe(outcome);
});

test.each([
  "~/Library/Application Support/Google/Chrome/Default/Cookies",
  "/Users/jose\u0301/Library/Cookies/a",
  "/private/etc/ssl/private/a",
])("%s is a secret, which a rule for all files does not open", (path) => {
  const command = `cat ${path.replaceAll(" ", "\\ ")}`;
  expect(outcomeOf(command, place, { platform: "darwin", allow: ["read_file(/**)"], sandbox: "none" })).toBe("ask");
});

const { root, remove } = makeScratch();
afterAll(remove);

test("a host's flags are recovered from the line that ps prints", () => {
  writeFiles(root, { "My/a": "", "My Project/a": "" });
  const argv = [
    ...["claude", "--disallowedTools", "Bash(rm -rf *)", "Edit,Bash(git push *)", "--add-dir", `${root}/My Project`],
    ...["--settings", '{ "permissions": { "deny": ["Bash(curl *)"] } }', "-p", "hello"],
  ];
  expect(splitArguments(argv.join(" "))).toEqual(argv);
  expect(listedByPs(process.pid)?.parent).toBe(process.ppid);
  expect(listedByPs(2 ** 30)).toBeUndefined();
});
