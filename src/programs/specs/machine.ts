import type { CommandSpec, Examples, Names, ProgramSpec } from "../spec.js";
import { GLOBAL, openRead } from "./common.js";

const BREW_PLACES = "--prefix, --cellar, --caskroom, --cache, --repository, --repo, --env, --config";
/** With more operands, the first could be a command that is not listed. */
const BREW_PLACE_ASKED = `${BREW_PLACES.replaceAll(/--\w+/g, "$&= #0")}, --prefix= #1, --cellar= #1, --cache= #1`;
/** A path, or a formula of a tap, is Ruby that would be loaded. */
const RUBY = "*/*, *.rb, *.json, *.tar.gz";
const brewQuery: CommandSpec = {
  ...openRead,
  options: { "--github, --graph": "service-change", "--brewfile": "code?" },
  when: { [RUBY]: { does: "run" } },
};

const packageManager = (program: Names, dryRun: Names): ProgramSpec => ({
  program,
  summary: "search, list and install system packages",
  ...GLOBAL,
  flags: `-y --yes, -q --quiet, --installed, --upgradable --upgradeable, --all-versions, --names-only, ${dryRun}`,
  helps: "--help",
  commands: {
    "list, search, show, info, policy, depends, rdepends, madison, showpkg, pkgnames, repolist, provides":
      "service-read",
    "install, remove, purge, upgrade, dist-upgrade, full-upgrade, autoremove": {
      when: { [dryRun]: { does: "service-read" } },
    },
    update: {},
  },
});

export const machine: readonly ProgramSpec[] = [
  {
    program: "which, whereis, whatis, apropos",
    summary: "find where a program is",
    flags: "-a, -s, -b",
    operands: "text",
  },
  {
    program: "uname, id, groups, logname, uptime, free, vm_stat, sw_vers, lsb_release, lscpu, locale, getconf, tput",
    summary: "describe the machine or the user",
    open: true,
    operands: "text",
  },
  {
    program: "who, w, users, vmstat, iostat, lsblk, findmnt, lsmod, lsusb, system_profiler, netstat",
    summary: "show who is logged in, and the machine's load, devices and connections",
    ...openRead,
    operands: "read",
  },
  {
    program: "hostname",
    summary: "print the machine's name",
    flags: "-s --short, -f --fqdn, -d, -i, -I",
    when: { "#1+": { does: "service-change" } },
  },
  {
    program: "date gdate",
    summary: "print the date and time",
    abbreviates: true,
    flags: "-u --utc --universal, -R --rfc-email, -j, +WORD",
    values: "-d --date, -v, --rfc-3339",
    options: { "-I --iso-8601": "text?", "-r --reference": "list", "-f --file": "read", "-s --set": "service-change" },
    when: { "#1+ !-j": { does: "service-change", why: "sets the clock" }, "-j": { operands: "text" } },
    reader: "date",
  },
  { program: "bc", summary: "calculate", flags: "-l --mathlib, -q --quiet", operands: "read" },
  {
    program: "man",
    summary: "read a program's manual",
    flags: "-k, -f, -w, -a",
    operands: "text",
    when: { "*/*": { operands: "read" } },
  },
  {
    program: "getent",
    summary: "look up users, groups and hosts",
    does: "service-read",
    when: { "*shadow": { does: "secret" }, "*hosts*": { operands: { first: ["text"], each: "fetch" } } },
  },
  {
    program: "nvidia-smi",
    summary: "show the state of GPUs",
    does: "service-read",
    flags: "-L, -q",
    values: "--query-gpu, --query-compute-apps, --format, -i",
    when: { "#1+": { does: "service-change" } },
  },
  {
    program: "open, xdg-open, code, cursor, osascript, say, notify-send, screencapture, pbcopy, xclip, xsel, wl-copy",
    summary: "open a file, URL or application, or use the desktop and its clipboard",
    does: "service-change",
    why: "acts on the user's desktop",
  },
  {
    program: "pbpaste, wl-paste",
    summary: "print the clipboard",
    does: "secret",
    why: "prints the clipboard, which may hold a password",
    about: "",
  },
  { program: "vim vi nvim, nano, emacs, ed, ex", summary: "edit files", does: "run" },
  {
    program: "brew",
    summary: "Homebrew: search, list and install programs",
    ...GLOBAL,
    about: "--version, -v, --help, -h",
    helps: "--help, -h",
    abbreviates: true,
    flags: BREW_PLACES,
    when: { [BREW_PLACE_ASKED]: { does: "service-read" }, [RUBY]: GLOBAL },
    commands: {
      [`list ls, info abv, outdated, deps, uses, leaves, desc, options, missing, cat, formula, formulae, casks, commands,
        command, config, doctor dr, shellenv, which-formula, linkage, log, help`]: brewQuery,
      "search, tap-info": { ...brewQuery, when: undefined },
      tap: { when: { "#0": { does: "service-read" } } },
      analytics: { commands: { state: "service-read" }, when: { "#0": { does: "service-read" } } },
      services: {
        flags: "--json, --all",
        commands: { "list ls, info": "service-read" },
        when: { "#0": { does: "service-read" } },
      },
      bundle: { commands: { "list, check": "run" } },
      "style, audit, readall": "run",
      "install, upgrade, cleanup, autoremove, link ln, unlink": {
        flags: "-n --dry-run, --cask, --formula",
        when: { "-n": { does: "service-read" }, [RUBY]: GLOBAL },
      },
      "uninstall remove rm": { flags: "--zap", when: { "--zap": { destroys: "deletes the application's data too" } } },
      "update, reinstall, pin, unpin, untap": {},
    },
  },
  packageManager("apt, apt-get, apt-cache, aptitude, apk", "-s, --simulate, --dry-run"),
  packageManager("dnf, yum, zypper, snap, flatpak, port", "--dry-run"),
  {
    program: "dpkg, dpkg-query",
    summary: "list or install Debian packages",
    ...GLOBAL,
    flags: "-l --list, -L --listfiles, -s --status, -S --search, -W --show, --print-architecture",
    when: { "-l, -L, -s, -S, -W, --print-architecture": { does: "service-read" } },
  },
  {
    program: "pacman",
    summary: "query or install Arch packages",
    ...GLOBAL,
    flags: "-Q --query, -F --files, -S --sync, -i --info, -l --list, -o, -q, -e, -s --search, -x, -m, -t",
    when: { "-Q, -F, -S -s, -S -i, -S -l": { does: "service-read" } },
  },
  {
    program: "xcode-select",
    summary: "show or choose the Xcode tools",
    ...GLOBAL,
    about: "-p, --print-path, --version",
  },
  {
    program: "yay, rpm, nix-env, winget, choco, mas, add-apt-repository",
    summary: "install system packages",
    ...GLOBAL,
  },
  {
    program: "claude, codex, gemini, opencode, aider, cursor-agent",
    summary: "start another AI coding agent",
    does: "run",
    about: "",
    commands: {
      "mcp, config, plugin, extensions, login, logout, auth, update, install": {
        does: "service-change",
        why: "changes an agent's settings",
        commands: { "list, status": "run" },
      },
    },
  },
];

export const examples: Examples = {
  "which -a node": "",
  "uname -a": "",
  "netstat -an": "service-read",
  "hostname new": "service-change",
  "date -u +%s": "",
  "date 0101000025": "service-change",
  "bc -l": "",
  "man -Pless ls": "run",
  "getent shadow": "service-read; secret",
  "nvidia-smi": "service-read",
  "open a": "service-change",
  pbpaste: "service-read; secret",
  "pbpaste --help": "run",
  "vim a": "run",
  "apt list --installed": "service-read",
  "apt-get -s install jq": "service-read",
  "port -s install jq": "service-change",
  "dpkg -i a.deb": "service-change",
  "pacman -S jq": "service-change",
  "pacman -Ss jq": "service-read",
  "pacman -Fy": "service-change",
  "pacman -Qo a": "service-read",
  "rpm -i a.rpm": "service-change",
  "xcode-select -p": "",
  "claude mcp add x": "service-change",
  "brew info jq": "service-read",
  "brew deps --direct --include-build jq": "service-read",
  "brew info ./jq.rb": "run",
  "brew info --git jq": "service-change",
  "brew --prefix jq": "service-read",
  "brew cleanup -n": "service-read",
  "brew tap a/b": "service-change",
  "brew install jq": "service-change",
};
