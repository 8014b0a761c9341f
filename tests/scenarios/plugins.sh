# shellcheck shell=bash disable=SC2154 # the harness sets $stdout
# Plug-ins with markers and threads, which the program closes and opens again.
# shellcheck source=tests/places.sh
source "$ROOT/tests/places.sh"

# build_plugin ARG...: it counts its runs, and with -DLATE has its only marker in the destructor.
build_plugin() {
    $CC -shared -fPIC -I"$STAGE/include" -xc - -xnone "$@" -pthread -ldl -o plugin.so <<'C'
#include <perfrt.h>
#include <pthread.h>
static int runs;
static void *work(void *unused) {
#ifndef LATE
    perfrt_begin("work");
    perfrt_end("work");
#endif
    return unused;
}
int run(void) {
    pthread_t thread;
    pthread_create(&thread, 0, work, 0);
    pthread_join(thread, 0);
    work(0);
    return ++runs;
}
static __attribute__((destructor)) void unload(void) {
    perfrt_begin("unload");
    perfrt_end("unload");
}
C
}

# After each dlclose a thread ends and the process forks, and both call back into perfrt.
build_opener() {
    need_plain_build
    $CC -xc - -pthread -ldl -o opener <<'C'
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>
static void *use(void *unused) {
    void *plugin = dlopen("./plugin.so", RTLD_NOW);
    printf("%d", ((int (*)(void))dlsym(plugin, "run"))());
    dlclose(plugin);
    return unused;
}
int main(void) {
    int status = 0;
    for (int i = 0; i < 3 && !status; i++) {
        pthread_t thread;
        pthread_create(&thread, 0, use, 0);
        pthread_join(thread, 0);
        if (!fork())
            _exit(0);
        wait(&status);
    }
    return status != 0;
}
C
}

# expect_runs LAUNCHER OUTPUT CALLS
expect_runs() {
    rm -rf perfrt.out
    expect_status 0 "$1" ./opener
    expect_equal "$stdout" "$2" runs
    expect_json '[.processes[].threads[].regions[]] | group_by(.name) |
                 map("\(.[0].name)=\(map(.calls) | add)") | join(" ")' "$3"
}

test_with_the_shared_library_it_is_unloaded() {
    build_opener
    build_plugin -L"$STAGE/lib" -Wl,-rpath,"$STAGE/lib" -lperfrt-markers
    expect_runs env 111 "unload=3 work=6"
    expect_runs preloaded 111 "unload=3 work=6"
}

test_with_a_static_copy_it_stays_unless_preloaded() {
    build_opener
    build_plugin "$STAGE/lib/libperfrt-markers.a"
    expect_runs env 123 "unload=1 work=6"
    expect_runs preloaded 111 "unload=3 work=6"
}

test_the_first_marker_in_a_destructor() {
    build_opener
    build_plugin -DLATE "$STAGE/lib/libperfrt-markers.a"
    expect_runs env 123 "unload=1"
    expect_runs preloaded 111 "unload=3"
}

# The host's thread key has the number that the plug-in's C library would give to perfrt.
test_in_another_namespace_it_warns_and_leaves_the_process_alone() {
    local library launcher warning='markers in a library that dlmopen or a static program has loaded are not measured'
    local shared=(-L"$STAGE/lib" "-Wl,-rpath,$STAGE/lib" -lperfrt-markers)
    need_plain_build
    $CC -D_GNU_SOURCE -I"$STAGE/include" -xc - "${shared[@]}" -pthread -ldl -o host <<'C'
#include <dlfcn.h>
#include <perfrt.h>
#include <pthread.h>
int main(void) {
    pthread_key_t key;
    pthread_key_create(&key, 0);
    pthread_setspecific(key, &key);
    perfrt_begin("host");
    ((int (*)(void))dlsym(dlmopen(LM_ID_NEWLM, "./plugin.so", RTLD_NOW), "run"))();
    perfrt_end("host");
    return pthread_getspecific(key) != &key;
}
C
    for library in -lperfrt-markers -l:libperfrt-markers.a; do
        build_plugin "${shared[@]:0:2}" "$library"
        for launcher in env preloaded; do
            rm -rf perfrt.out
            expect_status 0 "$launcher" ./host
            expect_equal "$(grep -c "$warning" stderr)" 1 warnings
            expect_json '.processes | map([.threads[].regions[].name])' '[["host"]]'
        done
        need_namespace_list
        expect_contains "$("$PERFRT" report | tr -s ' \n' ' ')" "$warning"
    done
}

test_a_new_thread_key_in_another_namespace_is_empty() {
    need_plain_build
    printf '%s\n' '#include <pthread.h>' 'int run(void) { pthread_key_t key;' \
        'return pthread_key_create(&key, 0) || pthread_getspecific(key); }' |
        $CC -shared -fPIC -xc - -pthread -o plugin.so
    printf '%s\n' '#include <dlfcn.h>' 'int main(void) {' \
        'return ((int (*)(void))dlsym(dlmopen(LM_ID_NEWLM, "./plugin.so", RTLD_NOW), "run"))(); }' |
        $CC -D_GNU_SOURCE -xc - -ldl -o host
    expect_status 0 preloaded ./host
}
