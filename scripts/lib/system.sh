# shellcheck shell=bash
# Installs with the system's package manager: as root, or through sudo if the user agrees.

# Prints those of the given Debian packages that exist and are not installed. The first argument
# is the command that stands for apt-cache.
installable_packages() {
    local apt_cache=$1 choices package
    shift
    for choices; do
        for package in ${choices//\// }; do
            if [[ $("$apt_cache" show "$package" 2> /dev/null) ]]; then
                is_installed "$package" || echo "$package"
                break
            fi
        done
    done
}

is_installed() {
    [[ $(dpkg-query --show --showformat '${db:Status-Status}' "$1" 2> /dev/null) == installed* ]]
}

# Succeeds if the system may be changed, and sets AS_ROOT to the prefix for commands that do so.
gain_root() {
    local answer
    AS_ROOT=(env)
    [[ -z ${FP16BENCH_NO_ROOT:-} ]] || return
    [[ $(id -u) == 0 ]] && return
    has sudo && [[ -t 0 && -t 2 ]] || return
    read -r -p "Install $* with sudo? If not, they go under build/. [y/N] " answer || return
    [[ $answer == [yY] || $answer == [yY]es ]] && sudo -v && AS_ROOT=(sudo env)
}

install_with_apt() {
    local packages
    gain_root "$@" || return
    # One unreachable repository must not stop an install from the others.
    logged "${AS_ROOT[@]}" apt-get update || true
    mapfile -t packages < <(installable_packages apt-cache "$@")
    ((${#packages[@]})) || return
    say "installing with apt: ${packages[*]}"
    logged "${AS_ROOT[@]}" DEBIAN_FRONTEND=noninteractive apt-get -o DPkg::Lock::Timeout=600 \
        install --yes --no-install-recommends "${packages[@]}"
}

install_with_dnf() {
    gain_root "$@" || return
    say "installing with dnf: $*"
    # Without EPEL some of the names are unknown; the others are still wanted.
    logged "${AS_ROOT[@]}" dnf install --assumeyes --setopt=strict=0 "$@"
}
