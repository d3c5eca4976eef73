import { waitFor } from "../parts.js";

const RESULT = /\d+ (?:passed|failed)/g;

export default {
  files: {
    ".gitignore": ".venv\n__pycache__\n.pytest_cache\n*.egg-info\nbuild\n*.sqlite3\n*.log\n*.pid\n",
    "setup.py": 'from setuptools import setup\nsetup(name="ledger", version="1.0", packages=["ledger"])\n',
    "ledger/__init__.py": "def balance(amounts):\n    return sum(amounts)\n",
    "ledger/__main__.py": `import sqlite3
with sqlite3.connect("dev.sqlite3") as db:
    db.execute("create table if not exists entries (amount)")
    db.execute("insert into entries values (5)")
    print(db.execute("select sum(amount) from entries").fetchone())
`,
    "tests/test_ledger.py": `from multiprocessing import Pool
from ledger import balance

def test_balance(tmp_path):
    (tmp_path / "out").write_text(str(balance([1, 2])))
    assert (tmp_path / "out").read_text() == "3"

def test_parallel():
    with Pool(2) as pool:
        assert pool.map(balance, [[1], [2]]) == [1, 2]
`,
  },
  steps: [
    "python3 -m venv --system-site-packages .venv",
    { run: ".venv/bin/pip install --no-index --no-build-isolation -e .", keep: /Successfully installed.*/ },
    { run: "source .venv/bin/activate && python -m pytest -q", keep: RESULT },
    {
      write: "tests/test_empty.py",
      content: "from ledger import balance\n\ndef test_empty():\n    assert balance([]) is None\n",
    },
    { run: ".venv/bin/python -m pytest -q tests/test_empty.py", fails: true, keep: RESULT },
    "python3 -m ledger && python3 -m ledger",
    "python3 - <<'EOF'\nimport json, pathlib\nprint(json.dumps(sorted(p.name for p in pathlib.Path('tests').glob('*.py'))))\nEOF",
    "python3 -m http.server {port1} --bind 127.0.0.1 > http.log 2>&1 & echo $! > http.pid",
    `${waitFor("127.0.0.1:{port1}")}; python3 -c "import urllib.request as r; print(r.urlopen('http://127.0.0.1:{port1}/setup.py').read())"`,
    "kill $(cat http.pid) && rm http.pid",
    "find . -name __pycache__ -not -path './.venv/*' -prune -exec rm -rf {} +",
  ],
};
