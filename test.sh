#!/usr/bin/env bash
# Runs every test, after setting up the referees that a Debian machine lacks.
# On another system it runs the tests that need only cargo.
# With arguments, runs that command instead, with the same referees and build cache:
#     ./test.sh cargo run -p shaderc-conform -- fuzz
#
# SHADERC_DXC_LIBRARY        your own libdxcompiler.so, instead of the copy fetched below
# VK_DRIVER_FILES            your own Vulkan driver, instead of the lavapipe fetched below
# SHADERC_SPIRV_VAL          your own spirv-val, 2025.1 or newer, instead of the one fetched below
# SHADERC_WINDOWS_VALIDATOR  set it empty to do without Wine and the Windows validator
# SHADERC_VKD3D              set it empty to do without vkd3d
# SHADERC_CACHE              where downloads and builds are kept (default: ~/.cache/shaderc-rs)
set -euo pipefail
cd "$(dirname "$0")"
referees=runtime-tests/referees
source $referees/common.sh

cache=${SHADERC_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/shaderc-rs}
mkdir -p "$cache"
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$cache/target}

if ! grep -qsx ID=debian /etc/os-release; then
    (($# == 0)) || exec "$@"
    cargo test --locked --no-fail-fast
    echo "SKIPPED, as this is not Debian: the tests of shaderc-conform, which need DXC's validator and a device," \
        "and of examples/engine. docs/conformance.md says how to run them."
    exit
fi

# Mesa before 25.0.7, Debian 12's included, runs wave ops wrongly.
set_up_lavapipe() {
    local installed
    installed=$(dpkg-query -W -f '${Version}' mesa-vulkan-drivers 2>/dev/null) || true
    if command -v micromamba >/dev/null; then
        local manifest=$cache/mesa/share/vulkan/icd.d/lvp_icd.x86_64.json
        [[ -f $manifest ]] || micromamba create -q -y -p "$cache/mesa" -c conda-forge mesa-lavapipe=26.2.3
        export VK_ADD_DRIVER_FILES=$manifest
    elif dpkg --compare-versions "$installed" lt 25.0.7; then
        if grep -q bookworm /etc/os-release; then
            apt_install --target-release bookworm-backports mesa-vulkan-drivers || {
                echo "lavapipe needs micromamba, or bookworm-backports among apt's sources" >&2
                exit 1
            }
        else
            apt_install mesa-vulkan-drivers
        fi
    fi
}

# Debian 12's spirv-val knows neither maximal reconvergence nor Vulkan 1.4, and has no backport.
set_up_spirv_val() {
    local folder
    if command -v micromamba >/dev/null; then
        folder=$cache/spirv-tools-2026.4
        [[ -x $folder/bin/spirv-val ]] || micromamba create -q -y -p "$folder" -c conda-forge spirv-tools=2026.4
    elif grep -q bookworm /etc/os-release; then
        folder=$cache/spirv-tools-trixie
        [[ -d $folder ]] || $referees/spirv-val.sh "$folder" >&2
    else
        folder=/usr
    fi
    export SHADERC_SPIRV_VAL=$folder/bin/spirv-val
}

# Sets up a referee that the tests can do without, and exports its path, or nothing if it cannot be had.
# The folder is named for the files that make it, so that a change to them makes a new one.
set_up_optional() {
    local variable=$1 name=$2 member=$3 folder
    [[ ! -v $variable ]] || return 0
    folder=$cache/$name-$(cd $referees && cat "$name.sh" "${@:4}" | sha256sum | cut -c 1-8)
    if [[ -d $folder ]] || "$referees/$name.sh" "$folder" >&2; then
        export "$variable=$folder/$member"
    else
        echo "warning: $name cannot be set up, so its checks are skipped" >&2
    fi
}

# The first four build dxil-spirv. LLVM's tools judge our LLVM text and containers, and Khronos's make and read SPIR-V.
install_missing cmake make g++ libclang-dev glslang-tools llvm-22 llvm-22-tools libvulkan1 ninja-build \
    spirv-cross spirv-tools unzip

if [[ -z ${SHADERC_DXC_LIBRARY:-} ]]; then
    export SHADERC_DXC_LIBRARY=$cache/libdxcompiler.so
    [[ -f $SHADERC_DXC_LIBRARY ]] || $referees/dxc.sh "$SHADERC_DXC_LIBRARY"
fi
[[ -n ${VK_DRIVER_FILES:-} ]] || set_up_lavapipe
[[ -n ${SHADERC_SPIRV_VAL:-} ]] || set_up_spirv_val
set_up_optional SHADERC_WINDOWS_VALIDATOR windows-validator validate validate.c
set_up_optional SHADERC_VKD3D vkd3d ''

(($# == 0)) || exec "$@"

# The tests of those two referees are marked as ignored, so that they never pass without them.
status=0
skipped=()
[[ -n ${SHADERC_WINDOWS_VALIDATOR:-} ]] || skipped+=(windows_validator)
[[ -n ${SHADERC_VKD3D:-} ]] || skipped+=(vkd3d)
cargo test --workspace --locked --no-fail-fast || status=$?
cargo test --workspace --locked --test referees --test intrinsics -- --ignored "${skipped[@]/#/--skip=}" || status=$?
for referee in "${skipped[@]}"; do
    echo "SKIPPED, as that referee is missing: every check by $referee"
done
exit $status
