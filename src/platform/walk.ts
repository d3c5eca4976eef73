/**
 * Goes through directories level by level, so that what a limit cuts off is the deepest. `enter` deals with one
 * directory and gives those in it that are to be entered, or undefined to give up, in which case this returns false.
 */
export function walkLevels<Directory>(
  roots: readonly Directory[],
  maxDepth: number | undefined,
  enter: (directory: Directory) => readonly Directory[] | undefined,
): boolean {
  let level = roots;
  for (let depth = 0; depth < (maxDepth ?? Infinity) && level.length > 0; depth++) {
    const next: Directory[] = [];
    for (const directory of level) {
      const inside = enter(directory);
      if (!inside) return false;
      for (const each of inside) next.push(each);
    }
    level = next;
  }
  return true;
}
