// The package's `bin`. A hook loads nothing but its own bundle.
const [, , command, ...rest] = process.argv;
const entry: string =
  command === "hook" && !rest.includes("--help") && !rest.includes("-h") ? "./hook.cjs" : "./cli.js";

if (entry === "./hook.cjs") require(entry);
else void import(entry);
