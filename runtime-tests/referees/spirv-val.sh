#!/usr/bin/env bash
# Debian 13's spirv-val for Debian 12, with a script that starts it on its own C library.
source "$(dirname "$0")/common.sh"

make_scratch "$1"
unpack_from_debian trixie spirv-tools
mkdir "$scratch/root/bin"
cat >"$scratch/root/bin/spirv-val" <<'SCRIPT'
#!/bin/sh
root=$(dirname "$0")/..
libraries=$root/usr/lib/x86_64-linux-gnu
exec "$libraries/ld-linux-x86-64.so.2" --library-path "$libraries" "$root/usr/bin/spirv-val" "$@"
SCRIPT
chmod +x "$scratch/root/bin/spirv-val"
"$scratch/root/bin/spirv-val" --version >/dev/null
mv -T "$scratch/root" "$1"
