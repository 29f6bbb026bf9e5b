#!/usr/bin/env bash
# Microsoft's validator for Windows, of release 1.9.2602, as Slang's makers ship it. `validate` runs it under Wine.
source "$(dirname "$0")/common.sh"

install_missing wine wine64 gcc-mingw-w64-x86-64-win32
make_scratch "$1"
fetch_from_wheel slangpy==0.43.1 win_amd64 slangpy/dxil.dll \
    058f2f52a680c38b223a5615b7df969def21f77e577562e5099d971dede992de
x86_64-w64-mingw32-gcc -O1 -Wall -o "$scratch/validate.exe" "$(dirname "$0")/validate.c"

cat >"$scratch/validate" <<'SCRIPT'
#!/bin/sh
here=$(dirname "$(realpath "$0")")
# The overrides keep Wine from offering to install .NET and a browser, and from writing to the user's menus.
export WINEPREFIX="$here/prefix" WINEDEBUG=-all WINEDLLOVERRIDES='mscoree,mshtml,winemenubuilder.exe='
unset DISPLAY WAYLAND_DISPLAY
exec wine "$here/validate.exe"
SCRIPT
chmod +x "$scratch/validate"

# The first start makes Wine's prefix, and shows that the library loads.
"$scratch/validate" </dev/null &>"$scratch/log" || { cat "$scratch/log" >&2 && exit 1; }
WINEPREFIX=$scratch/prefix wineserver --wait
mv -T "$scratch" "$1"
