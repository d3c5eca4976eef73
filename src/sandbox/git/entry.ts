// What stands between a line and git, and between git and the code that it starts: `node git.cjs ROLE DESK WORD...`.
import { writeSync } from "node:fs";
import { messageOf } from "../../model/errors.js";
import { visible } from "../../model/text.js";
import { callersEnv } from "../node-options.js";
import { attend, attendFromSandbox, attendNested, checkFetched, withSiteNow } from "./attend.js";
import { type Attended, contain } from "./contain.js";
import { withoutDetours } from "./detours.js";
import { readDesk } from "./line.js";
import { recheckPart } from "./recheck.js";

const REFUSED = 126;

async function main(): Promise<number> {
  const [role, desk = "", ...words] = process.argv.slice(2);
  const env = callersEnv();
  if (role === "attend") {
    const PATH = env.PATH?.split(":")
      .filter((directory) => directory !== desk)
      .join(":");
    return attend(withSiteNow(readDesk(desk)), words, { ...env, PATH });
  }
  if (role === "part") return recheckPart(withSiteNow(readDesk(desk)), env);
  if (role === "from-sandbox") return attendFromSandbox(withSiteNow(readDesk(desk)), words, env);
  const attended = withSiteNow(readDesk<Attended>(desk));
  const plain = withoutDetours(desk, env, attended.before);
  if (role === "fetched") return checkFetched(attended, plain);
  if (role === "nested") return attendNested(attended, words, plain);
  return contain(attended, words[0] === "step" ? "step" : "hook", words.slice(1), plain);
}

main().then(
  (exitCode) => process.exit(exitCode),
  (error) => {
    writeSync(2, `sallyport: ${visible(messageOf(error))}\n`);
    process.exit(REFUSED);
  },
);
