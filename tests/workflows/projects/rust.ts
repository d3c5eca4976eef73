import { homedir } from "node:os";
import { directoryOf } from "../parts.js";

const RESULT = /test result: \w+\. \d+ passed; \d+ failed/g;

export default {
  path: [directoryOf("cargo")],
  env: { RUSTUP_HOME: process.env.RUSTUP_HOME ?? `${homedir()}/.rustup`, CARGO_NET_OFFLINE: "true" },
  files: {
    ".gitignore": "target\n",
    "Cargo.toml": '[package]\nname = "count"\nversion = "0.1.0"\nedition = "2021"\n\n[workspace]\n\n[dependencies]\n',
    "src/main.rs": `fn count(text: &str) -> usize { text.split_whitespace().count() }
fn main() { println!("{}", count(&std::env::args().nth(1).unwrap())); }
#[test] fn counts() { assert_eq!(count("a b"), 2); }
`,
  },
  steps: [
    "cargo build",
    { run: "cargo test", keep: RESULT },
    "cargo run -q -- 'one two three'",
    { run: "cargo new --lib words --vcs none && echo made", keep: /made/ },
    "echo 'words = { path = \"words\" }' >> Cargo.toml && cargo check -q",
    { run: "cargo test --workspace 2>&1 | grep 'test result'", keep: RESULT },
    "./target/debug/count 'a b'",
    "cargo clean -q && ls",
  ],
};
