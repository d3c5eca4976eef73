import { install, manifest, waitFor } from "../parts.js";

const TESTS = /Tests +.*/g;

export default {
  files: {
    ".gitignore": "node_modules\ndist\n.env\n*.log\n*.pid\n",
    "package.json": manifest({
      name: "shop",
      type: "module",
      scripts: { dev: "vite", build: "vite build", preview: "vite preview", test: "vitest run" },
      devDependencies: { vite: "7.1.5", vitest: "3.2.4" },
    }),
    "index.html": '<!doctype html>\n<div id="app"></div>\n<script type="module" src="/src/main.js"></script>\n',
    "src/main.js":
      'import { total } from "./cart.js";\ndocument.querySelector("#app").textContent = `${import.meta.env.VITE_API_URL} ${total([1, 2])}`;\n',
    "src/cart.js": "export const total = (prices) => prices.reduce((sum, price) => sum + price, 0);\n",
    "src/cart.test.js":
      'import { expect, test } from "vitest";\nimport { total } from "./cart.js";\ntest("adds", () => expect(total([1, 2])).toBe(3));\n',
  },
  ignored: { ".env": "VITE_API_URL=https://api.shop.example\nSESSION_SECRET=9f8e7d6c5b4a39281706f5e4d3c2b1a0\n" },
  steps: [
    "ls -A && cat package.json",
    install("npm install"),
    { run: "npm test", keep: TESTS },
    { run: "npm run build", keep: /dist\/\S+/g },
    "grep -o 'https://api[a-z.]*' dist/assets/*.js",
    "cat dist/index.html dist/assets/* | sha256sum",
    "npm run dev -- --port {port1} --strictPort > dev.log 2>&1 &",
    `${waitFor("localhost:{port1}")}; curl -s localhost:{port1}/`,
    { write: "src/cart.js", content: "export const total = (prices) => prices.length;\n" },
    "sleep 1; curl -s localhost:{port1}/src/cart.js | head -1",
    { run: "npx vitest run 2>&1 | tail -8", keep: TESTS },
    "git checkout -- src/cart.js && git status --short",
    "grep -c -i restart dev.log || true",
    "lsof -ti:{port1} -sTCP:LISTEN | xargs kill",
    "sleep 1; curl -s -o /dev/null -w '%{http_code}' localhost:{port1}/ || true",
    `npx vite preview --port {port2} > preview.log 2>&1 & ${waitFor("localhost:{port2}")}; curl -s localhost:{port2}/`,
    "rm -rf dist node_modules/.vite",
    "git add -A && git commit -qm 'Lock dependencies' && git show --stat --format=%s",
  ],
};
