# shellcheck shell=bash disable=SC2154,SC2016 # the harness sets $stdout
# CPU expressions and memory policies in running programs.

export HWLOC_UNSHARED=$PWD # or another test's reading of the topology would serve
MY_CPUS=(sed -n 's/^Cpus_allowed_list:\s*//p' /proc/self/status)

# Two sockets of one CPU each.
sockets_of() { echo "pack:2 core:1 pu:1(indexes=$1,$2)"; }

# as_rank RANK COUNT VAR=value... CMD...
as_rank() {
    preloaded OMPI_COMM_WORLD_RANK="$1" OMPI_COMM_WORLD_LOCAL_RANK="$1" \
        OMPI_COMM_WORLD_SIZE="$2" OMPI_COMM_WORLD_LOCAL_SIZE="$2" "${@:3}"
}

# Sets A and B to two CPUs, and FIRST and SECOND to what N:0 and N:1 mean among them.
two_cpus() {
    need_cpus 2
    A=${CPUS[0]} B=${CPUS[1]}
    taskset -pc "$A,$B" $BASHPID >/dev/null
    FIRST=$("$PERFRT" topology --resolve N:0) SECOND=$("$PERFRT" topology --resolve N:1)
    expect_equal "$((FIRST + SECOND))" "$((A + B))"
}

test_domain_forms_index_the_inherited_cpus() {
    two_cpus
    expect_equal "$(preloaded PERFRT_PIN=' n : 1' "${MY_CPUS[@]}")" "$SECOND"
    expect_equal "$("$PERFRT" run -q -c N:1 "${MY_CPUS[@]}")" "$SECOND"
    taskset -pc "$B" $BASHPID >/dev/null
    expect_equal "$(preloaded PERFRT_PIN=N:0 "${MY_CPUS[@]}")" "$B"
    expect_equal "$(preloaded PERFRT_PIN="$A" "${MY_CPUS[@]}")" "$A"
    expect_equal "$(preloaded "${MY_CPUS[@]}")" "$B"
}

test_ranks_split_the_list() {
    two_cpus
    expect_equal "$(as_rank 0 2 PERFRT_PIN="$B,$A" "${MY_CPUS[@]}")" "$B"
    expect_equal "$(as_rank 1 2 PERFRT_PIN="$B,$A" "${MY_CPUS[@]}")" "$A"
    expect_equal "$(as_rank 1 2 PERFRT_PIN="${A}_$B" "${MY_CPUS[@]}")" "$B"
}

test_each_node_resolves_on_its_own_shape() {
    two_cpus
    expect_equal "$(preloaded HWLOC_SYNTHETIC="$(sockets_of "$A" "$B")" PERFRT_PIN=S1:0 "${MY_CPUS[@]}")" "$B"
    expect_status 0 preloaded HWLOC_SYNTHETIC="pack:1 pu:2" PERFRT_PIN=S1:0 true
    expect_contains "$stderr" "there is no S1; the domains here are"
}

# Each rank is alone on its node, and is sent what a process on another host resolved.
test_ranks_on_nodes_of_different_shape() {
    two_cpus
    local shapes=("$(sockets_of "$A" "$B")" "pack:1 core:2 pu:1(indexes=$A,$B)")
    local expected=("$A" "$("${MY_CPUS[@]}")") rank first
    first=$(as_rank 0 1 HWLOC_SYNTHETIC="${shapes[0]}" PERFRT_PIN=S0 printenv PERFRT_RESOLVED)
    for rank in 0 1; do
        expect_status 0 as_rank 0 1 OMPI_COMM_WORLD_RANK=$rank OMPI_COMM_WORLD_SIZE=2 PERFRT_PIN=S0 \
            PERFRT_RESOLVED="1:${first#*:}" HWLOC_SYNTHETIC="${shapes[rank]}" "${MY_CPUS[@]}"
        expect_equal "$stdout" "${expected[rank]}" "rank $rank"
    done
}

test_a_child_does_not_index_the_list_again() {
    two_cpus
    expect_status 0 preloaded PERFRT_PIN=N:1,0,1 true
    expect_contains "$stderr" "asks for 3 CPUs"
    expect_status 0 preloaded PERFRT_PIN=E:N:1:1:1:1 env env "${MY_CPUS[@]}"
    expect_equal "$stdout" "$SECOND"
    expect_lacks "$stderr" PERFRT_PIN
}

test_a_new_expression_indexes_the_original_cpus() {
    two_cpus
    expect_equal "$(preloaded PERFRT_PIN=N:1 env PERFRT_PIN=N:0 "${MY_CPUS[@]}")" "$FIRST"
}

test_taskset_in_a_child_wins() {
    two_cpus
    expect_equal "$(preloaded PERFRT_PIN=N:1 taskset -c "$FIRST" env "${MY_CPUS[@]}")" "$FIRST"
}

test_a_damaged_or_foreign_handover_is_ignored() {
    two_cpus
    local real text
    real=$(preloaded PERFRT_PIN=N:1 printenv PERFRT_RESOLVED)
    for text in banana "${real%:*}" "1:$(cut -d: -f2-4 <<<"$real"):$FIRST"; do
        expect_equal "$(preloaded PERFRT_PIN=N:1 PERFRT_RESOLVED="$text" "${MY_CPUS[@]}")" "$SECOND"
    done
}

test_hwloc_is_loaded_once_and_only_when_needed() {
    two_cpus
    need_plain_build
    local loaded='calling init: .*libhwloc'
    expect_status 0 preloaded LD_DEBUG=files PERFRT_PIN="$A,$B" true
    expect_lacks "$stderr" hwloc.so
    expect_status 0 preloaded LD_DEBUG=files PERFRT_PIN=N env env true
    expect_equal "$(grep -c "$loaded" stderr)" 1
    expect_lacks "$stderr" /hwloc_ "loaded plugins"
}

test_hwloc_leaves_no_trace_in_the_program() {
    expect_lacks "$(preloaded PERFRT_PIN=N cat /proc/self/maps)" hwloc.so
    expect_equal "$(preloaded PERFRT_PIN=N env | grep ^HWLOC_)" "$(env | grep ^HWLOC_)"
}

test_the_programs_own_hwloc_keeps_its_plugins() {
    need_command hwloc-info
    need_plain_build
    expect_status 0 env HWLOC_COMPONENTS_VERBOSE=1 hwloc-info
    local alone=$stdout components
    components=$(grep 'Final list' stderr)
    expect_status 0 preloaded HWLOC_COMPONENTS_VERBOSE=1 PERFRT_PIN=N hwloc-info
    expect_equal "$stdout" "$alone"
    expect_equal "$(grep 'Final list' stderr | tail -1)" "$components"
}

test_a_missing_module_is_named() {
    mkdir lib
    cp "$RUNTIME" lib/
    ln -s "$RUNTIME" link.so
    RUNTIME=$PWD/lib/libperfrt.so expect_status 0 preloaded PERFRT_PIN=N true
    expect_contains "$stderr" "lib/perfrt/hwloc.so is missing"
    RUNTIME=$PWD/link.so expect_status 0 preloaded PERFRT_PIN=N true
    expect_lacks "$stderr" hwloc.so
}

MY_POLICY=(awk '/stack/ { sub(/:.*/, "", $2); print $2 }' /proc/self/numa_maps)

need_memory_policies() {
    need_command numactl
    numactl --localalloc true 2>/dev/null || skip "the kernel gives no memory policies here"
}

test_memory_policy() {
    need_memory_policies
    expect_equal "$(preloaded PERFRT_MEM=Interleave "${MY_POLICY[@]}")" interleave
    expect_equal "$(preloaded PERFRT_MEM=bind PERFRT_PIN=N:0 env "${MY_POLICY[@]}")" bind
    expect_equal "$(preloaded PERFRT_PIN=N:0 "${MY_POLICY[@]}")" default
}

test_the_users_memory_policy_wins() {
    need_memory_policies
    expect_equal "$(preloaded numactl --interleave=all env PERFRT_MEM=bind "${MY_POLICY[@]}")" interleave
}

test_a_bad_word_turns_off_its_feature_only() {
    two_cpus
    local name
    for name in PERFRT_MEM PERFRT_PIN_MAIN; do
        expect_status 0 preloaded "$name=banana" PERFRT_PIN="$B" "${MY_CPUS[@]}"
        expect_equal "$stdout" "$B"
        expect_equal "$(grep -c "$name is 'banana'" stderr)" 1
        expect_lacks "$stderr" "not pinned"
        expect_status 125 env "$name=banana" "$PERFRT" run true
    done
}
