# Each way to install, to the end: with the sources gone and the tree moved, the main job runs.
# shellcheck disable=SC2046,SC2154 # pkg-config's output is a list of words; the harness sets variables

# Here $ROOT is a tree of links, which a tarball would hold as links.
source_tree() {
    dirname "$(realpath "$ROOT/Makefile")"
}

build() {
    make -s -j2 BUILD=build CC="$CC" FC="$FC" CFLAGS=-O0 FFLAGS=-O0 "$@"
}

unpack_tarball() {
    make -s -C "$(source_tree)" BUILD="$PWD" dist
    mkdir source
    tar -xf perfrt-*.tar.gz -C source --strip-components=1
    expect_equal "$(find source -lname '/*')" "" "links out of the tarball"
}

# expect_the_main_job_from PREFIX
expect_the_main_job_from() {
    local program programs=(c) places
    need_cpus 2
    rm -rf source
    mv "$1" moved
    export PATH=$PWD/moved/bin:$PATH PKG_CONFIG_PATH=$PWD/moved/lib/pkgconfig

    cat >app.c <<'C'
#include <perfrt.h>
int main(void) {
#pragma omp parallel num_threads(2)
    { PERFRT_SCOPE("work"); }
}
C
    compile -fopenmp app.c $(pkg-config --cflags --libs perfrt) -o c
    if [[ -f $STAGE/lib/libperfrt-fortran.a ]]; then
        # shellcheck disable=SC2016 # OpenMP's sentinel
        printf '%s\n' 'use perfrt' '!$omp parallel num_threads(2)' 'call perfrt_begin("work")' \
            'call perfrt_end("work")' '!$omp end parallel' end >app.f90
        CC=$FC compile -fopenmp app.f90 $(pkg-config --cflags --libs perfrt-fortran) -o fortran
        programs+=(fortran)
    fi

    places=$("$PERFRT" topology --resolve N:1,0)
    for program in "${programs[@]}"; do
        perfrt run -c N:1,0 -o "run-$program" "./$program"
        LD_PRELOAD=$PWD/moved/lib/libperfrt.so PERFRT_PIN=N:1,0 PERFRT_OUT=preload-$program "./$program"
    done
    for program in run-* preload-*; do
        perfrt report --format json "$program" >report.json
        expect_json '[.processes[].threads[] | select(.placement == "pinned") | .cpus[]]' "[$places]" report.json
        expect_json '[.processes[].threads[].regions[] | select(.name == "work") | .calls]' '[1,1]' report.json
        expect_contains "$(perfrt report "$program")" work
    done
}

test_from_a_clone() {
    time_limit 300
    need_plain_build
    need_command git
    [[ -e $(source_tree)/.git ]] || skip "the sources are no git clone"
    git clone -q "$(source_tree)" source
    build -C source install PREFIX="$PWD/prefix"
    expect_the_main_job_from prefix
}

test_from_the_tarball() {
    time_limit 300
    need_plain_build
    unpack_tarball
    build -C source install PREFIX="$PWD/prefix"
    expect_the_main_job_from prefix
}

test_from_the_debian_package() {
    time_limit 300
    need_plain_build
    need_command dpkg dpkg-shlibdeps
    local depends
    local dpkg=(dpkg --root="$PWD/root" --log="$PWD/dpkg.log" --force-depends --force-not-root --force-bad-path
        --force-script-chrootless)
    unpack_tarball
    # A product that the packaging has never heard of.
    echo 'DATA += include/later.h' >>source/fortran/fortran.mk
    touch source/markers/later.h
    (umask 077 && build -C source deb)
    mv source/build/perfrt_*.deb perfrt.deb

    expect_equal "perfrt $(dpkg-deb --field perfrt.deb Version)" "$("$PERFRT" --version)"
    depends=$(dpkg-deb --field perfrt.deb Depends)
    expect_matches "$depends" 'libc6 .*libhwloc.*libjansson.*libpfm4'
    expect_lacks "$depends" perfrt
    expect_status 1 grep -vE '^.rw.r-.r-. root/root |^l' <(dpkg-deb --contents perfrt.deb)

    mkdir -p root/var/lib/dpkg/{info,updates}
    touch root/var/lib/dpkg/status
    "${dpkg[@]}" --install perfrt.deb
    expect_equal "$("${dpkg[@]}" --verify perfrt 2>&1)" ""
    [[ -f root/usr/include/later.h && -f root/usr/share/doc/perfrt/README.md ]]
    cp -a root/usr prefix
    "${dpkg[@]}" --purge perfrt
    [[ ! -e root/usr ]]
    expect_the_main_job_from prefix
}
