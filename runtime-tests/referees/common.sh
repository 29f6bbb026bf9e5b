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

# Unpacks packages of another Debian into $scratch/root, with all that they need down to the C library. apt runs on a
# configuration of its own, and the system's sources and packages stay as they are.
unpack_from_debian() {
    local suite=$1 mirror package
    shift
    source /etc/os-release
    install_missing debian-archive-keyring
    mirror=$(apt-get indextargets --no-release-info --format '$(REPO_URI)' "Release: $VERSION_CODENAME" | sed -n 1p)
    mkdir -p "$scratch"/{empty,lists/partial,cache/archives/partial,root}
    touch "$scratch/status"
    echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $suite main" >"$scratch/sources.list"
    cat >"$scratch/apt.conf" <<CONFIGURATION
Dir::Etc::SourceList "$scratch/sources.list";
Dir::Etc::SourceParts "$scratch/empty";
Dir::State::Lists "$scratch/lists";
Dir::State::status "$scratch/status";
Dir::Cache "$scratch/cache";
APT::Sandbox::User "$(id -un)";
Acquire::Languages "none";
#clear APT::Update::Post-Invoke;
#clear APT::Update::Post-Invoke-Success;
CONFIGURATION

    apt-get -qq -c "$scratch/apt.conf" update --error-on=any
    apt-get -qq -c "$scratch/apt.conf" install --download-only --no-install-recommends -y "$@"
    for package in "$scratch"/cache/archives/*.deb; do
        dpkg-deb --extract "$package" "$scratch/root"
    done
}
