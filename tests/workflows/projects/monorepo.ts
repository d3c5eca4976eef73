import { install, manifest, NODE_TESTS } from "../parts.js";

const PNPM = "npx --yes pnpm@9.15.0";

export default {
  home: {
    "tokens/package.json": manifest({ name: "tokens", main: "index.js" }),
    "tokens/index.js": 'exports.brand = "teal";\n',
  },
  files: {
    ".gitignore": "node_modules\ndist\n*.tsbuildinfo\n*.tgz\n",
    "package.json": manifest({
      name: "mono",
      workspaces: ["packages/*"],
      scripts: { build: "tsc -b packages/cli" },
      devDependencies: { typescript: "5.6.3" },
    }),
    "pnpm-workspace.yaml": "packages: [packages/*]\n",
    "packages/core/package.json": manifest({ name: "core", main: "dist/index.js", scripts: { test: "node --test" } }),
    "packages/core/tsconfig.json": '{ "compilerOptions": { "composite": true, "outDir": "dist", "lib": ["es5"] } }\n',
    "packages/core/index.ts": "export const double = (n: number) => n * 2;\n",
    "packages/core/core.test.js":
      'require("node:test")("doubles", () => require("node:assert").equal(require("./dist").double(2), 4));\n',
    "packages/cli/package.json": manifest({ name: "cli", scripts: { start: "node dist/index.js" } }),
    "packages/cli/tsconfig.json":
      '{ "compilerOptions": { "outDir": "dist" }, "references": [{ "path": "../core" }] }\n',
    "packages/cli/index.ts": 'import { double } from "core";\nconsole.log(double(21));\n',
  },
  steps: [
    install("npm install"),
    "npm run build",
    "npm start -w cli",
    { run: "npm test --workspaces --if-present", keep: NODE_TESTS },
    install("npm install ms@2.1.3 -w cli"),
    "grep -rn double packages --include=*.ts --exclude-dir=dist | sort",
    "git mv packages/core/core.test.js packages/core/double.test.js && git status --short",
    "cd packages/core && npm pack --silent && tar tzf core-1.0.0.tgz | sort",
    { user: "npm install --no-save ../tokens" },
    `node -p 'require("tokens").brand'`,
    { run: `rm -rf node_modules && ${PNPM} install`, keep: /^\+ typescript.*/gm },
    { run: `${PNPM} -r test`, keep: /(?:pass|fail) \d+/g },
  ],
};
