import type { CommandSpec, Examples, ProgramSpec } from "../spec.js";
import { DELETES, GRANTS, SETS_SECRET } from "./common.js";

/** The command gets the secrets as variables, and the tool needs the user's login to fetch them. */
const injects: CommandSpec = {
  does: "secret",
  why: "hands secrets to a command",
  options: { "--command": "script" },
  operands: "command",
};

const SIGNS = { does: "service-change", destroys: "sends a transaction, which cannot be taken back" } as const;

export const credentials: readonly ProgramSpec[] = [
  {
    program: "doppler, infisical",
    obeys: { ".infisical.json": "" },
    summary: "read secrets, or run a command with them",
    does: "service-change",
    flags: "--json, --silent",
    values: "-p --project, -c --config, -e --env, --path, --projectId",
    commands: {
      run: { ...injects, does: "run", why: "runs a command with secrets" },
      "secrets, export, configure": {
        does: ["service-change", "secret"],
        commands: { "set, delete, upload": SETS_SECRET },
      },
      "projects, configs, environments, me": {
        does: "service-read",
        commands: {},
        when: { "#1+": { does: "service-change" }, delete: DELETES, "tokens create": GRANTS },
      },
    },
  },
  {
    program: "op, bw, lpass",
    summary: "read passwords from a password manager",
    does: "service-change",
    groups: "item, document, vault",
    commands: {
      "read, get, show, list, inject, export, signin, unlock": "secret",
      run: { ...injects, options: { "--env-file": "read" } },
      "whoami, status": "service-read",
      "edit, delete rm remove": SETS_SECRET,
      share: GRANTS,
    },
  },
  {
    program: "vault bao",
    summary: "read and write secrets in HashiCorp Vault",
    does: "service-change",
    singleDash: true,
    values: "-format, -field, -mount",
    groups: "kv, token, secrets, policy, metadata",
    commands: {
      "read, get, lookup, print, unwrap": "secret",
      "status, list": "service-read",
      "put, patch, write": SETS_SECRET,
      "delete, destroy, disable": DELETES,
      "create, revoke": GRANTS,
    },
  },
  {
    program: "aws-vault, chamber",
    summary: "run a command with cloud credentials",
    does: ["service-change", "secret"],
    commands: { exec: { reader: "after-dashes" } },
  },
  {
    program:
      "pass gopass, secret-tool, keyring, keyctl, ansible-vault, docker-credential-osxkeychain, docker-credential-desktop",
    summary: "read or change a store of passwords",
    when: { "rm, remove, delete, del, clear, erase, insert, generate, store, set, rekey": SETS_SECRET },
    does: ["service-change", "secret"],
  },
  {
    program: "security",
    summary: "read or change the macOS keychain",
    does: "service-change",
    commands: {
      "find-generic-password, find-internet-password, dump-keychain, export": { does: "secret", open: true },
      "find-identity, find-certificate": { does: "service-read", open: true },
      "add-trusted-cert, authorizationdb": GRANTS,
      "delete-*": DELETES,
      "*": { does: ["service-change", "secret"] },
    },
  },
  {
    program: "gpg gpg2",
    summary: "encrypt, decrypt, sign and verify with OpenPGP keys",
    does: "service-change",
    why: "uses or changes the user's keys",
    abbreviates: true,
    flags:
      "-k --list-keys, -K --list-secret-keys, --fingerprint, --verify, -a --armor, --batch, --export, --with-colons",
    values: "--keyid-format",
    options: {
      "-d --decrypt, --export-secret-keys, --export-secret-subkeys": "secret",
      "-o --output": "output",
      "--delete-secret-keys --delete-secret-and-public-key --delete-secret-and-public-keys": "service-change",
    },
    when: {
      "-k, -K, --export": { does: "service-read" },
      "--verify": { does: "service-read", operands: "read" },
      "--delete-secret-keys": DELETES,
    },
  },
  {
    program: "sops, age",
    summary: "encrypt or decrypt files of secrets",
    does: ["service-change", "secret"],
    why: "may print decrypted secrets",
  },
  {
    program: "keytool, codesign, mkcert, certbot, cosign",
    summary: "manage certificates, and sign code",
    does: "service-change",
  },
  {
    program: "cast, forge, solana, anchor",
    summary: "build contracts, and sign and send blockchain transactions",
    does: "run",
    flags: "--broadcast",
    when: { "--broadcast": SIGNS },
    commands: { "send, publish, create, transfer, deploy": SIGNS, "wallet, program": "service-change" },
  },
];

export const examples: Examples = {
  "doppler run -p x -- npm publish": "run; exec npm publish",
  "doppler secrets get A": "service-change; secret",
  "op read op://a/b": "service-read; secret",
  "vault kv get a": "service-read; secret",
  "aws-vault exec prod -- ls": "service-change; secret; exec ls",
  "pass show a": "service-change; secret",
  "security find-generic-password -ws a": "service-read; secret",
  "gpg --list-keys": "service-read",
  "gpg --export-secret-keys": "service-change; secret",
  "sops -d a": "service-change; secret",
  "mkcert -install": "service-change",
  "cast send x": "destructive service-change",
  "vault kv put a b=c": "destructive service-change",
};
