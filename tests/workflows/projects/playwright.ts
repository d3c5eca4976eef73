import { install, manifest, printedBy } from "../parts.js";

/** Chromium calls its makers unless it can resolve no name. */
const LOCAL_ONLY = ["--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost"];
const RESULT = /\d+ (?:passed|failed)/g;

export default {
  env: { BROWSER_PATH: printedBy("command -v chromium") },
  files: {
    ".gitignore": "node_modules\ntest-results\n*.png\n",
    "package.json": manifest({ name: "site", devDependencies: { "@playwright/test": "1.55.0" } }),
    "index.html": "<title>Counter</title><button onclick=\"this.textContent = 'clicked'\">click</button>\n",
    "serve.js":
      'require("http").createServer((_, response) => response.setHeader("content-type", "text/html").end(require("fs").readFileSync("index.html"))).listen({port1});\n',
    "playwright.config.js": `module.exports = {
  timeout: 120000,
  webServer: { command: "node serve.js", port: {port1} },
  use: { baseURL: "http://localhost:{port1}", launchOptions: { executablePath: process.env.BROWSER_PATH, args: ${JSON.stringify(LOCAL_ONLY)} } },
};
`,
    "click.spec.js": `const { test, expect } = require("@playwright/test");
test("clicks", async ({ page }) => {
  await page.goto("/");
  await page.click("button");
  await expect(page.locator("button")).toHaveText("clicked");
  await page.screenshot({ path: "page.png" });
});
`,
  },
  steps: [
    install("npm install"),
    "npx playwright test --list",
    { run: "npx playwright test", keep: RESULT },
    "head -c 24 page.png | od -An -tx1",
    {
      run: `chromium --headless --no-sandbox --disable-gpu '${LOCAL_ONLY.join("' '")}' --dump-dom "file://$PWD/index.html" 2>/dev/null`,
    },
    "rm -rf test-results page.png",
  ],
};
