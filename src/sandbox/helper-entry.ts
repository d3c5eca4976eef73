// `sandbox-helper.js serve DIRECTORY` serves a repository's sandboxes. `hold` keeps one of their networks alive.
const [role, directory = ""] = process.argv.slice(2);

if (role === "hold") (await import("./linux/holder.js")).hold();
else await (await import("./linux/helper.js")).serve(directory);

export {};
