# Read by contained bash processes on a Mac, so that the usual ways to load an env file get its copy with stand-ins.
# A function is defined only where the script needs it, since `declare` in a file that a function sources is local.
__sallyport_copy() {
  local folder=.
  case $1 in */*) folder=${1%/*}/ ;; esac
  __sallyport_file=$1
  case $1 in *env* | *.vars*) ;; *) return 0 ;; esac
  folder=$SALLYPORT_COPIES$(CDPATH= builtin cd -P -- "$folder" 2>/dev/null && builtin pwd) || return 0
  if [ -f "$folder/${1##*/}" ]; then __sallyport_file=$folder/${1##*/}; fi
}

# Sets __sallyport_words to the words after the first, with a copy for each file that the program would read.
__sallyport_copies() {
  local program=$1 word last= place=0
  shift
  __sallyport_words=("$program")
  for word; do
    place=$((place + 1))
    case $program:$place/$#:$last:$word in
      *:"$last":--env-file*=*) __sallyport_copy "${word#*=}"; word=${word%%=*}=$__sallyport_file ;;
      source:1/* | cat:* | *:--env-file:"$word") __sallyport_copy "$word"; word=$__sallyport_file ;;
      grep:3/3:*) case $1 in -*v*) __sallyport_copy "$word"; word=$__sallyport_file ;; esac ;;
    esac
    last=$word
    __sallyport_words+=("$word")
  done
}

__sallyport_define() {
  local text=${BASH_EXECUTION_STRING-} name pattern
  if [ -z "$text" ] && [ -f "$0" ]; then IFS= read -r -d '' -n 65536 text <"$0" || :; fi
  case $text in *.env* | *.vars*) ;; *) return 0 ;; esac
  pattern='(^|[^[:alnum:]_./-])(source|\.) +[^;&|[:cntrl:]]*(\.env|\.vars|ENV)'
  if [[ $text =~ $pattern ]]; then
    for name in source .; do
      eval "$name"'() { __sallyport_copies source "$@"; set --; builtin "${__sallyport_words[@]}"; }'
    done
  fi
  for name in cat grep node npx tsx bun deno uv; do
    pattern="(^|[^[:alnum:]_./-])$name [^;&|]*\\.(env|vars)"
    if [[ $text =~ $pattern ]]; then
      eval "$name() { __sallyport_copies $name"' "$@"; command "${__sallyport_words[@]}"; }'
    fi
  done
}
# Older versions set $0 only after this file has been read.
if [ -n "${BASH_EXECUTION_STRING-}" ]; then __sallyport_define; else trap 'trap - DEBUG; __sallyport_define' DEBUG; fi
