import { manifest, NODE_TESTS, waitFor } from "../parts.js";

const first = (step) => ({ session: "first", ...step });
const second = (step) => ({ session: "second", ...step });
const WORKTREE = "../app-fix";

export default {
  files: {
    ".gitignore": "*.log\n*.pid\n",
    "package.json": manifest({ name: "pair", scripts: { test: "node --test" } }),
    "name.js": 'module.exports = "one";\n',
    "name.test.js": 'require("node:test")("is text", () => require("node:assert").ok(require("./name.js")));\n',
    "serve.js":
      'require("http").createServer((_, response) => response.end(require("./name.js"))).listen(process.argv[2]);\n',
  },
  steps: [
    first({ run: "node serve.js {port1} > first.log 2>&1 & echo $! > first.pid" }),
    { user: `git worktree add -q -b fix ${WORKTREE}` },
    second({ run: "echo 'module.exports = \"two\";' > name.js", cwd: WORKTREE }),
    second({ run: "node serve.js {port2} > second.log 2>&1 & echo $! > second.pid", cwd: WORKTREE }),
    second({
      run: `${waitFor("localhost:{port2}")}; ${waitFor("localhost:{port1}")}; curl -s localhost:{port1} localhost:{port2}`,
    }),
    first({ run: "npm test", keep: NODE_TESTS }),
    second({ run: "npm test && git commit -qam Rename", cwd: WORKTREE, keep: NODE_TESTS }),
    first({ write: "NOTES.md", content: "Serving.\n" }),
    first({ run: "git add NOTES.md && git commit -qm Notes && git merge -q --no-edit fix && cat name.js" }),
    second({ run: "kill $(cat second.pid) && rm second.pid second.log", cwd: WORKTREE }),
    first({ run: "curl -s localhost:{port1} && kill $(cat first.pid)" }),
    first({ run: `git worktree remove ${WORKTREE} && git worktree list | wc -l` }),
  ],
};
