/** Whether `path` is `directory` or lies below it. Both are absolute and normalised. */
export const isWithin = (path: string, directory: string): boolean =>
  path.startsWith(directory) &&
  (path.length === directory.length || directory === "/" || path[directory.length] === "/");
