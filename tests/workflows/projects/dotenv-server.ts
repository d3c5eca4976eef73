import { install, manifest, NODE_TESTS, waitFor } from "../parts.js";

const SERVER = `require("dotenv").config();
const app = require("express")().use(require("express").json());
if (!process.env.JWT_SECRET) throw new Error("JWT_SECRET is not set");
const notes = [];
app.get("/health", (_, response) => response.json({ name: process.env.APP_NAME, mode: process.env.NODE_ENV }));
app.get("/notes", (_, response) => response.json(notes));
app.post("/notes", (request, response) => response.status(201).json({ id: notes.push(request.body) }));
app.delete("/notes/:id", (request, response) => response.json(notes.splice(request.params.id - 1, 1)));
module.exports = app;
if (require.main === module) app.listen(process.env.PORT, () => console.log("up"));
`;

export default {
  files: {
    ".gitignore": "node_modules\n.env\n*.log\n*.pid\n",
    ".env.example": "PORT=3000\nAPP_NAME=notes\nNODE_ENV=development\nJWT_SECRET=\n",
    "package.json": manifest({
      name: "notes",
      scripts: { start: "node server.js", test: "node --test" },
      dependencies: { dotenv: "16.4.7", express: "4.21.2" },
    }),
    "server.js": SERVER,
    "server.test.js": `require("node:test")("health", async (t) => {
  const server = require("./server.js").listen(0);
  t.after(() => server.close());
  const response = await fetch("http://localhost:" + server.address().port + "/health");
  require("node:assert").equal((await response.json()).name, "notes");
});
`,
  },
  ignored: {
    ".env": "PORT={port1}\nAPP_NAME=notes\nNODE_ENV=development\nJWT_SECRET=4c1f0a9be27d48c3a5f6e1d09b8c7a62\n",
  },
  steps: [
    install("npm install"),
    "cat .env.example",
    { run: "npm test", keep: NODE_TESTS },
    "node server.js > api.log 2>&1 & echo $! > api.pid",
    `${waitFor("localhost:{port1}/health")}; curl -s localhost:{port1}/health`,
    `curl -s -X POST localhost:{port1}/notes -H 'content-type: application/json' -d '{"text":"milk"}'`,
    `node -e 'fetch("http://localhost:{port1}/notes").then((r) => r.text()).then(console.log)'`,
    "curl -s -X DELETE http://127.0.0.1:{port1}/notes/1",
    "ps -o args= -p $(cat api.pid)",
    "kill $(cat api.pid)",
    "sed -i 's/mode: process.env.NODE_ENV/&, version: 2/' server.js && git diff --stat",
    `sleep 0.5; npm start > api.log 2>&1 & ${waitFor("localhost:{port1}/health")}; curl -s localhost:{port1}/health`,
    "kill $(lsof -t -i:{port1} -sTCP:LISTEN)",
    { user: `PORT={port2} node server.js > user.log 2>&1 & ${waitFor("localhost:{port2}")}` },
    { run: "PORT={port2} timeout 20 node server.js", fails: true, keep: /EADDRINUSE/ },
    "curl -s localhost:{port2}/health",
    install("npm install cors@2.8.5"),
    "npm ls --depth=0",
  ],
};
