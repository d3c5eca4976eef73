export type JsonObject = Readonly<Record<string, unknown>>;

export const isObject = (value: unknown): value is JsonObject =>
  value !== null && typeof value === "object" && !Array.isArray(value);

/** For reading outside data of unknown shape: anything that is not an object has no fields. */
export const asObject = (value: unknown): JsonObject => (isObject(value) ? value : {});
