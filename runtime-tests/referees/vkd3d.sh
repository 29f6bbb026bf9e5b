#!/usr/bin/env bash
# vkd3d: the Direct3D 12 API on Vulkan. No stable Debian has one that reads DXIL, so this unpacks that of unstable, with
# the C library that it needs. apt runs on a configuration of its own, and the system's sources and packages stay as they are.
source "$(dirname "$0")/common.sh"
source /etc/os-release

install_missing debian-archive-keyring
make_scratch "$1"
mirror=$(apt-get indextargets --no-release-info --format '$(REPO_URI)' "Release: $VERSION_CODENAME" | sed -n 1p)
mkdir -p "$scratch"/{empty,lists/partial,cache/archives/partial,root}
touch "$scratch/status"
echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror unstable main" >"$scratch/sources.list"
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
apt-get -qq -c "$scratch/apt.conf" install --download-only --no-install-recommends -y vkd3d-compiler libvkd3d-utils1
for package in "$scratch"/cache/archives/*.deb; do
    dpkg-deb --extract "$package" "$scratch/root"
done

# Unstable moves on, so reports name the version.
dpkg-deb --field "$scratch"/cache/archives/libvkd3d1_*.deb Version >"$scratch/root/version"
libraries=$scratch/root/usr/lib/x86_64-linux-gnu
"$libraries/ld-linux-x86-64.so.2" --library-path "$libraries" "$scratch/root/usr/bin/vkd3d-compiler" --version >/dev/null
mv -T "$scratch/root" "$1"
