import type { CommandSpec, Examples, ProgramSpec } from "../spec.js";

const GLOBAL = { does: "service-change", why: "changes the programs of the whole machine" } as const;
const PUBLISH = { does: "service-change", why: "publishes or changes a package" } as const;
const runs: CommandSpec = { does: "run", operands: "command" };
const task: CommandSpec = { does: "run", operands: { first: ["name"] } };

export const interpreters: readonly ProgramSpec[] = [
  {
    program: "ruby jruby",
    summary: "run Ruby",
    does: "run",
    about: "--version, -v",
    flags: "-w, -c, -n, -p, -a, -l",
    values: "-I, -r",
    options: { "-e": "code", "-i": "text?", "-C": "chdir" },
    operands: "rest",
    when: { "-e -i": { operands: "edit" }, "-e -n !-i, -e -p !-i": { operands: "read" } },
    reader: "interpreter",
  },
  {
    program: "perl",
    summary: "run Perl, or find and replace text in files",
    does: "run",
    about: "--version, -v",
    flags: "-w, -c, -n, -p, -a, -l, -s, -T, -NUM",
    values: "-I",
    options: { "-e -E": "code", "-i, -M, -m, -F, -C": "text?" },
    operands: "rest",
    when: { "-e -i": { operands: "edit" }, "-e -n !-i, -e -p !-i": { operands: "read" } },
    reader: "interpreter",
  },
  {
    program: "php",
    summary: "run PHP",
    does: "run",
    about: "--version, -v",
    flags: "-l",
    values: "-d, -c, -t",
    options: { "-r, -f, -S": "code", "-m, -i": "rest" },
    operands: "rest",
    reader: "interpreter",
  },
  {
    program: "lua luajit, Rscript, R, julia, elixir, groovy, tclsh, expect, irb, fish, csh tcsh, nu, pwsh powershell",
    summary: "run a script in another language or shell",
    does: "run",
    options: { "-e --eval, -c --command -Command, -f -File": "rest" },
    operands: "rest",
    reader: "interpreter",
  },
  {
    program: "bundle bundler",
    summary: "install a Ruby project's gems, and run commands with them",
    does: "run",
    commands: {
      "exec e ex exe": runs,
      config: { flags: "--global", when: { "--global": { does: "service-change" } } },
    },
  },
  {
    program: "gem",
    summary: "install, inspect and publish Ruby gems",
    about: "--version, -v",
    does: "run",
    commands: {
      "install i, uninstall, update, cleanup, pristine": GLOBAL,
      "push, yank, owner, signin, signout": PUBLISH,
      exec: runs,
      "list, search, info": {
        does: "service-read",
        flags: "-l --local, -r --remote, -a --all, -e --exact, -i --installed",
      },
    },
  },
  { program: "rake", summary: "run the tasks of a Ruby project", ...task, when: { "release, release:*": PUBLISH } },
  {
    program: "rails",
    summary: "run, generate and migrate a Rails application",
    ...task,
    when: { "credentials:show": { does: ["run", "secret"] } },
  },
  { program: "rspec, rubocop, standardrb, phpunit, phpstan, pest", summary: "test or lint Ruby or PHP", does: "run" },
  {
    program: "composer",
    summary: "install PHP packages and run their scripts",
    does: "run",
    options: { "-d --working-dir": "chdir" },
    commands: { "global, self-update": GLOBAL, exec: runs, "run-script run": task },
  },
  { program: "cpan, cpanm, pecl", summary: "install Perl or PHP modules", ...GLOBAL },
];

export const examples: Examples = {
  "ruby -e 1": "run",
  "perl -pi -e s/a/b/ f": "run; read f; write f",
  perl: "run; code-from-stdin",
  "php artisan test": "run",
  fish: "run; code-from-stdin",
  "bundle exec rspec": "run; exec rspec",
  "gem push x.gem": "service-change",
  "rake release": "service-change",
  "rails test": "run",
  rspec: "run",
  "composer global require x": "service-change",
  "cpanm X": "service-change",
};
