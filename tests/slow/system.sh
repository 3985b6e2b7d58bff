# shellcheck shell=bash
# A system that lacks our packages: a throw-away overlay of this one, in a mount namespace, so that
# this one is not changed. Source it after common.sh, and call enter_system first.

PACKAGES=(libcsv3 libcsv-dev libinih1 libinih-dev libjansson-dev libmagic-dev
    libutf8proc-dev libprotobuf-c1 libprotobuf-c-dev protobuf-c-compiler libmd-dev gnuplot-data
    gnuplot-nox ocl-icd-libopencl1 pocl-opencl-icd '^clang-[0-9]+$')
SYSTEM=$WORK/system
HOME_FOLDER='/home/a user'

make_system() {
    local folder link
    mkdir "$SYSTEM"
    mount -t tmpfs -o mode=755 none "$SYSTEM"
    for folder in usr etc var; do
        mkdir -p "$SYSTEM"/{,.upper/,.work/}$folder
        mount -t overlay none "$SYSTEM/$folder" \
            -o "lowerdir=/$folder,upperdir=$SYSTEM/.upper/$folder,workdir=$SYSTEM/.work/$folder"
    done
    for link in /{bin,sbin,lib*}; do
        [[ ! -L $link ]] || cp --no-dereference "$link" "$SYSTEM"
    done
    for folder in dev proc sys; do
        mkdir "$SYSTEM/$folder"
        mount --rbind "/$folder" "$SYSTEM/$folder"
    done
    mkdir -m 1777 "$SYSTEM/tmp"
    # In a container these are mounts of their own, which an overlay does not show.
    cp --remove-destination /etc/{hosts,resolv.conf} "$SYSTEM/etc"
    rm -f "$SYSTEM"/etc/OpenCL/vendors/*.icd
    as_root apt-get purge --yes --autoremove "${PACKAGES[@]}" &> "$WORK/log" ||
        die "could not remove the packages from the overlay: $(tail -n 3 "$WORK/log")"
}

as_user() {
    chroot --userspec 65534:65534 "$SYSTEM" env --chdir "$HOME_FOLDER" \
        --unset={LD_LIBRARY_PATH,OCL_ICD_VENDORS,TMPDIR,XDG_CACHE_HOME} \
        HOME="$HOME_FOLDER" PATH=/usr/bin:/bin "$@" < /dev/null
}

as_root() {
    TMPDIR=/tmp DEBIAN_FRONTEND=noninteractive chroot "$SYSTEM" "$@" < /dev/null
}

# Starts the check again in a namespace of its own, and there makes the system.
enter_system() {
    if [[ -z ${IN_NAMESPACE:-} ]]; then
        [[ $(id -u) == 0 ]] || skip "only root can make the throw-away system"
        setup --test
        IN_NAMESPACE=yes unshare --mount --propagation private --pid --fork --mount-proc \
            "tests/slow/${0##*/}"
        exit
    fi
    # The mounts end with the namespace; nothing must be deleted through them.
    trap 'umount --lazy "$SYSTEM" && rm -rf --one-file-system "$WORK"' EXIT
    make_system
}
