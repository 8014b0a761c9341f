# For scenarios with containers: engines, and images that are built from this machine's files.
#
#   use_apptainer            puts apptainer on PATH, and sets the array APPTAINER to its `exec`
#   use_podman               puts on PATH a podman whose storage is the test's, and sets the array
#                            LIMITS to the options that `podman run` needs here
#   make_rootfs DIR [KIND]   a root file system with busybox, /bin/app and /bin/static; KIND is
#                            host (this machine's libc, the default), old (glibc 2.17) or musl
#   add_program DIR FILE     copies a program into DIR/bin, with the libraries that it needs
#
# /bin/app has two threads, main and worker, which print their places (tests/places.sh).
# shellcheck disable=SC2154,SC2034 # variables come from the harness, and go to the scenarios

# shellcheck source=tests/places.sh
source "$ROOT/tests/places.sh"

make_app() {
    "${@:2}" -D_GNU_SOURCE -O1 "$ROOT/tests/containers/app.c" -pthread -o "$1"
}

add_libraries() {
    ldd "$2" | grep -o '/[^ ]*' | xargs cp -L --parents -t "$1"
}

add_program() {
    cp "$2" "$1/bin/"
    add_libraries "$@"
}

add_old_glibc() {
    local sysroot=("$CONDA_TOOLS"/*-conda-linux-gnu/sysroot)
    [[ -d ${sysroot[0]}/lib64 ]] || skip "glibc 2.17 is not installed; it comes through micromamba"
    mkdir "$1/lib64"
    cp -L "${sysroot[0]}"/lib64/{ld-linux*,libc.so.6,libpthread.so.0,libdl.so.2} "$1/lib64"
    ln -s lib64 "$1/lib"
    make_app "$1/bin/app" "$CC" --sysroot="${sysroot[0]}" -B "${sysroot[0]}/usr/lib64" \
        -L "${sysroot[0]}/usr/lib64" -L "${sysroot[0]}/lib64"
}

make_rootfs() {
    need_plain_build
    need_command busybox
    local name
    mkdir -p "$1"/{bin,proc,sys,dev,tmp,var/tmp,root,etc}
    chmod 1777 "$1/tmp"
    echo root:x:0:0::/root:/bin/sh >"$1/etc/passwd"
    echo root:x:0: >"$1/etc/group"
    cp "$(command -v busybox)" "$1/bin"
    for name in sh cat env sleep; do ln -s busybox "$1/bin/$name"; done
    make_app "$1/bin/static" "$CC" -static || skip "no static C library"
    case ${2:-host} in
    host)
        make_app "$1/bin/app" "$CC"
        add_libraries "$1" "$1/bin/app"
        ;;
    old) add_old_glibc "$1" ;;
    musl)
        need_command musl-gcc
        make_app "$1/bin/app" musl-gcc
        mkdir "$1/lib"
        cp -L /lib/ld-musl-*.so.1 "$1/lib"
        ;;
    esac
}

use_apptainer() {
    # Only apptainer's folder: the rest of CONDA_TOOLS must not hide this machine's programs.
    [[ ! -x $CONDA_TOOLS/bin/apptainer ]] || PATH=$PATH:$CONDA_TOOLS/bin
    need_command apptainer
    unset "${!APPTAINER@}" "${!SINGULARITY@}"
    export APPTAINER_CACHEDIR=$PWD/cache APPTAINER_CONFIGDIR=$PWD/config
    APPTAINER=(apptainer exec --no-privs)
    make_rootfs image "$@"
    "${APPTAINER[@]}" image /bin/static >/dev/null 2>trial || skip "apptainer fails here: $(tail -n 1 trial)"
}

use_podman() {
    need_command podman runc
    # podman refuses a long path for its sockets.
    PODMAN_STATE=$(mktemp -d /tmp/perfrt-podman.XXXXXX)
    mkdir path
    printf '#!/bin/sh\nexec %q --root %q --runroot %q --tmpdir %q %s "$@"\n' "$(command -v podman)" \
        "$PODMAN_STATE"/{root,run,tmp} \
        '--storage-driver vfs --runtime runc --events-backend none' >path/podman
    chmod +x path/podman
    PATH=$PWD/path:$PATH
    trap 'podman rm -af -t 0 >/dev/null; rm -rf "$PODMAN_STATE"' EXIT
    LIMITS=(--network none --ulimit nofile=1024:1024 --ulimit nproc=1024:1024 --pull never)
    make_rootfs image "$@"
    podman run --rm "${LIMITS[@]}" --rootfs "$PWD/image" /bin/static >/dev/null 2>trial ||
        skip "podman fails here: $(tail -n 1 trial)"
}

# The app's threads were pinned to b and a, in this order, and measured.
expect_measured() {
    expect_places main=0:b worker=1:a
    expect_report '[threads[].counts["task-clock"] > 5e6]' '[true,true]'
    expect_report '[.processes[] | .host, .complete]' "[\"$HOSTNAME\",true]"
    expect_lacks "$stderr" "cannot be preloaded"
}

expect_unpinned() {
    expect_equal "$(cut -d' ' -f3 stdout | sort -u)" "$(cpus a,b)" "the threads' CPUs"
}

write_group() {
    printf 'SHORT Mine\nEVENTSET\nF page-faults\nT task-clock\nMETRICS\nTwice F*2\n' >"$1"
}
