# Usage: bash -p hook-client.sh [--cold] NODE SALLYPORT hook HOST [OPTION...]
#
# Asks the resident process for a hook's answer, and otherwise runs the cold hook. Some hosts run a call when its hook
# times out, so this refuses first, even where Node is stuck. It starts no process on the usual path, and is written for
# bash 3.2 too. wire.ts describes the exchange.

set +o posix
SECONDS=0
# Lengths are in bytes. The installed command sets this too, which spares bash loading a locale.
LC_ALL=C
sp_state=${SALLYPORT_HOME:-$HOME/.sallyport}
sp_file=$sp_state/resident
# Reads so many bytes. Before bash 4.1 that takes a system call for each.
sp_take=-N
((BASH_VERSINFO[0] * 10 + BASH_VERSINFO[1] > 40)) || sp_take=-n

start_resident() {
  [[ -z $SALLYPORT_NO_RESIDENT && $sp_state == /* && -r $2 ]] || return 0
  # Its own process group and no environment: it outlives the host, and keeps none of the host's keys.
  (
    set -m
    cd / && exec -c "$1" "${2%/*}/resident.cjs" "$sp_state" &
  ) </dev/null >/dev/null 2>&1 3>&-
}

call_resident() {
  [[ -O $sp_file ]] && read -r sp_port sp_hello sp_proof <"$sp_file" && [[ $sp_proof ]] &&
    exec 3<>"/dev/tcp/127.0.0.1/$sp_port" &&
    printf '%s\0' "$sp_hello" >&3
}

# Sets sp_limit to five seconds past the hook's own deadline.
find_limit() {
  local pattern=' --deadline[ =]([0-9]+)'
  sp_limit=20
  [[ " $* " != *' --ask'[\ =]'inbox '* ]] || sp_limit=305
  [[ $* != *--deadline* || ! $* =~ $pattern ]] || sp_limit=$((10#${BASH_REMATCH[1]} + 5))
}

write_call() { printf '%s\0' "$#" "$@" "$$" "$PWD" "$sp_payload" && export -p && printf '\0'; }

# Nothing of the call is sent before the other end has shown that it read the same owner-only file.
send_call() {
  read -r -d '' "$sp_take" 88 -t 1 -u 3 sp_greeting && [[ ${sp_greeting:0:48} == "$sp_proof" ]] || return 1
  sp_attempt=${sp_greeting:48}
  if ((${#sp_payload} < 32768)); then
    write_call "$@" >&3
  else
    # More than the socket holds would block this script if the other end stopped reading.
    write_call "$@" >&3 &
    sp_writer=$!
  fi
}

# A variable cannot hold NUL, and neither can JSON. Past the count here, the hook refuses the payload for its size.
read_payload() {
  IFS= read -r -d '' "$sp_take" 40000000 -t 15 sp_payload
  (($? < 2))
}

# While it works, the resident process sends empty fields as a sign of life.
read_answer() {
  sp_code= sp_text=
  until [[ $sp_code ]]; do
    read -r -d '' -t 3 -u 3 sp_code sp_cut sp_size && [[ $sp_code || SECONDS -lt sp_limit ]] || return 1
  done
  [[ $sp_code == [02] ]] || return 1
  ((sp_size == 0)) || IFS= read -r -d '' "$sp_take" "$sp_size" -t 3 -u 3 sp_text || return 1
}

give_answer() {
  ((sp_size == sp_cut)) || printf '%s' "${sp_text:sp_cut}" >&2
  printf '%s' "${sp_text:0:sp_cut}" || exit 2
  exit "$sp_code"
}

refuse() {
  printf '%s\n' "$1" >&2
  exit 2
}

# The cold hook reads descriptor 4. It gets neither of the host's output streams, since a host waits for those to close.
run_cold() {
  exec 3< <(exec "$@" --watched "$PPID" <&4 2>&1 3>&- 4>&-)
  local pid=$! said=
  IFS= read -r -d '' -t $((sp_limit > SECONDS ? sp_limit - SECONDS : 1)) -u 3 said && read_answer && give_answer
  ((SECONDS + 1 >= sp_limit)) || refuse "${said:-Sallyport ended without an answer, so the call is blocked.}"
  kill -KILL "$pid" 2>/dev/null
  refuse "Sallyport's hook did not answer within $sp_limit s, so the call is blocked. A disk or mount may be stuck."
}

trap : PIPE
sp_attempt= sp_code= sp_writer=
find_limit "$@"
if [[ $1 == --cold ]]; then
  shift
  exec 4<&0
  run_cold "$@"
fi
if ! call_resident 2>/dev/null; then
  start_resident "$@"
  exec 4<&0
  run_cold "$@"
fi
read_payload || refuse 'Sallyport got no whole payload in time, so the call is blocked.'
{ send_call "$@" && read_answer; } 2>/dev/null && give_answer
exec 3>&-
[[ -z $sp_writer ]] || kill "$sp_writer" 2>/dev/null
[[ -z $sp_attempt || $sp_code == stale ]] && start_resident "$@"
exec 4< <(exec 2>&-; printf '%s' "$sp_payload")
# The attempt's name keeps the ledger to one entry, should the resident process also get to the end.
run_cold "$@" ${sp_attempt:+--attempt "$sp_attempt"}
