// Required by contained Node processes on a Mac, so that reading a hidden file gives its harmless copy. This keeps
// nothing secret: Seatbelt refuses the real file to every program.
// biome-ignore-all lint/style/useNodejsImportProtocol: a project may use a Node that is too old for it
const fs: typeof import("node:fs") = require("fs");
const { resolve }: typeof import("node:path") = require("path");

const tree = process.env.SALLYPORT_COPIES;
const [usersStore, ownStore]: string[] = JSON.parse(process.env.SALLYPORT_PNPM_STORES || "[]");
const { readFileSync } = fs;

const MAY_HAVE_COPY = /(?:^|\/)\.(?:env|dev\.vars|secrets|npmrc|yarnrc)[^/]*$|\.env$/;
const LOADS_ENV_FILE = /((?:^|\s)--env-file(?:-if-exists)?[= ]|(?:^|[;&] *)(?:source|\.) )([\w./-]+)(?=[\s;&]|$)/g;
const WAIT_STEPS = 100;
const WAIT_STEP_MS = 20;

function copyOf(path: string): string | undefined {
  try {
    const link = tree + fs.realpathSync.native(path);
    fs.lstatSync(link);
    for (let step = 0; step < WAIT_STEPS && !fs.existsSync(link); step++)
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, WAIT_STEP_MS);
    return fs.existsSync(link) ? link : undefined;
  } catch {
    return undefined;
  }
}

const pnpmRecords = new Set<string>();

function withStore(path: string, from: string, to: string, target: string): string | undefined {
  try {
    const text = readFileSync(path, "utf8");
    if (!text.includes(`${from}/`)) return undefined;
    fs.writeFileSync(target, text.split(`${from}/`).join(`${to}/`));
    return target;
  } catch {
    return undefined;
  }
}

/** pnpm refuses a `node_modules` that names another store. The file keeps naming the user's, and pnpm is shown its own. */
function pnpmRecordFor(path: string, users: string, own: string): string | undefined {
  const shown = `${path}.${process.pid}`;
  if (!pnpmRecords.has(path))
    process.on("exit", () => {
      withStore(path, own, users, path);
      if (fs.existsSync(shown)) fs.unlinkSync(shown);
    });
  pnpmRecords.add(path);
  return withStore(path, users, own, shown);
}

function copyFor(path: unknown): string | undefined {
  const name = String(path);
  if (usersStore && ownStore && name.endsWith("/node_modules/.modules.yaml"))
    return pnpmRecordFor(name, usersStore, ownStore);
  return MAY_HAVE_COPY.test(name) ? copyOf(path as string) : undefined;
}

function adapt(owner: object, name: string, change: (args: unknown[]) => unknown[]): void {
  const real = Reflect.get(owner, name);
  if (typeof real !== "function") return;
  const apply = (target: typeof real, self: unknown, args: unknown[]): unknown =>
    Reflect.apply(target, self, change(args));
  Reflect.set(owner, name, new Proxy(real, { apply }));
}

const reading = ([path, ...rest]: unknown[]): unknown[] => [copyFor(path) ?? path, ...rest];

/** `--env-file` is read before any hook runs, and `sh` has no hook, so the process that starts them names the copy. */
function starting(args: unknown[]): unknown[] {
  const options = args.find((each) => typeof each === "object" && !Array.isArray(each)) as
    | { cwd?: unknown }
    | undefined;
  const copy = (path: string): string | undefined => copyOf(resolve(String(options?.cwd ?? ""), path));
  function changed(word: unknown, index: number, all: readonly unknown[]): unknown {
    if (Array.isArray(word)) return word.map(changed);
    if (typeof word !== "string" || /\bcd /.test(word)) return word;
    if (all[index - 1] === "--env-file") return copy(word) ?? word;
    const isLine = /\s/.test(word);
    return word.replace(LOADS_ENV_FILE, (whole, option, path) => {
      const found = copy(path);
      return found ? option + (isLine ? `'${found.replace(/'/g, "'\\''")}'` : found) : whole;
    });
  }
  return args.flat().some((word) => typeof word === "string" && /--env-file|\.env\b/.test(word))
    ? args.map(changed)
    : args;
}

/** lint-staged puts Node's own directory first on PATH, and a git there would pass over the sandbox's. */
const withGit = ([program, ...rest]: unknown[]): unknown[] => [
  (program === "git" && process.env.SALLYPORT_GIT) || program,
  ...rest,
];

for (const name of ["readFileSync", "readFile", "createReadStream"]) adapt(fs, name, reading);
adapt(fs.promises, "readFile", reading);
adapt(process, "loadEnvFile", ([path]) => reading([path ?? ".env"]));
for (const name of ["spawn", "spawnSync", "execSync", "execFileSync"])
  adapt(require("child_process"), name, (args) => starting(withGit(args)));
