/** A version's own directory under Homebrew, nvm, fnm, mise, asdf, Volta or n, which an upgrade may remove. */
const VERSION_DIR =
  /^.*\/(?:node(?:js|@\d+|-versions)?)\/v?\d+\.\d+\.\d+(?:_\d+)?(?=(?:(?:\/installation)?\/bin(?:\/node)?|\/installation)?$)/s;

/** That directory, for a path that is it, or the way from it to `bin/node`. */
export const nodeVersionDir = (path: string): string | undefined => VERSION_DIR.exec(path)?.[0];
