# A child never inherits a single CPU that perfrt chose, and its parent stays pinned.
# shellcheck source=tests/places.sh
source "$ROOT/tests/places.sh"

# starts_a_child WAY [PARENT'S PLACE]: first with the preload in the child, then without.
starts_a_child() {
    local unload
    two_cpus
    for unload in "" 1; do
        pinned a,b "$PROGRAMS/children" "$1" ${unload:+"$unload"}
        expect_equal "$(sed -n 's/^child [0-9]* //p' stdout)" "$(cpus a,b)" "CPUs after: $LAST_RUN"
        sed -i '/^child /d' stdout
        expect_places "${@:2}"
    done
}

test_fork() { starts_a_child fork worker=1:b; }
test_a_fork_without_handlers() { starts_a_child raw-fork worker=1:b; }
test_vfork() { starts_a_child vfork worker=1:b; }
test_posix_spawn() { starts_a_child posix_spawn worker=1:b; }
test_posix_spawnp() { starts_a_child posix_spawnp worker=1:b; }
test_system() { starts_a_child system worker=1:b; }
test_popen() { starts_a_child popen worker=1:b; }
test_exec_from_a_pinned_thread() { starts_a_child exec; }

# Processes that share a list never pin threads to the same CPU.

test_a_sibling_keeps_off_cpus_that_are_taken() {
    two_cpus
    pinned a,b "$PROGRAMS/siblings" forked
    expect_places p1=0:a p2=none:a,b p3=0:a
    expect_report 'threads | map(select(.reason == "another process had its CPU").kind)' '["main","app"]'
    expect_contains "$("$PERFRT" report)" "confined: another process had its CPU"
}

test_the_commands_of_a_script_share_its_list() {
    two_cpus
    # The first lives until the second has ended.
    # shellcheck disable=SC2016 # for the inner shell
    local script='exec 3>&1
        (until [ -e ready ]; do sleep 0.01; done; "$0" alone 2 >&3; true) | "$0" holds 1
        "$0" alone 3'
    pinned a,b sh -c "$script" "$PROGRAMS/siblings"
    expect_places p1=0:a p2=none:a,b p3=0:a
    rm ready
    succeeds "$PERFRT" run -c auto sh -c "$script" "$PROGRAMS/siblings"
    expect_places p1=0:a p2=none:a,b p3=0:a
}

test_a_parents_main_makes_way_for_its_child() {
    two_cpus
    pinned a,b "$PROGRAMS/siblings" after-a-worker
    expect_places p1=0:a parent=0:a,b
    expect_report '.processes | min_by(.start).threads[0].reason' "gave way to another process"
}

test_a_parents_worker_keeps_its_cpu() {
    two_cpus
    pinned a,b "$PROGRAMS/siblings" with-a-worker
    expect_report '.processes | sort_by(.start) | map(.threads[1].cpus)' "$(cpus '[[b],[a,b]]')"
}

test_processes_of_a_named_run_need_no_common_ancestor() {
    two_cpus
    # shellcheck disable=SC2016 # for the inner shell
    succeeds sh -c 'exec 3>&1; export PERFRT_RUN=one
        (until [ -e ready ]; do sleep 0.01; done; env "$@" alone 2 >&3; true) | env "$@" holds 1' \
        sh LD_PRELOAD="$RUNTIME${SANITIZER_LIBRARY:+:$SANITIZER_LIBRARY}" PERFRT_PIN="$(cpus a,b)" "$PROGRAMS/siblings"
    expect_places p1=0:a p2=none:a,b
}

test_of_siblings_that_start_together_one_gets_each_cpu() {
    two_cpus
    pinned a,b "$PROGRAMS/siblings" together
    expect_report 'threads | map(select(.placement == "pinned").slot) | sort' '[0,1]'
}

test_a_killed_process_leaves_no_shared_memory() {
    two_cpus
    [[ -r /proc/sysvipc/shm ]] || skip "the kernel has no System V IPC"
    capture preloaded PERFRT_PIN="$(cpus a,b)" "$PROGRAMS/siblings" killed
    expect_equal "$(awk -v pid="$stdout" '$5 == pid { print FILENAME }' during /proc/sysvipc/shm)" during
}
