import { join } from "node:path";

declare const SALLYPORT_VERSION: string | undefined;
declare const SALLYPORT_BUILD: string | undefined;

/** The bundler fills these in; tests that import the source see the fallbacks. */
export const VERSION: string = typeof SALLYPORT_VERSION === "string" ? SALLYPORT_VERSION : "source";
export const BUILD: string = typeof SALLYPORT_BUILD === "string" ? SALLYPORT_BUILD : "source";

/** The absolute path of a file in the built package, such as `sallyport.cjs`. */
export function builtFile(name: string): string {
  return join(import.meta.dirname, BUILD === "source" ? "../../dist" : ".", name);
}

/** Loads a package that few calls need, so that it is in no bundle that every call reads. */
export const loadLate = <Exports>(name: string): Exports =>
  process.getBuiltinModule("node:module").createRequire(builtFile("cli.js"))(name);
