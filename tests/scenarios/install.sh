# Installing, and using an installed tree as a user's own build would.
# shellcheck disable=SC2046 # pkg-config's output is a list of words

project_make() {
    make -s -C "$ROOT" BUILD="$BUILD" CC="$CC" FC="$FC" "$@"
}

# Installs, then moves the tree to ./moved, so that nothing can depend on where it was put.
install_and_move() {
    project_make install PREFIX="$PWD/first"
    mv first moved
    export PKG_CONFIG_PATH=$PWD/moved/lib/pkgconfig
    cat >app.c <<'C'
#include <perfrt.h>
/* The library has functions of these names too, which must not clash. */
int setting(void) { return 0; }
int log_warn(void) { return 0; }
int main(void) { return perfrt_begin("work") || perfrt_end("work") || setting() || log_warn(); }
C
}

expect_one_call_of_work() {
    moved/bin/perfrt report --format json >report.json
    expect_json '[.processes[].threads[].regions[] | [.name, .calls]]' '[["work",1]]' report.json
}

test_a_moved_tree_runs_and_reports() {
    install_and_move
    expect_status 0 moved/bin/perfrt run grep -m1 -o '/.*libperfrt.so' /proc/self/maps
    expect_equal "$stdout" "$PWD/moved/lib/libperfrt.so"
    expect_status 0 moved/bin/perfrt report
    expect_contains "$stdout" grep
    expect_equal "perfrt $(pkg-config --modversion perfrt)" "$(moved/bin/perfrt --version)"
    expect_equal "$(realpath "$(pkg-config --variable=preload perfrt)")" "$PWD/moved/lib/libperfrt.so"
}

test_c_links_the_shared_library() {
    install_and_move
    compile app.c $(pkg-config --cflags --libs perfrt) -o app
    expect_contains "$(ldd app)" "libperfrt-markers.so.0 => $PWD/moved/"
    ./app
    expect_one_call_of_work
}

test_c_links_the_archive() {
    install_and_move
    compile app.c $(pkg-config --cflags perfrt) \
        "$(pkg-config --variable=libdir perfrt)/libperfrt-markers.a" -pthread -ldl -o app
    expect_lacks "$(ldd app)" perfrt
    moved/bin/perfrt run -q ./app
    expect_one_call_of_work
}

test_c_links_fully_static() {
    need_plain_build
    [[ $($CC -print-file-name=libc.a) == /* ]] || skip "no static C library"
    install_and_move
    compile -static app.c $(pkg-config --static --cflags --libs perfrt) -o app
    expect_status 0 moved/bin/perfrt run ./app
    expect_lacks "$stderr" "nothing was measured"
    expect_one_call_of_work
}

test_fortran_links_through_pkg_config() {
    need_fortran
    install_and_move
    printf '%s\n' 'use perfrt' 'call perfrt_begin("work")' 'call perfrt_end("work")' end >app.f90
    CC=$FC compile app.f90 $(pkg-config --cflags --libs perfrt-fortran) -o app
    ./app
    expect_one_call_of_work
    cmp "$(pkg-config --variable=source perfrt-fortran)" "$ROOT/fortran/perfrt.f90"
}

test_without_a_fortran_compiler_the_rest_installs() {
    expect_status 0 project_make install FC=no-such-compiler PREFIX="$PWD/prefix"
    expect_contains "$stdout" "Fortran library is skipped"
    [[ -x prefix/bin/perfrt && -f prefix/include/perfrt.f90 && ! -e prefix/lib/libperfrt-fortran.a ]]
}

test_destdir_and_uninstall() {
    local where=(DESTDIR="$PWD/a root" PREFIX="/opt/it's here") prefix="a root/opt/it's here"
    umask 077
    project_make install "${where[@]}"
    [[ -x $prefix/bin/perfrt && -f $prefix/lib/libperfrt-markers.so ]]
    expect_equal "$(find "a root" ! -type l ! -perm -o+r)" "" "unreadable to others"
    expect_status 1 grep -rl "a root" "a root"
    touch "$prefix/lib/other.so"
    project_make uninstall "${where[@]}"
    expect_equal "$(find "a root" ! -type d -o -name '*perfrt*')" "$prefix/lib/other.so"
}

test_a_tilde_in_prefix_is_home() {
    # shellcheck disable=SC2088 # as sh and zsh pass it
    HOME=$PWD project_make install PREFIX='~/local'
    [[ -x local/bin/perfrt ]]
}

test_plain_make_installs_no_package() {
    expect_lacks "$(project_make -n BUILD="$PWD/build" all install)" "install-packages"
}

# A PATH that has no real apt, and a stand-in for every command in the table but shellcheck.
test_the_installer_asks_only_for_what_is_missing() {
    local name
    local installer=(env -u CC -u CXX -u FC PATH="$PWD/bin" "$ROOT/tools/packaging/install-packages" lint)
    mkdir bin
    for name in cat env id; do ln -s "$(command -v "$name")" bin; done
    awk '$1 ~ /^lint/ && $2 != "shellcheck" { print $2 }' "$ROOT/tools/packaging/install-packages" |
        while read -r name; do ln -sf /bin/true "bin/$name"; done

    expect_status 1 "${installer[@]}"
    expect_matches "$stderr" 'Fedora, RHEL: +ShellCheck$'
    # shellcheck disable=SC2016 # for the fakes
    printf '#!/bin/sh\n%s\n' 'echo "$*" >>apt.log' >bin/apt-get && printf '#!/bin/sh\nexec "$@"\n' >bin/sudo
    chmod +x bin/apt-get bin/sudo
    expect_status 0 env NO_INSTALL=1 "${installer[@]}"
    [[ ! -e apt.log ]]
    expect_status 0 "${installer[@]}"
    expect_equal "$stderr" "perfrt: installing through apt: shellcheck"
    expect_matches "$(tail -n 1 apt.log)" ' install .* shellcheck$'
    ln -s /bin/true bin/shellcheck
    expect_status 0 "${installer[@]}"
    expect_equal "$stderr$(wc -l <apt.log)" 2
}

# The copy looks for daemons and services under ./, where slurmctld is a service of the site's own.
# shellcheck disable=SC2016 # for the fakes
test_the_installer_stops_only_the_daemons_that_it_installed() {
    local name result
    mkdir bin init.d
    sed "s|/usr/sbin|$PWD/bin|g; s|/etc/init.d|$PWD/init.d|g" "$ROOT/tools/packaging/install-packages" >installer
    for name in cat env id sh; do ln -s "$(command -v "$name")" bin; done
    for name in service update-rc.d; do printf '#!/bin/sh\necho "${0##*/} $*" >>log\n' >"bin/$name"; done
    printf '#!/bin/sh\n[ "$*" = "cat slurmctld.service" ]\n' >bin/systemctl
    printf '#!/bin/sh\necho "$*" >apt.log; exit "$RESULT"\n' >bin/apt-get
    printf '#!/bin/sh\nexec "$@"\n' >bin/sudo
    touch bin/munged
    chmod +x bin/{service,update-rc.d,systemctl,apt-get,sudo,munged}
    for result in 0 100; do
        rm -f log
        expect_status 0 env -u NO_INSTALL PATH="$PWD/bin" RESULT=$result "$BASH" installer containers
        expect_equal "$(<log)" $'service slurmd stop\nupdate-rc.d slurmd disable'
        expect_contains "$(<apt.log)" " slurmd "
        expect_contains "$stderr" "own slurmctld alone"
        expect_status 1 grep -E 'munge|slurmctld' apt.log
    done
}

# ---- CMake

# cmake_project LANGUAGES: configures the CMake commands on stdin against ./moved.
cmake_project() {
    rm -rf cmake-build
    printf '%s\n' 'cmake_minimum_required(VERSION 3.19)' "project(app $1)" "$(cat)" >CMakeLists.txt
    CFLAGS=${SANITIZE:+-fsanitize=$SANITIZE} FFLAGS=${SANITIZE:+-fsanitize=$SANITIZE} \
        cmake -S . -B cmake-build -DCMAKE_PREFIX_PATH="$PWD/moved"
}

expect_shared_and_static_programs() {
    cmake --build cmake-build
    expect_contains "$(ldd cmake-build/shared)" "libperfrt-markers.so.0 => $PWD/moved/"
    cmake-build/shared
    expect_one_call_of_work
    rm -r perfrt.out
    expect_lacks "$(ldd cmake-build/static)" perfrt
    cmake-build/static
    expect_one_call_of_work
}

test_cmake_links_c() {
    slow_test
    need_command cmake
    install_and_move
    cmake_project C <<'CMAKE'
find_package(perfrt REQUIRED)
find_package(perfrt REQUIRED)
add_executable(shared app.c)
target_link_libraries(shared perfrt::markers)
add_executable(static app.c)
target_link_libraries(static perfrt::markers_static)
file(GENERATE OUTPUT paths CONTENT "$<TARGET_FILE:perfrt::perfrt> ${perfrt_PRELOAD}")
CMAKE
    expect_equal "$(<cmake-build/paths)" "$PWD/moved/bin/perfrt $PWD/moved/lib/libperfrt.so"
    expect_shared_and_static_programs
}

test_cmake_links_fortran() {
    slow_test
    need_command cmake
    need_fortran
    install_and_move
    printf '%s\n' 'use perfrt' 'call perfrt_begin("work")' 'call perfrt_end("work")' end >app.f90
    cmake_project Fortran <<'CMAKE'
find_package(perfrt REQUIRED COMPONENTS Fortran)
add_executable(shared app.f90)
target_link_libraries(shared perfrt::fortran)
add_executable(static app.f90)
target_link_libraries(static perfrt::fortran_static)
CMAKE
    expect_shared_and_static_programs
}

test_cmake_checks_version_and_components() {
    slow_test
    need_command cmake
    local request version
    install_and_move
    version=$(pkg-config --modversion perfrt)
    local -A found=(["$version"]=1 ["$version EXACT"]=1 ["${version%.*}"]=1 ["0...$version"]=1
        ["0...<$version"]=0 ["0...<99"]=1 ["$version.1"]=0 [99]=0 ["0.0.1 EXACT"]=0
        ["COMPONENTS Ada"]=0 ["OPTIONAL_COMPONENTS Fortran"]=1)
    rm -f moved/lib/libperfrt-fortran.a
    for request in "${!found[@]}"; do
        expect_status 0 cmake_project NONE <<<"find_package(perfrt $request QUIET)
            message(\"found=\${perfrt_FOUND}\")"
        expect_contains "$stderr" "found=${found[$request]}" "$request"
    done
    expect_status 1 cmake_project NONE <<<'find_package(perfrt REQUIRED COMPONENTS fortran)'
    expect_contains "$(tr -s ' \n' ' ' <stderr)" "was built without a Fortran compiler"
}

# ---- Environment modules

test_the_module_loads_in_place_and_through_a_link() {
    need_command modulecmd
    local tree before=$PATH
    install_and_move
    unset PKG_CONFIG_PATH
    mkdir -p site/perfrt
    ln -s "$PWD"/moved/share/modulefiles/perfrt/* site/perfrt/1
    for tree in moved/share/modulefiles site; do
        export MODULEPATH=$PWD/$tree
        eval "$(modulecmd bash load perfrt)"
        expect_equal "$(command -v perfrt)" "$PWD/moved/bin/perfrt"
        expect_equal "${CMAKE_PREFIX_PATH%%:*}" "$PWD/moved"
        expect_equal "$(realpath "$(pkg-config --variable=prefix perfrt)")" "$PWD/moved"
        expect_status 1 grep -E '^(LD_PRELOAD|PERFRT_)' <(env)
        expect_contains "$(RUNTIME=libperfrt.so preloaded cat /proc/self/maps)" "$PWD/moved/lib/libperfrt.so"
        eval "$(modulecmd bash unload perfrt)"
        expect_equal "$PATH" "$before"
    done
}

# ---- Bash completion

# expect_completions [TYPED RESULT]...: types each text and a tab into a real interactive bash, after
# the commands in $setup, and compares the line that results. Ctrl-A # makes it a comment.
expect_completions() {
    local keys='' expected=''
    while (($#)); do
        keys+=$1$'\t\001#\n' expected+=$2$'\n'
        shift 2
    done
    printf '%s\n' "${setup:-source $STAGE/share/bash-completion/completions/perfrt}" "$keys" |
        HISTFILE=$PWD/history HISTCONTROL='' INPUTRC=/dev/null TERM=dumb PATH=$PWD/bin:$STAGE/bin:$PATH \
            setsid -w bash --norc -i &>terminal
    expect_equal "$(sed -n 's/ *$//; s/^#//p' history)" "${expected%$'\n'}"
    expect_status 1 grep -vE 'job control|process group' <(grep -a 'bash: ' terminal)
}

test_completion_follows_the_real_command() {
    need_command setsid
    mkdir results && touch results.txt input.dat
    expect_completions \
        'perfrt topo' 'perfrt topology' \
        'perfrt --ver' 'perfrt --version' \
        'perfrt run --pin-m' 'perfrt run --pin-main' \
        'perfrt run --pin-main e' 'perfrt run --pin-main early' \
        'perfrt freq -f b' 'perfrt freq -f base' \
        'perfrt run --mem=i' 'perfrt run --mem=interleave' \
        'perfrt run -c S0:0-1 -g bra' 'perfrt run -c S0:0-1 -g BRANCH' \
        'perfrt run --name "a b" --group=CPI,DEF' 'perfrt run --name "a b" --group=CPI,DEFAULT' \
        'perfrt run -e cycles,task-' 'perfrt run -e cycles,task-clock' \
        'perfrt run -e major-f' 'perfrt run -e major-faults' \
        'perfrt run -o res' 'perfrt run -o results/' \
        'perfrt run -q perfrt-rep' 'perfrt run -q perfrt-report' \
        'perfrt run cat --pin-m' 'perfrt run cat --pin-m' \
        'perfrt run -- cat inp' 'perfrt run -- cat input.dat' \
        'perfrt groups DEF' 'perfrt groups DEFAULT' \
        'perfrt events context-' 'perfrt events context-switches' \
        'perfrt report inp' 'perfrt report input.dat' \
        'perfrt topology --format t' 'perfrt topology --format table' \
        'perfrt-report --form' 'perfrt-report --format' \
        'perfrt-report -f js' 'perfrt-report -f json'
}

test_completion_learns_new_subcommands_groups_and_events() {
    need_command setsid
    mkdir bin
    cat >bin/perfrt <<'SH'
#!/bin/sh
case $1 in
--help) printf 'Usage: perfrt COMMAND\n\nCommands:\n  weigh     something new\n' ;;
weigh) printf 'Usage: perfrt weigh [--unit kg|stone]\n\n  --unit UNIT  a unit\n  -e, --events EVENTS  these\n  -g GROUPS\n' ;;
groups) printf 'Groups:\n  HEAVY  a group\n' ;;
events) printf 'Vendor\n  no [12] LOADS:LOCAL  one\n  yes     LOADS:REMOTE  another\n' ;;
esac
SH
    chmod +x bin/perfrt
    expect_completions \
        'perfrt w' 'perfrt weigh' \
        'perfrt weigh --u' 'perfrt weigh --unit' \
        'perfrt weigh --unit s' 'perfrt weigh --unit stone' \
        'perfrt weigh -g ' 'perfrt weigh -g HEAVY' \
        'perfrt weigh --events=cs,LOADS:L' 'perfrt weigh --events=cs,LOADS:LOCAL'
}

test_bash_completion_loads_the_file_and_completes_the_measured_command() {
    need_command setsid
    local library=/usr/share/bash-completion/bash_completion
    [[ -f $library ]] || skip "bash-completion is not installed"
    setup="XDG_DATA_DIRS=$STAGE/share; source $library; complete -W own-argument app" expect_completions \
        'perfrt-report --form' 'perfrt-report --format' \
        'perfrt run --pin=S0:0-1 -g CPI app own' 'perfrt run --pin=S0:0-1 -g CPI app own-argument' \
        'perfrt run -c 0 -- perfrt-rep' 'perfrt run -c 0 -- perfrt-report'
}

# ---- The tarball and the package; tests/containers/packages.sh builds from them

test_the_tarball_holds_the_sources_and_reproduces_itself() {
    slow_test
    need_command git
    local name
    name=$("$PERFRT" --version | tr ' ' -)
    project_make dist BUILD="$PWD/first"
    tar -xf "first/$name.tar.gz"
    [[ -f $name/base/version.h && -x $name/tests/run && -f $name/.ci/run ]]

    git -C "$name" init -q
    git -C "$name" add .
    git -C "$name" -c user.name=test -c user.email=test@example.org -c commit.gpgsign=false commit -qm all
    touch "$name/base/untracked.c"
    expect_status 0 make -s -C "$name" dist BUILD="$PWD/cloned"
    expect_contains "$stderr" "base/untracked.c is left out"

    # Unpacked in another project's clone, and worked in.
    git init -q other
    tar -xf "cloned/$name.tar.gz" -C other
    mkdir -p "other/$name"/{build/obj,docs/perfrt.out}
    touch "other/$name"/{build/obj/a.o,docs/perfrt.out/record,notes.txt}
    make -s -C "other/$name" dist BUILD=build
    cmp "cloned/$name.tar.gz" "other/$name/build/$name.tar.gz"
}
