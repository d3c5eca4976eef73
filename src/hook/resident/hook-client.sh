# Usage: bash -p hook-client.sh NODE SALLYPORT hook HOST [OPTION...]
#
# Asks the resident process for a hook's answer, and otherwise runs the cold hook, which is "$@". It starts no
# process on the usual path, and is written for bash 3.2 too. wire.ts describes the exchange.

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

# Nothing of the call is sent before the other end has shown that it read the same owner-only file.
send_call() {
  read -r -d '' "$sp_take" 88 -t 1 -u 3 sp_greeting && [[ ${sp_greeting:0:48} == "$sp_proof" ]] || return 1
  sp_attempt=${sp_greeting:48}
  { printf '%s\0' "$#" "$@" "$$" "$PWD" "$sp_payload" && export -p && printf '\0'; } >&3
}

# A variable cannot hold NUL, and neither can JSON. Past the count here, the hook refuses the payload for its size.
read_payload() {
  IFS= read -r -d '' "$sp_take" 40000000 -t 15 sp_payload
  (($? < 2))
}

# While it works, the resident process sends empty fields as a sign of life.
read_answer() {
  sp_code= sp_text=
  until [[ $sp_code ]]; do read -r -d '' -t 3 -u 3 sp_code sp_cut sp_size || return 1; done
  [[ $sp_code == [02] ]] || return 1
  ((sp_size == 0)) || IFS= read -r -d '' "$sp_take" "$sp_size" -t 3 -u 3 sp_text || return 1
  sp_out=${sp_text:0:sp_cut} sp_err=${sp_text:sp_cut}
}

trap : PIPE
sp_attempt= sp_code=
if ! call_resident 2>/dev/null; then
  start_resident "$@"
  exec "$@" 3>&-
fi
if ! read_payload; then
  echo 'Sallyport got no whole payload in time, so the call is blocked.' >&2
  exit 2
fi
if { send_call "$@" && read_answer; } 2>/dev/null; then
  [[ -z $sp_err ]] || printf '%s' "$sp_err" >&2
  printf '%s' "$sp_out" || exit 2
  exit "$sp_code"
fi
exec 3>&-
[[ -z $sp_attempt || $sp_code == stale ]] && start_resident "$@"
# The attempt's name keeps the ledger to one entry, should the resident process also get to the end.
printf '%s' "$sp_payload" | "$@" ${sp_attempt:+--attempt "$sp_attempt"}
