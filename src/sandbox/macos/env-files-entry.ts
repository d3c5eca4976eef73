// Required by contained Node processes on a Mac, so that reading an env file gives its copy with stand-ins. This keeps
// nothing secret: Seatbelt refuses the real file to every program.
// biome-ignore-all lint/style/useNodejsImportProtocol: a project may use a Node that is too old for it
const fs: typeof import("node:fs") = require("fs");
const { basename }: typeof import("node:path") = require("path");

const copies = new Map<string, string>(JSON.parse(process.env.SALLYPORT_ENV_FILES || "[]"));
const names = new Set([...copies.keys()].map((path) => basename(path)));

function copyFor(path: unknown): string | undefined {
  const mayBeOne = names.has(basename(String(path))) && fs.existsSync(path as string);
  return mayBeOne ? copies.get(fs.realpathSync.native(path as string)) : undefined;
}

function redirect(owner: object, name: string, byDefault?: string): void {
  const real = Reflect.get(owner, name);
  if (typeof real !== "function") return;
  Reflect.set(owner, name, function (this: unknown, path: unknown, ...rest: unknown[]) {
    return real.call(this, copyFor(path ?? byDefault) ?? path, ...rest);
  });
}

for (const name of ["readFileSync", "readFile", "createReadStream"]) redirect(fs, name);
redirect(fs.promises, "readFile");
redirect(process, "loadEnvFile", ".env");
