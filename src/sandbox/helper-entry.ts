// `sandbox-helper.js serve DIRECTORY` serves a repository's sandboxes. `hold` keeps one of their networks alive.
// `front` holds a contained server's port on the user's loopback.
const [role, directory = ""] = process.argv.slice(2);

if (role === "hold") (await import("./linux/holder.js")).hold();
else if (role === "front") (await import("./linux/ports/front.js")).front();
else await (await import("./linux/helper.js")).serve(directory);

export {};
