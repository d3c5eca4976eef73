// Reading outside data of unknown shape.
import { asObject, isObject, type JsonObject } from "./json.js";

/** What lies at a path of keys, if the way there exists. */
export const valueAt = (root: unknown, ...path: readonly string[]): unknown =>
  path.reduce((value, key) => (isObject(value) && Object.hasOwn(value, key) ? value[key] : undefined), root);

export const objectAt = (root: unknown, ...path: readonly string[]): JsonObject => asObject(valueAt(root, ...path));

export function textAt(root: unknown, ...path: readonly string[]): string | undefined {
  const value = valueAt(root, ...path);
  return typeof value === "string" && value !== "" ? value : undefined;
}

export function numberAt(root: unknown, ...path: readonly string[]): number | undefined {
  const value = valueAt(root, ...path);
  return typeof value === "number" ? value : undefined;
}

export function textsAt(root: unknown, ...path: readonly string[]): string[] {
  const value = valueAt(root, ...path);
  return Array.isArray(value) ? value.filter((item) => typeof item === "string") : [];
}

/** The items of a list, or a lone value as one. */
export const listAt = (root: unknown, ...path: readonly string[]): unknown[] => [valueAt(root, ...path) ?? []].flat();
