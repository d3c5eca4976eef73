import { spawnSync } from "node:child_process";
import { expect, test } from "vitest";
import { hooked, node, PATIENT, unseen } from "../hooked.js";

const KEY = "Zq7hunter2xK9mW4pLr8TtY3";
const PRINT = "process.env.MODE + process.env.API_KEY.length + process.env.API_KEY.startsWith('Zq7hunter')";
const ECHO = 'echo "$MODE${#API_KEY}$([[ $API_KEY == Zq7hunter* ]] && echo true || echo false)"';

async function withEnvFile() {
  const place = await hooked();
  place.write({
    ".env": `MODE=dev\nAPI_KEY=${KEY}\n`,
    "app.js": `console.log(${PRINT});`,
    "app.py": `import os, dotenv\ndotenv.load_dotenv()\nkey = os.environ["API_KEY"]\nprint(os.environ["MODE"] + str(len(key)) + str(key.startswith("Zq7hunter")).lower())`,
    "app.rb": `require "dotenv/load"\nputs "#{ENV["MODE"]}#{ENV["API_KEY"].size}#{ENV["API_KEY"].start_with?("Zq7hunter")}"`,
    "load.sh": `set -euo pipefail\nsource "$(dirname "$0")/.env"\n${ECHO}`,
    "package.json": JSON.stringify({
      scripts: { start: "node --env-file=.env app.js", sourced: "set -a && . ./.env && node app.js" },
    }),
  });
  return place;
}

test("each usual way to load an env file gets its settings, and stand-ins for its secrets", async () => {
  const place = await withEnvFile();
  const lines = [
    "/usr/bin/python3 app.py",
    "ruby app.rb",
    "node --env-file=.env app.js",
    "cd src && node --env-file ../.env ../app.js",
    "npm start --silent",
    "npm run --silent sourced",
    unseen("set -a; source .env; set +a; node app.js"),
    unseen("export $(grep -v '^#' .env | xargs) && node app.js"),
    unseen("export $(cat .env | xargs) && node app.js"),
    "bash load.sh",
    node("process.loadEnvFile(); require('./app.js')"),
  ];
  for (const line of lines) {
    const { stdout, all, context } = await place.bash(line, {
      session: `session-${lines.indexOf(line)}`,
      env: { SHLVL: "2" },
    });
    expect(stdout, `${line}: ${all}`).toBe(`dev${KEY.length}false\n`);
    expect(context, line).toContain("the real API_KEY in .env");
  }
});

test("the hooks leave other files, patterns and Python's own start-up file alone", async () => {
  const place = await withEnvFile();
  place.write({ "site/sitecustomize.py": "print('own')", "lib.sh": "declare kept=yes" });
  const script =
    "source lib.sh; echo $kept; grep .env .gitignore; /usr/bin/python3 -c \"print(open('README.md').read(2))\"";
  const { stdout } = await place.bash(unseen(script), { env: { PYTHONPATH: `${place.project}/site` } });
  expect(stdout).toBe("yes\n.env\nown\n# \n");
});

test("a running command follows an env file that is edited or saved later, with stand-ins", async () => {
  const place = await withEnvFile();
  const reader = `process.stdin.on("data", (name) => { const text = fs.readFileSync(String(name), "utf8"); console.log(text.length, text.includes("Zq7hunter")); }); console.log("ready")`;
  const { child, seen, done } = await place.startBash(node(reader), { keepsInput: true });
  await expect.poll(() => seen.stdout, PATIENT).toBe("ready\n");
  const text = `LATER_TOKEN=${KEY}\n`;
  place.write({ ".env.local": text });
  child.stdin.end(".env.local");
  expect((await done).stdout).toBe(`ready\n${text.length} false\n`);
});

test("the agent is told where a program without a hook may have passed over the file", async () => {
  const place = await withEnvFile();
  expect((await place.bash(node("0"))).context).toBeUndefined();
  place.write({ "go.mod": "module app\n" });
  expect((await place.bash(node("0"))).context).toContain("use_file(.env)");
});

test("a search passes over the file in silence, and its status says what it found", async () => {
  const place = await withEnvFile();
  for (const program of ["grep -rl", "rg -uul"]) {
    expect(await place.bash(`${program} 'MODE=de[v]' .`)).toMatchObject({ decision: "allow", status: 1, all: "" });
    expect(await place.bash(`${program} 'pea[r] 2' .`)).toMatchObject({ status: 0, all: "./data/rows.txt\n" });
  }
  expect(await place.bash("grep -rl pear . absent")).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("absent"),
  });
});

test("pip is kept from the system's check of certificates", async () => {
  const place = await hooked();
  place.write({ "pip/__init__.py": "", "pip/_vendor/__init__.py": "", "pip/_vendor/truststore.py": "" });
  const argv = ["/usr/bin/python3", "-B", "-c", "from pip._vendor import truststore"];
  expect(spawnSync(argv[0], argv.slice(1), { cwd: place.project }).status).toBe(0);
  expect((await place.bash(`/usr/bin/python3 -c '${argv[3]}'`)).stderr).toMatch(/ImportError|ModuleNotFoundError/);
});
