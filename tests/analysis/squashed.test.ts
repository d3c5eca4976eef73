import { writeFiles } from "../support/scratch.js";
import { judged } from "./judging.js";

const lines = (changes = {}) => Array.from({ length: 12 }, (_, index) => `${changes[index] ?? index}\n`).join("");

judged("a branch whose work reached main in other commits", {
  prepare({ project, git }) {
    const commit = (files) => {
      writeFiles(project, files);
      git("add", ...Object.keys(files));
      git("commit", "-qm", "Work");
    };
    const branch = (name, ...commits) => {
      git("checkout", "-qb", name, "start");
      commits.forEach(commit);
      git("checkout", "-q", "main");
    };
    const squash = (name) => {
      git("merge", "-q", "--squash", name);
      git("commit", "-qm", "Squashed");
    };
    commit({ "list.txt": lines() });
    git("branch", "start");
    branch("squashed", { "a.txt": "draft\n" }, { "a.txt": "a\n", "list.txt": lines({ 10: "ten" }) });
    branch("rebased", { "b.txt": "b\n" }, { "c.txt": "c\n" });
    branch("continued", { "d.txt": "d\n" });
    branch("indented", { "e.py": "  pass\n" });
    branch("binary", { "f.bin": "\0one" });
    branch("undone", { "list.txt": lines({ 5: "five" }) }, { "list.txt": lines() });
    branch("twin", { "g.txt": "g\n" });
    branch("other-twin", { "h.txt": "h\n" });
    commit({ "list.txt": `first\n${lines()}`, "e.py": "pass\n", "f.bin": "\0two" });
    squash("squashed");
    squash("continued");
    git("cherry-pick", "start..rebased");
    commit({ "a.txt": "changed since\n" });
    git("checkout", "-q", "continued");
    commit({ "d.txt": "more\n" });
    git("checkout", "-q", "other-twin");
    git("cherry-pick", "twin");
    git("checkout", "-q", "main");
  },
  allow: [
    "git branch -D squashed",
    "git branch -D rebased squashed",
    "git branch -D squashed && git branch -D rebased",
  ],
  ask: [
    ...["continued", "indented", "binary", "undone", "squashed continued"].map((name) => `git branch -D ${name}`),
    "git branch -D twin other-twin",
    "git branch -D twin && git branch -D other-twin",
  ],
});
