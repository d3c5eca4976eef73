import { install } from "../parts.js";

export default {
  files: { "README.md": "# New\n", ".gitignore": "node_modules\n" },
  steps: [
    "npx --yes create-vite@7.1.1 web --template vanilla-ts",
    "ls -A web",
    install("cd web && npm install"),
    { run: "npm run build", cwd: "web", keep: /dist\/\S+/g },
    { run: "npx tsc --noEmit && echo clean", cwd: "web" },
    "mkdir tool && cd tool && npm init -y > /dev/null && npm pkg set type=module && cat package.json",
    `node -e 'const dir = os.homedir() + "/.config/tool"; fs.mkdirSync(dir, { recursive: true }); fs.writeFileSync(dir + "/prefs.json", "{}")'`,
    `node -p 'fs.readFileSync(os.homedir() + "/.config/tool/prefs.json", "utf8")'`,
    { write: "compose.yaml", content: "services: {}\n" },
    `node -p 'fs.readdirSync(".").join(" ")' && cat *.yaml`,
    "git add -A && git commit -qm Scaffold && git ls-files",
  ],
};
