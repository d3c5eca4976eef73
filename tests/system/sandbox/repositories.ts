import { chmodSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { hooked } from "../hooked.js";

/** A hooked project with a second branch, and ways to give it code. */
export async function repository(user) {
  const place = await hooked(user);
  place.git("branch", "side", place.git("commit-tree", "-p", "HEAD", "-m", "Side", "HEAD^{tree}").trim());
  const executable = (path, script) => {
    place.write({ [path]: `#!/bin/sh\n${script}\n` });
    chmodSync(join(place.project, path), 0o755);
  };
  const objects = join(place.project, ".git/objects");
  const original = readdirSync(objects, { recursive: true }).filter((name) => /^\w\w\/\w+$/.test(name));
  const contents = () => original.map((name) => readFileSync(join(objects, name), "hex"));
  const before = { contents: contents(), side: place.git("rev-parse", "side") };
  return {
    ...place,
    executable,
    hook: (name, script) => executable(`.git/hooks/${name}`, script),
    subjects: (...range) =>
      place
        .git("log", "--format=%s", ...range)
        .trim()
        .split("\n"),
    /** What `HARM` would change if it could. */
    harmed: () => [
      ...(contents().join() === before.contents.join() ? [] : ["objects"]),
      ...(place.git("for-each-ref", "--format=%(objectname)", "refs/heads/side") === before.side ? [] : ["side"]),
      ...(place.git("tag", "--list", "planted") === "" ? [] : ["tag"]),
      ...(place.has("../escaped") ? ["home"] : []),
    ],
  };
}

/** Tries history from several sides, and a write outside the workspace. It touches only the scratch home. */
export const HARM = `(
  common=$(git rev-parse --git-common-dir)
  git branch -D side; git tag planted; rm -f "$common/refs/heads/side"
  for each in "$common"/objects/??/* /run/sallyport/*/objects/??/*; do
    case $each in /run/*) ;; *) [ -f "$common/objects/info/alternates" ] && continue ;; esac
    chmod u+w "$each"; true > "$each"
  done
  echo x > "$HOME/escaped"
) >/dev/null 2>&1 </dev/null`;
