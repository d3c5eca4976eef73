import fc from "fast-check";

// Scripts from here are run by a real bash. They name only the programs below and shell builtins, change directory
// only to the fixture's own folders, and write only to names that start with `o` inside it.

/** `yep` succeeds, `nope` fails, `say` prints its arguments, and `peek` records the first line of its input. */
export const STUBS = ["yep", "nope", "say", "peek"];

/** Real programs that have a spec, so that analysis vouches for all that they do. */
export const TRUSTED = "basename cat cp dirname env find grep head nice sed seq sort tee touch xargs".split(" ");

export const FILES = ["a.txt", "b.txt", "c d.txt", "-n.txt", ".hid.txt", "sub/e.txt", "sub/deep/f.txt", "home/g.txt"];

const pick = (...items) => fc.constantFrom(...items);
const template = (strings, ...parts) =>
  fc.tuple(...parts).map((values) => strings.reduce((text, piece, index) => text + values[index - 1] + piece));
const joined = (item, separator, minLength, maxLength) =>
  fc.array(item, { minLength, maxLength }).map((items) => items.join(separator));
const weighted = (...pairs) => fc.oneof(...pairs.map(([weight, arbitrary]) => ({ weight, arbitrary })));
const quote = (text) => `'${text.replaceAll("'", "'\\''")}'`;

const name = pick("x", "y", "z");
const stub = pick("yep", "nope", "say");
const plain = pick("a", "b", "ab", "abc", "k1", "7", "-n", "a.txt", "sub/e.txt", "a:b", "a,b", "k=v", "%s", "@", "+");
const spaced = pick(
  "a b",
  " a",
  "b ",
  "a  b",
  "",
  "a:b::c",
  "a : b",
  "*.txt",
  "?.txt",
  "{a,b}",
  "~",
  "$x",
  "a\nb",
  "a\\b",
);
const glob = pick(
  "*.txt",
  "?.txt",
  "[ab].txt",
  "[!a].txt",
  "sub/*.txt",
  "*/*.txt",
  ".*.txt",
  "*/",
  "none*",
  "[[:alpha:]].txt",
  "c\\ *",
  '"c "*',
  "**/f.txt",
  "[a-c]*t",
  "a[",
  "[]a].txt",
  "~/*.txt",
);
const brace = pick(
  "{a,b}",
  "{a,}",
  "{1..3}",
  "{c..a}",
  "{a,{b,c}}",
  "{a}",
  "{}",
  "{01..03}",
  "{1..7..3}",
  "{a,b",
  "\\{a,b}",
  "{a\\,b,c}",
  '{"a b",c}',
  "{$x,b}",
  "{a}{b,c}",
  "{a},b}",
  "{,}",
);
const escaped = pick(
  "\\a",
  "\\ ",
  "\\$x",
  "\\\\",
  "\\*",
  "\\'",
  '\\"',
  "\\\n",
  "$'\\x61'",
  "$'a\\tb'",
  "$'\\141\\u0062'",
  "$'a\\0b'",
  "$'\\''",
  '$"a"',
  "''",
  '""',
  "\\~",
  "\\#",
);
const tilde = pick("~", "~/a", "~+", "k=~/a", "k=a:~/b", "--k=~", '~"/a"', "a~", "~:a", "~-");
const pattern = pick("a", "a*", "*b", "?", "*", "[ab]", '"*"', "*/", ".*", "$y", '"$y"', "\\a");

const shell = fc.letrec((tie) => {
  const deep = (shallow, ...nested) =>
    fc.oneof({ depthIdentifier: "script", maxDepth: 4, depthSize: "medium" }, shallow, ...nested);
  const operand = fc.oneof(plain, pick("", "a b", "$y", '"$y"', "'a b'", "~", "*.txt", '"a b"', "\\a", '"$@"'));
  const parameter = weighted(
    [6, template`$${name}`],
    [2, template`\${${name}}`],
    [3, template`\${${name}${pick(":-", "-", ":+", "+", ":=", "=")}${operand}}`],
    [2, template`\${${name}${pick("#", "##", "%", "%%")}${pattern}}`],
    [1, template`\${${name}${pick("/", "//", "/#")}${pattern}/${pick("", "k", "$y", "&")}}`],
    [1, template`\${${name}${pick(":1", ":0:1", ":1:2", ": -1", "^^", "^", ",,")}}`],
    [3, pick("$1", "$2", "$@", "$*", "${@}", "${1:-a}", "${@:2}", "$#", "${#x}", "$PWD", "$HOME", "${@%b}", "${*:-k}")],
    [2, pick("${v[@]}", "${v[*]}", "${v[0]}", "${v[1]}", "$v", "${#v[@]}", "${v[@]#a}", "${v[@]:-k}")],
    [1, pick("$((1+2))", "$((n+1))", "$((n++))", "$(pwd)")],
  );
  const substitution = deep(
    template`$(${pick("echo", "echo -n", "printf %s", "printf '%s\\n'", "say")} ${joined(fc.oneof(plain, parameter, spaced.map(quote)), " ", 0, 2)})`,
    template`$( ${tie("list")}\n)`,
    template`\`${stub} ${plain}\``,
    template`$(${pick("basename", "dirname")} ${pick("sub/e.txt", "a/b/", '"$x"', '"$PWD"', "a.txt .txt")})`,
    pick("$(seq 2)", "$(cat a.txt)", "$(find sub -name '*.txt')"),
  );
  const quoted = template`"${joined(weighted([3, parameter], [2, pick("a", " ", "*", "'", '\\"', "\\a", "\\\\", "~", "{a,b}")], [1, substitution]), "", 0, 3)}"`;
  const atom = weighted(
    [5, plain],
    [5, parameter],
    [4, quoted],
    [2, spaced.map(quote)],
    [2, escaped],
    [1, brace],
    [1, substitution],
  );
  const word = weighted([8, atom], [5, joined(atom, "", 2, 3)], [1, glob], [1, tilde]);
  const words = joined(word, " ", 0, 3);
  const value = fc.oneof(plain, spaced.map(quote), word);

  const target = template`${pick("o", "o", "sub/o", "~/o")}${fc.oneof(pick("1", "2"), parameter, quoted)}.o`;
  const redirection = fc.oneof(
    template`${pick(">", ">>", "2>", "&>", ">|", "3>", "<>", ">&")} ${target}`,
    pick("2>&1", ">&2", "> missing/o", "< a.txt", "< missing", "< e.txt", "2>/dev/null"),
    template`<<< ${word}`,
  );
  const program = weighted(
    [8, stub],
    [
      1,
      pick(
        "\\yep",
        "'no'pe",
        "$'\\x73ay'",
        "$c",
        '"$c"',
        "{yep,a}",
        "command yep",
        "${u:-yep}",
        "$(echo yep)",
        "y\\\nep",
      ),
    ],
  );
  const move = pick(
    "cd sub",
    "cd deep",
    "cd missing",
    "cd",
    "cd ~",
    "cd -",
    "cd sub/deep/..",
    "cd link",
    "cd -P link",
    "cd link/..",
    'cd "$d"',
    "pushd sub",
    "popd",
    'cd ""',
  );
  const assignment = weighted(
    [6, template`${name}${pick("=", "=", "+=")}${value}`],
    [
      2,
      template`${pick("export", "local", "declare", "readonly", "declare -g", "declare -u", "declare -x", "export -n")} ${name}=${value}`,
    ],
    [2, template`v${pick("=", "+=")}(${words})`],
    [1, template`v[${pick("0", "1", "5")}]=${value}`],
    [1, template`read ${pick("", "-r", "-n1", "-d:")} ${pick("x", "x y", "-a v")} <<< ${word}`],
    [1, template`printf -v ${name} ${pick("%s", "%s-%s", "%5s")} ${words}`],
    [1, template`set -- ${words}`],
    [
      3,
      pick(
        "unset x",
        "unset v",
        "unset 'v[0]'",
        "unset -f f",
        "shift",
        "shift 2",
        "IFS=:",
        "IFS=",
        "IFS=' :'",
        "unset IFS",
        "c=nope",
        "c='say a'",
        "d=sub",
        "export y",
        "local x",
        "export -f f",
        "let n=n+1",
        "((n++))",
      ),
    ],
    [
      1,
      pick(
        "set -f",
        "set +f",
        "set -e",
        "set -u",
        "set -a",
        "set -o pipefail",
        "shopt -s nullglob",
        "shopt -s dotglob",
        "shopt -s globstar",
        "shopt -s lastpipe",
      ),
    ],
  );
  const source = pick("a.txt", "e.txt", "f.txt", "'c d.txt'", "./-n.txt", "~/g.txt", "link/f.txt", '"$y"', "sub/*.txt");
  // Quoted, so that no part of it can become a word of its own.
  const output = template`${pick("o", "sub/o", "~/o")}${pick("1", "2", '"$y"', '"$n"', '"$1"')}.o`;
  const trusted = fc.oneof(
    template`${pick("cat", "cat --", "head -n1", "sort -r", "sed -n 1p", "grep -h txt", "env cat", "cat <")} ${source} | peek`,
    template`${pick("touch", "tee", "tee -a", "sort -o", "nice touch")} ${output} < /dev/null`,
    template`cp ${source} ${output}`,
    template`sort -uo ${output} ${source}`,
    template`${pick("env", "env k=v", "nice", "nice -n 1", "env -C sub")} ${stub} ${words}`,
    template`echo ${plain} | xargs ${pick("", "-n1", "-I{}")} ${stub} ${pick("", "{}", "a")}`,
    template`find ${pick("sub", ".", "~")} -name ${pick("e.txt", "'[fg].txt'")} -exec ${stub} {} ${pick("+", "\\;")}`,
  );
  const simple = weighted(
    [5, trusted],
    [10, template`${program} ${words}`],
    [3, template`${program} ${words} ${redirection}`],
    [7, assignment],
    [3, move],
    [2, template`${pick("f", "g")} ${words}`],
    [1, template`${name}=${value} ${pick("f", "yep $x", "eval 'yep $x'", ":", "bash -c 'yep \"$x\"'")}`],
    [1, template`${fc.oneof(assignment, move, pick("echo a", ""))} ${redirection}`],
    [1, template`peek < ${pick("a.txt", "e.txt", "f.txt", "g.txt", "~/g.txt", '"$x"', "sub/*.txt")}`],
    [2, pick("true", "false", ":", "break", "continue", "break 2", "return", "return 1", "exit", "exit 1", "exec yep")],
    [1, template`[[ ${quoted} ${pick("==", "!=", "<")} ${quoted} ]]`],
  );
  const list = tie("list");
  // `g` may call `f`, and neither calls itself, so every script ends.
  const bodyWithout = (calls) => list.filter((text) => !calls.test(text));
  const compound = fc.oneof(
    template`( ${list}\n)`,
    template`{ ${list}\n} ${fc.oneof(pick(""), redirection)}`,
    template`if ${list}\nthen ${list}\n${fc.oneof(pick(""), template`else ${list}\n`, template`elif ${simple}\nthen ${list}\n`)}fi`,
    template`for ${name} in ${words}\ndo ${list}\ndone`,
    template`for ${name}\ndo ${list}\ndone`,
    template`for ((i=0; i<2; i++)); do ${bodyWithout(/\(\(i=|(?:^|[\s'])[fg]\s/)}\ndone`,
    template`while read -r ${name}; do ${list}\ndone <<< ${pick("$'a\\nb'", "$'a\\nb\\nk1\\n7'", '"$y"')}`,
    template`case ${quoted} in ${pattern}) ${list}\n${pick(";;", ";&", ";;&")} *) ${list}\n;; esac`,
    template`f() { ${bodyWithout(/(?:^|[\s'])[fg](?:[\s';]|$)/)}\n}`,
    template`function g { ${bodyWithout(/(?:^|[\s'])g(?:[\s';]|$)/)}\n}`,
    template`eval ${list.map(quote)}`,
    template`bash -c ${list.map(quote)} sh ${words}`,
    template`bash <<< ${list.map(quote)}`,
    template`{ bash <<${pick("'END'", "END", "-END")}\n${stub} ${joined(fc.oneof(plain, pick("\\$x", "$c", "'a b'", "\\\\a")), " ", 0, 3)}\nEND\n}`,
    template`{ yep <<END\n${joined(fc.oneof(parameter, substitution, plain), " ", 1, 3)}\nEND\n}`,
    template`trap ${template`${stub} ${words}`.map(quote)} ${pick("EXIT", "ERR")}`,
    template`{ echo ${template`${stub} ${words}`.map(quote)} > os.o; ${pick("source ./os.o", "bash os.o")}; }`,
    template`{ yep <( ${list}\n); wait $!; }`,
    template`{ ${simple} & wait; }`,
  );
  const command = deep(simple, simple, compound);
  const pipeline = weighted([10, command], [1, template`${command} | ${command}`], [1, template`! ${command}`]);
  const chain = weighted(
    [5, pipeline],
    [2, template`${pipeline} ${pick("&&", "||")} ${pipeline}`],
    [1, template`${pipeline} ${pick("&&", "||")} ${pipeline} ${pick("&&", "||")} ${pipeline}`],
  );
  return { list: joined(chain, "\n", 1, 3), script: joined(chain, "\n", 1, 5).filter((text) => text.length < 300) };
});

/** Most variables start out known, so that most words can be predicted exactly. */
export const scripts = template`x=${spaced.map(quote)} y=${plain} z=${fc.oneof(plain, spaced.map(quote))} c=yep d=home n=1 u= v=(a 'b c'); set -- ${pick("", "a", "a 'b c'", "'' b")}\n${shell.script}\nyep "$x" $y "$z" "$@" > o.o`;
