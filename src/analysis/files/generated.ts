/** Directories that package managers fill with published code. */
const DEPENDENCIES =
  /^(?:node_modules|bower_components|jspm_packages|site-packages|\.venv|\.tox|\.nox|\.pnpm-store|\.terraform|Pods)$/;

/** Names that nothing but a tool gives to a directory. */
const CACHES =
  /^(?:__pycache__|\.(?:pytest|mypy|ruff)_cache|\.(?:next|nuxt|svelte-kit|turbo|parcel-cache|vite|astro|docusaurus|angular|gradle|dart_tool|nyc_output|hypothesis|stack-work|zig-cache|eggs)|.+\.egg-info)$/;

/** Names that people also use for their own work, so they count only where git ignores them. */
const OUTPUT =
  /^(?:_?(?:build|dist|site)(?:[-_.].+)?|.+[-_](?:build|dist|out|cache|reports?)|cmake-build-.+|bazel-.+|\.?(?:build|cache|out|output|te?mp|coverage|generated|gen|expo|vercel|wrangler|serverless|bundle|yarn|swc|nx)|target|bin|obj|lib|es|esm|cjs|debug|release|pkg|deps|vendor|\.?venv.*|env|htmlcov|test-results|storybook-static|DerivedData|CMakeFiles|artifacts|logs?)$/i;

/** Those of them in which people also leave small things that nothing makes again. */
const SCRATCH = /^(?:\.?te?mp|\.?output|artifacts|logs?)$/i;

const OUTPUT_FILE =
  /(?:\.(?:py[cod]|o|obj|a|so|dylib|dll|exe|class|jar|wasm|map|tsbuildinfo|log|tmp|pid|gcda|gcno|profraw|rlib|test)|^\.(?:DS_Store|eslintcache|coverage)|^Thumbs\.db|^coverage\.\w+)$/;

const SAMPLES = /^_*(?:tests?|test_?data|specs?|fixtures?|examples?|samples?|demos?|docs?)_*$/;

export const isDependencyDirectory = (name: string): boolean => DEPENDENCIES.test(name);

export const isScratchDirectory = (name: string): boolean => SCRATCH.test(name);

/** What editors, merges and trial runs leave behind. */
export const isLeftover = (name: string): boolean => /\.(?:bak|orig|rej|tmp|swp|log|pid|o|class)$|~$/.test(name);

export const liesInDependencies = (path: string): boolean => path.split("/").some(isDependencyDirectory);

/** Whether a file is among the tests or examples that came with an installed package. */
export function isPackageSample(path: string): boolean {
  const names = path.split("/");
  const start = names.findIndex(isDependencyDirectory);
  return start !== -1 && names.slice(start + 2, -1).some((name) => SAMPLES.test(name));
}

/** Whether a path, relative to its repository, is something that a build or an install makes again. */
export function isGenerated(path: string, status: "ignored" | "untracked"): boolean {
  const names = path.split("/").filter(Boolean);
  if (names.some((name) => DEPENDENCIES.test(name) || CACHES.test(name))) return true;
  const isFile = !path.endsWith("/");
  if (isFile && /(?:\.py[co]|(?:^|\/)\.DS_Store)$/.test(path)) return true;
  if (status === "untracked") return false;
  const directories = isFile ? names.slice(0, -1) : names;
  return directories.some((name) => OUTPUT.test(name)) || (isFile && OUTPUT_FILE.test(names.at(-1) ?? ""));
}
