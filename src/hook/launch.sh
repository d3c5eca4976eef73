# Usage: bash -p launch.sh VERSION_DIR resident|cold NODE SALLYPORT hook HOST [OPTION...]
#
# Starts the hook where a version manager may have removed VERSION_DIR, and Node or the package with it. `init` copies
# this file to the state directory. What replaces them is found beside VERSION_DIR, and never through PATH, a variable
# or a file in the project. It is written for bash 3.2 too.

sp_version=$1 sp_mode=$2 sp_node=$3 sp_bin=$4
shift 4

# Sets sp_found to the same path in the newest version that has it. Node before 20.19 is passed over.
find_newest() {
  local directory rank best=20018999 pattern='/v?([0-9]+)\.([0-9]+)\.([0-9]+)(_[0-9]+)?$'
  sp_found=
  for directory in "${sp_version%/*}"/*; do
    [[ $directory =~ $pattern && -f $directory${1#"$sp_version"} ]] || continue
    rank=$((10#${BASH_REMATCH[1]} * 1000000 + 10#${BASH_REMATCH[2]} * 1000 + 10#${BASH_REMATCH[3]}))
    ((rank > best)) && best=$rank sp_found=$directory${1#"$sp_version"}
  done
}

if [[ ! -x $sp_node ]]; then
  find_newest "$sp_node"
  sp_node=$sp_found
fi
if [[ ! -f $sp_bin && $sp_bin == "$sp_version"/* ]]; then
  find_newest "$sp_bin"
  sp_bin=${sp_found:-${0%/*}/package/dist/sallyport.cjs}
fi
if [[ ! -x $sp_node || ! -f $sp_bin ]]; then
  echo "Sallyport's install or its Node is not found. Install it, and run \`sallyport init\`." >&2
  exit 2
fi

set -- "$sp_node" "$sp_bin" "$@"
[[ $sp_mode == resident ]] || set -- --cold "$@"
. "${sp_bin%/*}/hook-client.sh"
