import type { CommandSpec, Examples, ProgramSpec } from "../spec.js";
import { DELETES, GLOBAL, PUBLISH, runs } from "./common.js";

const pipInstall: CommandSpec = {
  flags: "--user, --system, --break-system-packages, -U --upgrade, -q --quiet, -y --yes",
  values: "-r --requirement, -e --editable, -c --constraint, -i --index-url, -t --target",
  when: { "--user, --system, --break-system-packages": GLOBAL },
};
const uvTool: CommandSpec = {
  does: "run",
  values: "--from, -w --with, -p --python, --spec, --index",
  operands: "rest",
  reader: "package-runner",
};

export const python: readonly ProgramSpec[] = [
  {
    program: "python python3 py, pypy pypy3, ipython",
    summary: "run Python",
    does: "run",
    about: "--version, -V",
    flags: "-u, -B, -I, -E, -O, -s, -S, -q, -v, -b, -P",
    values: "-W, -X",
    options: { "-c, -m --module": "rest", "-i": "code-from-stdin" },
    operands: "rest",
    reader: "interpreter",
  },
  {
    program: "pip pip3",
    summary: "install and list Python packages",
    about: "--version, -V",
    does: "run",
    abbreviates: true,
    commands: {
      "install, uninstall": pipInstall,
      "list, show": { does: "nothing", flags: "-f --files, -e --editable", values: "--format", operands: "text" },
      config: { commands: { "set, unset, edit": "service-change" } },
    },
  },
  {
    program: "uv",
    summary: "run Python projects, and install, build and publish their packages",
    does: "run",
    about: "--version, -V",
    flags: "-q --quiet, -v --verbose, -n --no-cache, --offline, --no-progress, --native-tls",
    values: "--project, -p --python, --color, --cache-dir, --config-file",
    options: { "--directory": "chdir" },
    commands: {
      run: {
        ...runs,
        flags: `--frozen, --locked, --no-sync, --isolated, --no-project, --all-extras, --all-groups, --all-packages, --no-dev, --dev,
          --active, -m --module, -s --script`,
        values:
          "-w --with, --with-editable, --with-requirements, --extra, --group, --only-group, --no-group, --package, --index",
        options: { "--env-file": "read" },
        when: { "-": { does: ["run", "code-from-stdin"] } },
      },
      pip: { commands: { "install, uninstall, sync": pipInstall } },
      tool: { commands: { run: uvTool, "install, uninstall, upgrade, update-shell": GLOBAL } },
      python: {
        commands: {
          install: { ...GLOBAL, options: { "-i --install-dir": "write-tree" }, when: { "-i": { does: "run" } } },
          "uninstall, upgrade, update-shell": GLOBAL,
        },
      },
      self: { commands: { update: GLOBAL } },
      auth: { does: "service-change", commands: { token: "secret" } },
      publish: PUBLISH,
    },
  },
  { program: "uvx", summary: "run the program of a Python package", ...uvTool },
  { program: "pipx", summary: "install or run Python programs", ...GLOBAL, commands: { run: uvTool, list: "run" } },
  {
    program: "poetry, pdm, hatch, pipenv, rye, flit, pixi, maturin",
    summary: "manage, run and publish a Python project",
    does: "run",
    options: { "-C --directory": "chdir" },
    commands: { run: runs, "publish, upload": PUBLISH, "self, global": GLOBAL },
  },
  {
    program: "twine",
    summary: "upload Python packages",
    does: "service-change",
    commands: { check: "run", upload: PUBLISH },
  },
  {
    program: "conda, mamba, micromamba",
    summary: "manage conda environments and packages",
    does: "run",
    values: "-n --name, -p --prefix, -c --channel",
    groups: "env",
    commands: {
      run: { ...runs, flags: "--no-capture-output, --live-stream" },
      // The environment at a prefix is a tree that is written, and is judged by where it lies.
      "install, create, remove uninstall, update upgrade": {
        ...GLOBAL,
        flags: "-y --yes, -q --quiet, -d --dry-run, --all",
        values: "-f --file",
        options: { "-p --prefix": "write-tree" },
        when: { "-p !-n, -d": { does: "run", why: "runs the install scripts of packages" } },
      },
      "init, clean": GLOBAL,
    },
  },
  {
    program: "pyenv, rbenv, asdf, goenv, jenv, sdk, rvm",
    summary: "install and choose versions of a language",
    does: "run",
    commands: { exec: runs, "install, uninstall, global, plugin, default": GLOBAL },
  },
  {
    program:
      "pytest py.test, tox, nox, mypy, pyright, ruff, black, isort, flake8, pylint, coverage, jupyter, uvicorn, sphinx-build",
    summary: "test, lint, format, check or serve Python",
    does: "run",
  },
  {
    program: "mkdocs",
    summary: "build or publish documentation",
    does: "run",
    commands: { "gh-deploy": { does: "service-change", destroys: "publishes the site, over the present one" } },
  },
  {
    program: "pre-commit, lefthook, husky, prek",
    summary: "run or install git hooks",
    does: "run",
    commands: { "install, uninstall, init": { does: "service-change", why: "changes the repository's git hooks" } },
  },
  {
    program: "huggingface-cli hf, wandb, modal, kaggle",
    summary: "upload, deploy or log in to a machine learning service",
    does: "service-change",
    commands: { download: "run" },
    when: { "delete, delete-*, rm": DELETES },
  },
];

export const examples: Examples = {
  "python3 -c 1": "run",
  "python3.12 app.py -c": "run",
  "python3 -": "run; code-from-stdin",
  "python -m pip install --user x": "run; exec pip install --user x",
  "python3 --version": "",
  "pip install -r requirements.txt": "run",
  "pip install --break-sys x": "service-change",
  "uv run --with x rm -rf y": "run; exec rm -rf y",
  "uv tool install x": "service-change",
  "uvx twine==5 upload x": "run; exec twine upload x",
  "pipx install x": "service-change",
  "poetry run pytest -x": "run; exec pytest -x",
  "twine upload x": "destructive service-change",
  "conda env remove -n x": "service-change",
  "pyenv install 3.12": "service-change",
  "pytest -x": "run",
  "mkdocs gh-deploy": "destructive service-change",
  "pre-commit run -a": "run",
  "hf upload x": "service-change",
  "twine check x": "run",
  "micromamba create -y -p ./.conda python": "run; write-tree ./.conda",
  "conda env create -f environment.yml --prefix env": "run; write-tree env",
};
