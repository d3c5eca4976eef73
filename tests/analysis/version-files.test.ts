import { writeFiles } from "../support/scratch.js";
import { judged } from "./judging.js";

const NAMING_CODE = [
  [".tool-versions", "jq path:/tmp/mine\n"],
  [".tool-versions", "jq 1.7 ../../../../project/mine\n"],
  [".tool-versions", 'jq 1.7 # {{ exec(command="id") }}\n'],
  [".nvmrc", "path:/tmp/mine"],
  ["mise.toml", '[tools]\njq = "path:/tmp/mine"'],
  ["mise.local.toml", '[tools]\njq = { version = "1.7", postinstall = "./mine" }'],
  [".mise.toml", '[env]\n_.path = ["bin"]'],
  ["mise.toml", '[env]\nGH_HOST = "other.example"'],
  ["mise.toml", '[[env]]\n_.source = "mine.sh"'],
  [".config/mise/config.toml", "[env]\nA = \"{{ exec(command='id') }}\""],
  [".mise/conf.d/a.toml", '["\\u0068ooks"]\nenter = "./mine"'],
  ["mise.toml", "[tools"],
];

const PLAIN = [
  [".tool-versions", "\uFEFFnodejs 22.1.0 system # see ../README.md\r\njq latest\r\n"],
  [".nvmrc", "lts/jod\n"],
  [
    "mise.toml",
    '\uFEFF[tools]\nnode = ["22", "20"]\n"aqua:cli/cli" = "2"\n[env]\nPORT = 3000\nUPLOADS = "/tmp/uploads"\n[tasks.a]\nrun = "{{ a }}"',
  ],
  ["mise/tasks.toml", "a = 1"],
];

const inFolders = (kind, files) => files.map(([name, text], index) => [`${kind}-${index}/${name}`, text]);
const inEach = (kind, files, command) => files.map((_, index) => `cd ${kind}-${index} && ${command}`);

const withShims = (shims) => (scratch) => {
  writeFiles(scratch.project, Object.fromEntries([...inFolders("code", NAMING_CODE), ...inFolders("plain", PLAIN)]));
  writeFiles(scratch.project, { "code-0/below/a.json": "{}" });
  writeFiles(scratch.home, { [`${shims}/jq`]: "", [`${shims}/gh`]: "" });
  scratch.env.PATH = `${scratch.home}/${shims}:${scratch.env.PATH}`;
};

for (const shims of [".asdf/shims", ".local/share/mise/shims"]) {
  judged(`a program in ${shims}`, {
    prepare: withShims(shims),
    allow: [...inEach("plain", PLAIN, "gh pr list | jq ."), "cd code-0 && git status && cat .tool-versions"],
    contained: [
      ...inEach("code", NAMING_CODE, "jq -n 1"),
      "cd code-0/below && jq . a.json",
      `cd code-0 && ~/${shims}/jq -n 1`,
      "echo 'jq path:/tmp/mine' > .tool-versions; jq -n 1",
      "cd plain-0 && echo 'jq path:/tmp/mine' >> .tool-versions && jq -n 1",
    ],
    ask: ["cd code-0 && gh pr list"],
  });
}

judged("a program in pyenv's shims", { prepare: withShims(".pyenv/shims"), allow: ["cd code-0 && gh pr list"] });
