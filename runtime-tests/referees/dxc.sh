#!/usr/bin/env bash
# DXC's library. Debian does not package it, but this wheel holds a third party's copy of release 1.8.2405.
source "$(dirname "$0")/common.sh"

make_scratch "$1"
fetch_from_wheel compushady-lrtu==0.18.0 manylinux_2_28_x86_64 compushady/backends/libdxcompiler_x86_64.so \
    ade5a6edc143bee6a6c1e83adbcfb6e1eb9c48c50ef2eead9e763e5bcb689fac
mv "$scratch/libdxcompiler_x86_64.so" "$1"
