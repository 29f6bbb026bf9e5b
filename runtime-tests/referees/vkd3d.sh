#!/usr/bin/env bash
# vkd3d: the Direct3D 12 API on Vulkan. No stable Debian has one that reads DXIL, so this unpacks that of unstable.
source "$(dirname "$0")/common.sh"

make_scratch "$1"
unpack_from_debian unstable vkd3d-compiler libvkd3d-utils1

# Unstable moves on, so reports name the version.
dpkg-deb --field "$scratch"/cache/archives/libvkd3d1_*.deb Version >"$scratch/root/version"
libraries=$scratch/root/usr/lib/x86_64-linux-gnu
"$libraries/ld-linux-x86-64.so.2" --library-path "$libraries" "$scratch/root/usr/bin/vkd3d-compiler" --version >/dev/null
mv -T "$scratch/root" "$1"
