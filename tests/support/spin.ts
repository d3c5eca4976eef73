import { writeFiles } from "./scratch.js";

/** A script for `--require` that stands in for a runaway analysis: a look at endless.txt never returns. */
export function writeSpinner(root) {
  writeFiles(root, {
    "spin.cjs": `const fs = require("node:fs");
      for (const name of ["statSync", "lstatSync"]) {
        const real = fs[name];
        fs[name] = (path, ...rest) => {
          if (!String(path).endsWith("endless.txt")) return real(path, ...rest);
          fs.writeFileSync(__dirname + "/spinning", "");
          for (;;);
        };
      }`,
  });
  return `${root}/spin.cjs`;
}
