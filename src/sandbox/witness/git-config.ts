import { dirname, resolve } from "node:path";
import { entryAt, textAt } from "../../platform/files.js";

const PLAIN_COMMAND = /^git (?:-C [\w./-]+ )?(?:config|remote add|lfs install)(?: [\w./:@=+-]+)*$/;

/**
 * What to do about a git command that could not change the settings. They name programs that run outside the sandbox,
 * so a person's yes to that one command is narrower than a rule for the file. Undefined where the command is not known.
 */
export function configAdvice(gitDir: string, command: string): string | undefined {
  const hooks = /^git config (?:--local )?core\.hooksPath ([\w./-]+)$/i.exec(command)?.[1];
  const current = /^\s*hooksPath\s*=\s*(.*)$/im.exec(textAt(`${gitDir}/config`) ?? "")?.[1];
  if (hooks !== undefined && hooks === current && entryAt(resolve(dirname(gitDir), hooks)))
    return "core.hooksPath has that value already, so nothing needs doing.";
  // husky writes its hooks only after it has changed the setting itself.
  if (hooks === ".husky/_") {
    const asking = "sallyport run --with 'write_file(.git/config)' --with 'write_file(.husky/_/**)' -- 'npx husky'";
    return `husky could not run \`${command}\`, so no hooks are installed. Ask with: ${asking}`;
  }
  return PLAIN_COMMAND.test(command)
    ? `Run \`${command}\` as a command of its own, so that a person can approve it.`
    : undefined;
}
