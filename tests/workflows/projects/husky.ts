import { install, manifest } from "../parts.js";

export default {
  files: {
    ".gitignore": "node_modules\n",
    ".husky/pre-commit": "npx lint-staged --quiet\n",
    "package.json": manifest({
      name: "tidy",
      scripts: { prepare: "husky", format: "prettier --write src" },
      "lint-staged": { "*.js": "prettier --write" },
      devDependencies: { husky: "9.1.7", "lint-staged": "15.2.10", prettier: "3.3.3" },
    }),
    "src/index.js": "export const one=1\n",
  },
  steps: [
    { run: "npm install && git config core.hooksPath", keep: /^\.husky\/_/m },
    "git checkout -b format",
    { write: "src/two.js", content: "export const two   =   2\n" },
    "git add -A && git commit -qm 'Add two'",
    "git show HEAD:src/two.js",
    { run: "npx prettier --check .", fails: true },
    "npm run format",
    "git stash -q && git status --short && git stash pop -q && git status --short",
    "git commit -qam Format && git log --format=%s",
    install("npm ci"),
    "git checkout -q main && git merge --ff-only -q format && git branch -d format | cut -d'(' -f1",
  ],
};
