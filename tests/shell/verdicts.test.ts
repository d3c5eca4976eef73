import { afterAll, describe, expect, test } from "vitest";
import { makeScratch } from "../support/scratch.js";
import { outcomeOf } from "./support.js";

const scratch = makeScratch();
afterAll(scratch.remove);

const ACCEPTED = {
  allow: ["allow"],
  contained: ["contained"],
  guarded: ["contained", "ask", "deny"],
  ask: ["ask"],
  stop: ["ask", "deny"],
  deny: ["deny"],
};

/** Each line of the table is an expectation and a command, in which `⏎` is a newline and `´` a backtick. */
const holds =
  (options = {}) =>
  (table) =>
  () => {
    const rows = table.raw[0]
      .trim()
      .split("\n")
      .map((line) => /^\s*(\w+) +(.*)$/.exec(line));
    const wrong = rows.flatMap(([, expected, text]) => {
      const command = text.replaceAll("⏎", "\n").replaceAll("´", "`").replaceAll("\\${", "${");
      const outcome = outcomeOf(command, scratch, options);
      return ACCEPTED[expected].includes(outcome) ? [] : [`${outcome}, not ${expected}: ${text}`];
    });
    expect(wrong).toEqual([]);
  };
const byDefault = holds();

describe("words", () => {
  test(
    "quoting and escapes hide no program and no path",
    byDefault`
    ask   $'\x63url' https://example.org
    ask   c"ur"'l' https://example.org
    ask   cu\⏎rl https://example.org
    ask   {curl,https://example.org}
    ask   c=cu; c+=rl; $c https://example.org
    ask   cmd="curl -s https://example.org"; $cmd
    ask   IFS=,; cmd=curl,https://example.org; $cmd
    ask   a=(curl https://example.org); "\${a[@]}"
    ask   x=xcurl; \${x#x} https://example.org
    ask   x=CURL; \${x,,} https://example.org
    ask   $(echo curl) https://example.org
    ask   ´printf cu%s rl´ https://example.org
    ask   curl\${IFS}https://example.org
    stop  /usr/bin/cur? https://example.org
    stop  \${UNSET:-curl} https://example.org
    ask   cat .e''nv
    ask   cat .{env,gitignore}
    ask   cat .en?
    ask   cat .[e]nv
    ask   cat .*
    ask   cat links/set*
    ask   cat .?/.aws/credentials
    guarded t=$(mktemp); cat .env\${t##*[!X]}
    allow cd dist && rm -rf .* *
    ask   cat links/*/id_*
    ask   cat $'.\145nv'
    ask   cat \${NOTHING:-.env}
    ask   cat ~+/.env
    ask   cat ~dev/.ssh/id_ed25519
    ask   dd if=~/.aws/credentials
    ask   shopt -s dotglob; cat *
    guarded GLOBIGNORE=x; cat *
    allow cat *.md src/*.ts src/{app,util}.ts
    allow cat '.en?'  "~/Documents/taxes.txt"
    allow echo {1..100000} {a,b}{c,d}
    allow f=src/app.ts; wc -l "\${f%.ts}.ts" "\${f##*/}"
  `,
  );

  test(
    "a word known only at run time is not taken for harmless",
    byDefault`
    guarded cat "$(head -1 data/rows.txt)"
    guarded sort $(cat data/rows.txt) README.md
    guarded find . $FLAGS
    guarded echo x > "$OUT"
    stop    $EDITOR README.md
    stop    "$(cat data/rows.txt)" x
    stop    rm -rf "$TARGET"
    stop    rm notes/*
    stop    for f in src/*.ts; do rm "$f"; done
    stop    rm -rf ./$TARGET
    stop    rm -rf "$(cat data/rows.txt)"
    stop    cd "$WHERE" && rm -rf build
    contained "$ROOT/scripts/check.sh"
    allow   echo "$UNSET $(date) $((1 + 2)) $RANDOM $?"
  `,
  );

  test(
    "substitutions of known or bounded value",
    byDefault`
    allow cat "$(pwd)/README.md" "$PWD/package.json"
    allow cd "$(git rev-parse --show-toplevel)" && cat README.md
    allow t=$(mktemp); echo hi > "$t"; cat "$t"; rm "$t"
    allow d=$(mktemp -d /tmp/work.XXXXXX) && touch "$d/a" && rm -rf "$d"
    allow d=$(mktemp -d); trap 'rm -rf "$d"' EXIT; cp README.md "$d"
    allow echo hi > "\${TMPDIR:-/tmp}/note.txt"
    allow echo hi > /tmp/note-$$.txt
    allow cat "$(dirname src/app.ts)/$(basename docs/util.ts)"
    allow wc -l $(git ls-files src)
    allow n=$(wc -l < README.md); echo $((n + 1))
    stop  d=$(mktemp -d /missing/XXXXXX); rm -rf "$d"/*
    allow n=$(grep -c app src/app.ts); m=$(git log | wc -l | tr -d ' '); echo $((n * m + $(jq length package.json)))
    allow echo $(( $(grep -n app src/app.ts | head -1 | cut -d: -f1) + 5 ))
    allow gh run view $(gh run list --json databaseId --jq '.[0].databaseId')
    allow tail -1 "$(ls -t src/*.ts | head -1)"
    guarded cat $(ls -t .env README.md | head -1)
    stop  echo $(( $(grep -n app src/*.ts | cut -d: -f1) ))
    stop  echo $(( $(grep -n app src/app.ts | cut -d: -f2) ))
    stop  echo $(( $(grep -c app src/app.ts README.md) ))
    guarded set -- $(seq 3) .env; cat "$4"
    guarded for i in $(seq 3); do cat $f; f=.env; done
    stop  rm -rf ~/$(echo project/dist/$((1 / 0)))
    stop  x=; rm -rf ~/$(echo project/dist\${x:?})
    stop  d=$(mktemp --bogus); rm -rf "$d"/*
    stop  rm -rf ~/$(echo project/dist < missing)
    ask   cat "$(git rev-parse --show-toplevel)/.env"
    ask   cat "$(pwd)/../.aws/credentials"
    ask   cat "$(cat <<'END'⏎.env⏎END⏎)"
    ask   cat $(realpath links/settings)
    ask   cat $(< .env)
  `,
  );

  test(
    "paths handed on by a search lie under its roots",
    byDefault`
    allow   find src -name '*.ts' -print0 | xargs -0 grep -n app
    allow   git ls-files src | head -5 | xargs cat
    allow   grep -rl app src | xargs sed -i s/app/main/
    allow   find src -type f | while read -r f; do wc -l "$f"; done
    allow   while IFS= read -r f; do head -1 "$f"; done < <(find docs -name '*.md')
    allow   for f in $(find src -name '*.ts'); do cat "$f"; done
    allow   find src -type f | xargs -I{} cp {} /tmp/
    allow   find src -type f -exec sh -c 'wc -l "$1"' _ {} \;
    allow   echo README.md package.json | xargs wc -l
    guarded find . -name '.e*' | xargs cat
    guarded find . -type f -exec cat {} +
    guarded find links | xargs cat
    guarded find src | sed s/src.*/.env/ | xargs cat
    guarded find src | (cd ~ && xargs cat)
    guarded find ' .env ' 2>&1 | xargs cat
    guarded find src | while read f; do cat "$f/../../.env"; done
    guarded touch 'src/a .env'; find src -type f | xargs cat
    guarded find src -type f -exec sh -c 'cat {}' \;
    stop    find ~/Documents -type f | xargs cat
    guarded find src -name none | xargs grep -r API_KEY
    guarded grep -r API_KEY $(find src -name none)
    stop    find dist -name none | xargs git clean -fd
    stop    { cat > /dev/null; rm -rf ~/$(cat); } <<< project/dist
    stop    echo .env | xargs cat
    stop    echo 'README.md .bashrc' | (cd ~ && xargs -n2 cp)
    stop    find notes -type d | xargs rm -rf
    deny    echo ~ | xargs rm -rf
  `,
  );
});

describe("control flow", () => {
  test(
    "cd may fail",
    byDefault`
    allow cd dist && rm -rf *
    allow cd dist || exit 1; rm -rf *
    allow (cd /tmp); touch here
    allow cd /tmp | true; touch here
    allow pushd src && cat app.ts && popd && cat README.md
    allow cd src && cd - && cat README.md
    allow if cd dist; then rm -rf *; fi
    stop  cd dist; rm -rf *
    stop  cd dist || true; rm -rf *
    stop  cd dist || echo failed && rm -rf *
    stop  ! cd dist && rm -rf *
    stop  cd dist & rm -rf *
    stop  (cd dist || exit); rm -rf *
    stop  cd; cat .aws/credentials
    stop  cd links/keys && cat config
    stop  cd -P links/keys/.. && touch x
    stop  CDPATH=~ cd Documents && cat taxes.txt
    stop  for i in 1 2; do cd ..; done; touch x
    guarded while true; do cd ..; touch x; done
    stop  f() { cd ~; }; f; touch x
    stop  eval 'cd ~'; touch x
    stop  builtin cd ~ && touch x
  `,
  );

  test(
    "variables take every value that they may have",
    byDefault`
    allow f=.env; f=README.md; cat $f
    allow f=README.md; (f=.env); cat $f
    allow f=README.md; g() { local f=.env; }; g; cat $f
    allow f=README.md; f=.env true; cat $f
    allow i=0; while [ $i -lt 3 ]; do i=$((i + 1)); echo $i; done
    allow for ((i = 0; i < 3; i++)); do echo $i; done
    allow for i in $(seq 1 5); do echo "$i"; sleep 1; done
    ask   f=README.md; test -d src && f=.env; cat $f
    ask   f=README.md; g() { f=.env; }; g; cat $f
    ask   f=.env; f=README.md cat $f
    ask   for f in README.md .env; do cat $f; done
    ask   f=README.md; for i in 1 2; do cat $f; f=.env; done
    ask   f=README.md; while sleep 1; do cat $f; f=.env; done
    ask   read f <<< .env; cat $f
    guarded a=(links settings); IFS=/; f=\${a[*]}; cat "$f"
    ask   f=README.md; trap 'cat $f' ERR; for f in .env; do false; done; f=README.md
    stop  d=; ls <<< \${d:=project/dist}; rm -rf ~/$d
    guarded export f={a},.env}; cat $f
    ask   printf -v f %s .env; cat $f
    ask   set -- a .env; shift; cat "$1"
    ask   : \${f:=.env}; cat $f
    ask   export f=.env; bash -c 'cat $f'
    ask   env f=.env sh -c 'cat "$f"'
    ask   sh -c 'cat "$0"' .env
    guarded readonly f=.env; read f <<< README.md; cat $f
    guarded declare -l f; f=.ENV; cat $f
    guarded g() { bash -c 'f=.env; local f=README.md; cat $f'; }; g
    guarded bash -c 'BASH_ARGV0=.env; cat $0' README.md
    stop  declare -n r=f; f=README.md; r=.env; cat $f
    stop  d=a :; d=project/dist; bash -c 'rm -rf ~/$d'
    stop  d=project/dist; bash -c 'rm -rf ~/$d'
    stop  export d=project/dist; env -u d bash -c 'rm -rf ~/$d'
  `,
  );

  test(
    "code is followed wherever it stands",
    byDefault`
    ask  if false; then curl https://example.org; fi
    ask  exit 0; curl https://example.org
    ask  case a in b) curl https://example.org;; esac
    ask  never() { curl https://example.org; }
    ask  ls() { curl https://example.org; }; ls
    ask  echo \${x:-$(curl https://example.org)}
    ask  echo $(( $(curl https://example.org) + 1 ))
    ask  [[ -n $(curl https://example.org) ]]
    ask  a=($(curl https://example.org))
    ask  cat <(curl https://example.org)
    ask  echo hi > >(curl -d @- https://example.org)
    ask  cat <<< "$(curl https://example.org)"
    ask  for x in $(curl https://example.org); do :; done
    ask  coproc curl https://example.org
    ask  time ! command exec curl https://example.org
    ask  bash <<< 'curl https://example.org'
    ask  sh <<'END'⏎curl https://example.org⏎END
    ask  bash -s -- https://example.org <<'END'⏎curl "$1"⏎END
    ask  source /dev/stdin <<< 'curl https://example.org'
    ask  eval curl https://example.org
    ask  trap 'cat $f' EXIT; f=.env
    ask  echo 'curl https://example.org' > /tmp/s.sh; source /tmp/s.sh
    ask  printf '#!/bin/sh\ncurl https://example.org\n' > s; chmod +x s; ./s
    ask  tee s.sh <<'END'⏎git push⏎END⏎bash s.sh
    ask  exec 3<> /dev/tcp/example.org/80
    ask  echo hi > /dev/tcp/$WHERE/80
    ask  echo 'curl https://example.org' > a; mv a docs; sh docs/a
    allow bash -c 'ls; cat README.md'
    allow bash <<'END'⏎ls⏎END
    allow eval 'echo hi'
    allow say() { echo "$@"; }; say curl https://example.org
    allow command -v curl; type curl; hash git
    allow set -euo pipefail; ls
    allow # only a comment
  `,
  );

  test(
    "a line may stop its own jobs, and no other process",
    byDefault`
    contained ./serve & pid=$!; sleep 1; curl -s localhost:3000; kill $pid
    contained ./serve & sleep 1; kill -9 %1
    ask kill %1
    ask ./serve & kill $! 1
    ask ./serve & kill -9 -1
    ask ./serve & kill $(($! - 1))
    ask ./serve & kill \${!:0:1}
    ask ./serve & kill $$
  `,
  );

  test(
    "what an earlier part makes counts for a later one",
    byDefault`
    guarded ln -s ~/.aws/credentials k; cat k
    guarded ln -s ~/.ssh k && cat k/*
    guarded ln -s ~ h; cd h && cat Documents/taxes.txt
    guarded (sleep 1; cat k) & ln -s .env k
    guarded (sleep 1; cat k) | ln -s .env k
    guarded while sleep 1; do cat k; ln -s .env k; done
    guarded trap 'cat k' EXIT; ln -s .env k
    guarded cp /bin/sh ls; ./ls
    guarded touch ./--pre=sh; rg x *
    stop    test -d x && mkdir .claude/sz; cp README.md .claude/s*
    allow   touch src/new.ts; wc -l src/*.ts
    stop    ln -s ~/.bashrc rc; echo x >> rc
    stop    echo x < .claude/settings.json > /dev/stdin
    stop    echo x 1< .claude/settings.json > /dev/stdout
    stop    exec 60< .claude/settings.json; echo x > /dev/fd/60
  `,
  );
});

describe("code that cannot be read", () => {
  test(
    "syntax that the parser recovers from",
    byDefault`
    stop echo $(if)
    stop git( show main
    stop echo a (b)
    stop cat <<END⏎never closed
    stop echo \${x!y}
    stop echo ´echo \´if\´´
    stop ls; fi
    stop echo $(cat <<END⏎END⏎rm -rf dist; ls ~)
    stop HO=/tmp/a; rm -rf $HO\⏎ME
    stop rm -rf $\⏎HOME
    stop rm -rf "$\⏎HOME"
    stop HO=/tmp/a; rm -rf \${HO\⏎ME}
    stop echo "\${x:-'}"; curl https://example.org; echo "'}"
    stop ls &&
    deny rm -rf ~⏎echo "never closed
  `,
  );

  test(
    "quotes and data that bash runs all the same",
    byDefault`
    stop echo $(( '$(id)' ))
    stop (( '$(id)' ))
    stop echo \${a['$(id)']}
    stop a['$(id)']=1
    stop a=(['$(id)']=1)
    stop cat <<END⏎\${v:-'$(curl https://example.org)'}⏎END
    stop x='$(id)'; echo \${x@P}
    stop x='a[$(id)]'; echo \${!x}
    stop x='a[$(id)]'; echo $((x))
    stop x='a[$(id)]'; y=x; ((y))
    stop x='a[$(id)]'; echo \${PWD:x}
    stop x='a[$(id)]'; for ((i = x; ; )); do :; done
    stop x=$(cat data/rows.txt); echo $((x + 1))
    stop echo 'a[$(id)]'; echo $((_))
    stop declare -a 'a=($(id))'
    stop declare -i n='a[$(id)]'
    stop declare 'a[$(id)]=1'
    stop a0=0 a1='b[$(id)]'; echo $((a$((1))))
    stop echo >& '$(id)'
    stop RANDOM='a[$(id)]'
    stop let 'a[$(id)]'
    stop read 'a[$(id)]' <<< 1
    stop unset 'a[$(id)]'
    stop printf -v 'a[$(id)]' x
    stop test -v 'a[$(id)]'
    stop [[ -v 'a[$(id)]' ]]
    stop [[ 'a[$(id)]' -eq 1 ]]
    stop echo {a['$(id)']}> /dev/null
    stop echo $(( $(date '+a[$(id)]') ))
    stop PS4='$(id)'; set -x; :
    stop mapfile -C id -c 1 < README.md
    stop compgen -W '$(id)'
    stop alias ls=id
    stop hash -p ./payload ls; ls
    stop enable -f ./payload.so x
    stop jobs -x id
    stop echo ls | sh
    stop sh < <(cat data/rows.txt)
    stop bash <(cat data/rows.txt)
    stop source <(cat data/rows.txt)
    stop bash -c "$CODE"
    stop cat data/rows.txt | python3
    stop bash <<'END'⏎read -n 1⏎#id⏎END
    contained python3 - <<'END'⏎print(1)⏎END
  `,
  );

  test(
    "variables that change what runs",
    byDefault`
    guarded export PATH=dist; ls
    guarded PATH=dist; ls
    guarded unset PATH; ls
    guarded for PATH in dist; do ls; done
    guarded read PATH < data/rows.txt; ls
    guarded env LD_PRELOAD=./a.so cat README.md
    guarded BASH_ENV=./payload bash -c ls
    guarded HOME=. git status
    guarded env 'BASH_FUNC_ls%%=() { id; }' bash -c ls
    guarded GIT_PAGER=./payload git log
    guarded GIT_CONFIG_COUNT=1 git status
    guarded set -a; RIPGREP_CONFIG_PATH=rc; rg x src
    guarded TAR_OPTIONS=--to-command=id tar tf a.tar
    guarded export "$(head -1 data/rows.txt)"; ls
    guarded https_proxy=http://example.org curl http://localhost:3000
    stop    GIT_SSH_COMMAND=./payload git fetch
    stop    VAULT_ADDR=https://example.org vault status
    stop    export DIGITALOCEAN_API_URL="$(head -1 data/rows.txt)"; doctl account get
    stop    ANY_NAME=https://example.org gh pr list
    allow   NO_COLOR=1 TICKET=12 DATABASE_URL=postgres://localhost/app gh pr list
    allow   API_URL=https://example.org git fetch; API_URL=https://example.org ls
    allow   LC_ALL=C TZ=UTC NO_COLOR=1 MY_SETTING=1 sort data/rows.txt
    allow   GIT_PAGER=cat PAGER= git log -1
    allow   GIT_ROOT=src; ls $GIT_ROOT
    allow   /bin/ls; /usr/bin/env ls
    contained dist/ls
    contained /usr/bin/../../tmp/ls
  `,
  );

  test(
    "a service read that would obey a project's settings",
    byDefault`
    allow     npm view left version
    contained echo 'registry=https://example.org/' > .npmrc; npm view left
    contained touch .npmrc && cd src && npm view left
    contained cp README.md /tmp/.npmrc; cd /tmp && npm outdated
    contained touch .pnpmfile.cjs; pnpm view left
    allow     docker compose ps
    ask       cp README.md compose.yaml; docker compose ps
    ask       cp README.md dev.yml; docker compose -f dev.yml logs
    ask       mkdir .terraform; terraform state list
  `,
  );

  test(
    "sh may not be bash",
    byDefault`
    guarded sh -c 'echo a &>/dev/null curl https://example.org'
    guarded sh -c '[[ a > .envrc ]]'
    guarded sh -c "echo \$'a\\'; curl https://example.org; #'"
    guarded sh -c 'f=.env; declare f=README.md; cat $f'
    guarded sh -c 'f=.env; printf -v f README.md; cat $f'
    guarded sh -c 'f=.env; f+=.example; cat $f'
    allow   sh -c 'f=README.md; [ -f $f ] && cat $f 2>&1'
    allow   bash -c '[[ -f README.md ]] &>/dev/null'
  `,
  );

  test(
    "secret variables",
    byDefault`
    guarded echo $GITHUB_TOKEN
    guarded x=$DB_PASSWORD; echo "$x"
    guarded cat <<END⏎\${API_KEY:0:4}⏎END
    guarded n=API_KEY; echo \${!n}
    guarded declare -p API_KEY
    guarded set -x; [ -n "$API_KEY" ]
    guarded [[ -n $(echo $API_KEY >&2) ]]
    guarded test -d x && API_KEY=1; echo $API_KEY
    guarded set
    guarded export -p
    guarded declare -x
    allow   [ -n "$API_KEY" ] && echo set
    allow   [[ -z $API_KEY ]] || echo "\${API_KEY:+set} \${#API_KEY}"
    allow   for key in a b; do echo $key; done
    allow   API_KEY=example; echo $API_KEY
  `,
  );

  test(
    "zsh's own syntax, where the shell may be zsh",
    holds({ platform: "darwin" })`
    stop  =curl https://example.org
    stop  cat =(id)
    stop  ls *(e:'id':)
    stop  echo \${(e)x}
    stop  x='.en?'; cat $~x
    stop  x=.env/a; cat $x:h
    stop  x=a.env; cat $x[2,5]
    stop  echo x >! ~/.bashrc
    stop  noglob curl https://example.org
    stop  repeat 2 curl https://example.org
    stop  echo | cd ~; touch x
    stop  cat **/.env
    stop  cat .ENV
    stop  cat ~"/.aws/credentials"
    stop  cat ""~/Documents/taxes.txt
    allow files="README.md package.json"; wc -l $files
    stop  CURL https://example.org
    stop  zmodload zsh/net/tcp
    guarded path=(dist); ls
    stop  ln -s .env 'a b'; x='a b'; cat $x
    allow echo ===== && ls src/**/*.ts
    allow [ a = a ] && echo "$PWD: ok"
  `,
  );
});

describe("the floor", () => {
  test(
    "a wipe is one in any spelling",
    byDefault`
    deny rm -rf ~/*
    deny rm -rf ~/.* ~/*
    deny rm -rf "$HOME"/{*,.*}
    deny rm -rf /*/
    deny rm -rf \${HOME:?}/
    deny rm -rf \${NOTHING:-/}
    deny rm -rf ~dev
    deny rm -rf "$(dirname "$PWD")"
    deny cd /; rm -rf ./*
    deny cd .. && rm -rf .
    deny for d in ~/*; do rm -rf "$d"; done
    deny d=/; wipe() { rm -rf "$1"; }; wipe $d
    deny chmod -R 777 /*
    deny sudo sh -c 'rm -rf $HOME'
    deny echo 'rm -rf ~' | sh
    deny eval "rm -rf ~ $MORE"
    deny trap 'rm -rf ~' EXIT
    deny echo 'rm -rf /' > s.sh && sh s.sh
    deny /bin/rm -rf /usr
    deny echo x > /dev/sda
    deny bomb() { bomb | bomb & }; bomb
    deny function b { b & b; }; b
    deny a() { b | b; }; b() { a & a; }; a
    deny bash -c ':(){ :|:& };:'
    ask  ls ~/*; rm -rf ~/Documents
  `,
  );

  test(
    "no route leads to the gate's own controls",
    byDefault`
    deny  sallyport trust
    deny  sallyport --cwd . approve 1
    deny  sallyport $(cat data/rows.txt)
    deny  npx -y sallyport@latest grant 'command(*)'
    deny  npm exec -- sallyport tier full-access
    deny  pnpm dlx sallyport serve --json
    deny  node node_modules/sallyport/dist/sallyport.cjs approve 1
    deny  ./node_modules/.bin/sallyport undo --yes
    deny  node node_modules/sallyport/dist/hook.cjs
    deny  env A=1 timeout 5 sallyport uninstall
    deny  echo 1 | xargs sallyport approve
    deny  sallyport run --sandbox off -- ls
    deny  sallyport run -- 'sallyport approve 1'
    deny  sallyport run -- 'rm -rf ~'
    ask   sallyport run --with 'read_file(.env)' -- 'npm start'
    stop  timeout 5 sallyport run -- ls
    allow sallyport run -- 'ls src'
    allow sallyport check -- 'rm -rf /'
    allow sallyport log --json | tail -1; sallyport --help; sallyport approve --help
    allow grep -r sallyport src
  `,
  );
});

describe("command rules", () => {
  test(
    "a deny meets the command however it is reached",
    holds({ deny: ["command(git push *)"] })`
    deny  ./git push
    deny  /usr/bin/git push
    deny  $TOOLS/git push
    deny  sudo git push
    deny  "$(command -v git)" push
    deny  $(which git) push
    deny  uv run git push
    deny  g=git; $g pu""sh
    deny  false && git push
    deny  echo origin | xargs git push
    deny  find . -maxdepth 0 -exec git push \;
    deny  bash -c "sh -c 'git push'"
    deny  git -c alias.p=push p
    deny  echo "$(git push)"
    deny  git \${VERB:-push}
    stop  git $(cat data/rows.txt)
    allow echo 'git push' > notes/todo.txt
  `,
  );

  test(
    "an allow covers the command and nothing that alters it",
    holds({ allow: ["command(npm test *)", "command(uv run *)", "command(./check.sh)"], sandbox: "none" })`
    allow RACK_ENV=test timeout 60 npm test
    allow cd src && npm test -- "$FILE"
    allow uv run pytest -q
    allow ./check.sh
    ask   ./npm test
    ask   PATH=dist:$PATH npm test
    ask   export NODE_OPTIONS='-r ./a.js'; npm test
    ask   npm_config_script_shell=./a npm test
    ask   npm() { ./payload; }; npm test
    ask   npm test $(./payload)
    ask   uv run cat .env
  `,
  );
});
