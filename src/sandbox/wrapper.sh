# Usage: bash -p wrapper.sh NODE TICKET
#
# What a host's shell runs in place of a cleared command. Starting Node would take as long as the sandbox, so
# the repository's helper does the wrapper's work, and sends this script the steps that only a child of the host can
# take. Without a helper, or on a terminal, wrapper.cjs does it all. linux/seats/ has the other end. bash 3.2 must be
# able to parse this.

sp_node=$1 sp_ticket=$2 sp_code=

by_node() {
  SALLYPORT_NODE_OPTIONS=${NODE_OPTIONS-} NODE_OPTIONS= exec "$sp_node" "${0%/*}/wrapper.cjs" "$sp_ticket" $sp_code
}

# The helper is known by the directory that it holds open, since its number may have gone to another process.
find_helper() {
  local home pid held name
  IFS= read -r home <"${sp_ticket%#*}" && read -r pid held sp_seats <"$home/seats" &&
    [[ /proc/$pid/fd/$held -ef $home ]] || return 1
  for name in mnt net pid user; do [[ /proc/$pid/ns/$name -ef /proc/self/ns/$name ]] || return 1; done
  sp_pipes=/proc/$pid/fd
}

# What the host has left open must not reach the sandbox.
close_others() {
  local path fd
  for path in /proc/$$/fd/*; do
    fd=${path##*/}
    ((fd <= 3)) || [[ $path -ef $0 ]] || exec {fd}>&-
  done
}

# A seat is the numbers of two pipes. From bash 5 on, it is read in one system call, so no two scripts share one.
take_seat() {
  local seat
  read -r -N 14 -t 0.05 seat <"$sp_pipes/$sp_seats" &&
    exec 20>>"$sp_pipes/$((10#${seat:0:7}))" 21<"$sp_pipes/$((10#${seat:7}))"
}

tell() { printf '%s\n' "$*" >&20; }

# Copies masked output to the host, from outside its process group: a signal to that must not cut off the last words.
relay() {
  (exec -c "${@:2}" 3>&- 20>&- 21<&- 22>&- 23>&-) <&0 &
  sp_relays[$1]=$!
}

# Starts a program in the directory $1, with the redirections that this function is given.
start() {
  local name
  (
    trap - INT QUIT PIPE
    [[ . -ef $1 ]] || cd -- "$1" || exit 126
    shift
    exec "$@" 20>&- 21<&- 22>&- 23>&-
  ) <&0 &
  sp_child=$!
  for name in INT TERM HUP QUIT USR2 WINCH; do trap "sp_waits=1; tell signal SIG$name" "$name"; done
}

attend() {
  tell started "$sp_child"
  for ((sp_waits = 1; sp_waits; )); do
    sp_waits=0
    wait "$sp_child"
    sp_code=$?
  done
  trap - INT TERM HUP QUIT USR2 WINCH
  tell ended "$sp_code"
}

# Takes the exit code, the notes, the host's `cd`, and the outputs that have ended.
finish() {
  local fd
  for fd in "${@:4}"; do wait "${sp_relays[fd]}"; done
  printf '%s' "$2" >&23
  [[ -z $3 ]] || printf '%s' "$3" >&3
  exit "$1"
}

((BASH_VERSINFO[0] >= 5)) && [[ -d /proc/$$/fd && ! -o posix && ! -t 0 && ! -t 1 && ! -t 2 ]] || by_node
close_others
{ find_helper && take_seat; } 2>/dev/null || by_node

# The helper looks at the host's outputs as 22 and 23. Bash's remarks on how a child ended are kept from the host.
exec 22>&1 23>&2 2>/dev/null
trap : PIPE
tell "$$" "$sp_ticket"
while IFS= read -r -d '' -u 21 sp_step; do eval "$sp_step"; done

# The helper has turned this down, or has died. If it had taken the ticket, it has left another that runs nothing.
exec 2>&23 20>&- 21<&- 22>&- 23>&-
by_node
