import { existsSync, mkdirSync, readdirSync, readFileSync, readSync, rmSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { Script } from "node:vm";
import { remembered } from "../model/memory.js";
import { replaceFile, withDescriptor } from "../platform/files.js";
import { BUILD } from "../platform/install.js";

/** The first runs each add what they compiled; later, one in so many does. */
const EARLY_RUNS = 4;
const REFRESH_ONE_IN = 100;

function save(file: string, prefix: string, generation: number, script: Script): void {
  try {
    const directory = dirname(file);
    if (!existsSync(dirname(directory))) return;
    mkdirSync(directory, { recursive: true, mode: 0o700 });
    const older = generation === 1 ? readdirSync(directory).filter((name) => name.startsWith(prefix)) : [];
    for (const name of older) rmSync(join(directory, name), { force: true });
    replaceFile(file, Buffer.concat([Buffer.alloc(8, generation), script.createCachedData()]));
  } catch {
    // Without the cache the bundle is compiled again, which is only slower.
  }
}

const OPENING = "(function(exports,require,module,__filename,__dirname){";
const CLOSING = "\n})";

/** The bundle as a function. It is put together in one buffer, since joining strings would copy all of it again. */
function sourceOf(bundle: string, size: number): string {
  const bytes = Buffer.allocUnsafe(OPENING.length + size + CLOSING.length);
  const read = withDescriptor(bundle, "r", (fd) => readSync(fd, bytes, OPENING.length, size, 0));
  if (read !== size) throw new Error(`${bundle} could not be read whole`);
  bytes.write(OPENING);
  bytes.write(CLOSING, OPENING.length + size);
  return bytes.toString();
}

/**
 * Runs a CommonJS bundle, and those beside it that it requires, with V8's compiled code from earlier runs. Returns its
 * exports. V8 checks little more than the source's length, so the cache is keyed by build, file and Node version. It is
 * code, and lives where no agent may write.
 */
export function runCached(bundle: string, stateDir: string, load: (id: string) => unknown): unknown {
  const { mtimeMs, size } = statSync(bundle);
  const prefix = `${basename(bundle)}-${process.version}-`;
  const file = join(stateDir, "cache", `${prefix}${process.arch}-${BUILD}-${size}-${mtimeMs}`);
  const stored = statSync(file, { throwIfNoEntry: false });
  const cache = stored && stored.uid === process.getuid?.() ? readFileSync(file) : undefined;
  const source = sourceOf(bundle, size);
  const script = new Script(source, { filename: bundle, cachedData: cache?.subarray(8) });
  const generation = script.cachedDataRejected ? 0 : (cache?.[0] ?? 0);
  if (generation < EARLY_RUNS || process.pid % REFRESH_ONE_IN === 0) {
    process.once("exit", () => save(file, prefix, Math.min(generation + 1, EARLY_RUNS), script));
  }
  const module = { exports: {} };
  const others = new Map<string, unknown>();
  const require = (id: string): unknown =>
    id.startsWith("./") ? remembered(others, id, () => runCached(join(dirname(bundle), id), stateDir, load)) : load(id);
  script.runInThisContext()(module.exports, require, module, bundle, dirname(bundle));
  return module.exports;
}
