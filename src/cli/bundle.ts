import { closeSync, openSync, readSync } from "node:fs";
import { dirname } from "node:path";
import { Script } from "node:vm";

/** The bundle as a function, in one string made once. The bundler keeps it to ASCII, the cheapest to decode. */
function readWrapped(bundle: string, size: number): string {
  const [head, tail] = ["(function(exports,require,module,__filename,__dirname){", "\n})"];
  const bytes = Buffer.allocUnsafe(head.length + size + tail.length);
  const descriptor = openSync(bundle, "r");
  const end = bytes.write(head) + readSync(descriptor, bytes, head.length, size, 0);
  closeSync(descriptor);
  return bytes.toString("latin1", 0, end + bytes.write(tail, end));
}

/** Compiles a CommonJS bundle of `size` bytes. V8 passes over `cachedData` from another version of itself. */
export const compileBundle = (bundle: string, size: number, cachedData?: Buffer): Script =>
  new Script(readWrapped(bundle, size), { filename: bundle, cachedData });

/** Returns what the bundle exports. */
export function runBundle(script: Script, bundle: string, load: NodeJS.Require): unknown {
  const module = { exports: {} };
  // The bundle asks for the same few modules a hundred times.
  const loaded: Record<string, unknown> = {};
  const loadOnce = (name: string): unknown => {
    loaded[name] ??= load(name);
    return loaded[name];
  };
  script.runInThisContext()(module.exports, loadOnce, module, bundle, dirname(bundle));
  return module.exports;
}
