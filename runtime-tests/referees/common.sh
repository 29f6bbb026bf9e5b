# Helpers for test.sh and for the scripts in this folder, each of which puts one referee at the path that it is given.
set -euo pipefail

as_root() {
    if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

apt_install() {
    as_root apt-get update -qq
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "$@"
}

install_missing() {
    local package missing=()
    for package; do
        [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
    done
    ((${#missing[@]} == 0)) || apt_install "${missing[@]}"
}

# Makes the folder $scratch beside a destination, so that a referee is moved into place whole or not at all.
make_scratch() {
    scratch=$(mktemp -d "$1.XXXXXX")
    trap 'rm -rf "$scratch"' EXIT
}

# Writes one file of a Python wheel to $scratch, if it has the given hash.
fetch_from_wheel() {
    local requirement=$1 platform=$2 member=$3 sha256=$4
    local file=$scratch/${member##*/}
    python3 -m pip --version &>/dev/null || install_missing python3-pip
    python3 -m pip download --quiet --dest "$scratch" --no-deps --only-binary=:all: --python-version 3.11 \
        --platform "$platform" "$requirement"
    unzip -p "$scratch"/*.whl "$member" >"$file"
    rm "$scratch"/*.whl
    sha256sum --check --quiet <<<"$sha256 $file"
}
