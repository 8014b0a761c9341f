# Real Apptainer, through `perfrt env` and `perfrt run`.
# shellcheck disable=SC2154 # variables come from the harness

# shellcheck source=tests/containers/images.sh
source "$ROOT/tests/containers/images.sh"

test_after_env_a_plain_exec_is_pinned_and_each_is_a_run() {
    two_cpus
    use_apptainer
    apptainer -s build image.sif image
    eval "$("$PERFRT" env --for apptainer -c "$(cpus a)" -g TIME)"
    eval "$("$PERFRT" env --for apptainer -c "$(cpus b,a)")"
    expect_status 0 "${APPTAINER[@]}" --containall image.sif app
    expect_contains "$stderr" "results go to $PWD/perfrt.out"
    expect_status 0 "${APPTAINER[@]}" image.sif app
    report_json >report.json
    LAST_RUN="perfrt env" expect_measured
    expect_equal "$(find perfrt.out -mindepth 1 -type d | wc -l)" 2 runs
}

test_run_works_however_much_is_contained() {
    two_cpus
    use_apptainer
    local option
    for option in --no-home --cleanenv --containall --compat; do
        succeeds "$PERFRT" run -c "$(cpus b,a)" -- "${APPTAINER[@]}" "$option" image app
        expect_measured
    done
    succeeds "$PERFRT" run -c "$(cpus b,a)" singularity exec --no-privs -C image app
    expect_measured
}

test_glibc_2_17() {
    two_cpus
    use_apptainer old
    succeeds "$PERFRT" run -c "$(cpus b,a)" "${APPTAINER[@]}" -C image app
    expect_measured
}

test_musl() {
    two_cpus
    use_apptainer musl
    succeeds "$PERFRT" run -c "$(cpus b,a)" "${APPTAINER[@]}" -C image app
    expect_measured
}

# No image has libffi. The unwinder needs the glibc that it was built with.
wraps_in() {
    two_cpus
    [[ $(ldd "$STAGE/lib/perfrt/ffi.so") != *libffi.so* ]] || skip "this machine has no libffi_pic.a"
    use_apptainer "$1"
    succeeds "$PERFRT" run -c "$(cpus b,a)" --stacks --regions omp,mpi \
        --wrap 'int pthread_join(unsigned long, void **)' "${APPTAINER[@]}" -C image app
    expect_measured
    expect_report '[threads[].regions[] | .name, .calls]' '["pthread_join",1]'
    expect_contains "$stderr" "the unwind module does not load"
}

test_wrapping_on_glibc_2_17() { wraps_in old; }
test_wrapping_on_musl() { wraps_in musl; }

test_a_construct_in_the_image_is_named_by_its_offset() {
    use_apptainer
    printf '%s\n' 'int main(void) {' '_Pragma("omp parallel num_threads(2)") __asm__("");' '}' |
        $CC -g -fopenmp -xc - -o only-inside
    add_program image only-inside
    mv only-inside copy
    succeeds "$PERFRT" run "${APPTAINER[@]}" -C image only-inside
    expect_report '[threads[].regions[] | (.name | sub("0x.*"; "")), .calls]' \
        '["omp only-inside+",1,"omp only-inside+",1]'
    mv copy only-inside
    expect_json '[.processes[].threads[].regions[].name] | unique' '["omp main <stdin>:2"]'
}

test_domains_and_group_files_need_nothing_in_the_image() {
    two_cpus
    use_apptainer
    mkdir groups
    write_group groups/MINE.txt
    PERFRT_GROUP_PATH=groups succeeds "$PERFRT" run -c N:1,0 -g mine "${APPTAINER[@]}" -C \
        --hostname other image app
    expect_report '[threads[].cpus[]] | map(tostring) | join(",")' "$("$PERFRT" topology --resolve N:1,0)"
    expect_report 'threads[0] | .metrics.Twice == 2 * .counts["page-faults"]' true
}

test_awkward_paths() {
    two_cpus
    use_apptainer
    local name
    for name in "it's a \"b\"" 'c,d:e "f"'; do
        mkdir "$name"
        cp -a "$STAGE"/{bin,lib} "$name"
        expect_status 0 "$name/bin/perfrt" run -c "$(cpus b,a)" -o "$name/out" "${APPTAINER[@]}" -C image app
        report_json "$name/out" >report.json
        LAST_RUN=$name expect_measured
    done
    # shellcheck disable=SC2016 # the name has a dollar sign
    expect_status 125 "$PERFRT" run -o '$HOME' "${APPTAINER[@]}" image app
    expect_contains "$stderr" "evaluates \$"
}

test_the_users_binds_and_preloads_stay() {
    use_apptainer
    mkdir one two
    echo 'int mine;' | $CC -shared -xc - -o one/libone.so
    cp one/libone.so two/libtwo.so
    local both=/one/libone.so:/.perfrt/lib/libperfrt.so
    export APPTAINER_BIND=$PWD/one:/one
    APPTAINERENV_LD_PRELOAD=/one/libone.so succeeds "$PERFRT" run "${APPTAINER[@]}" -C image app LD_PRELOAD
    expect_contains "$stdout" "LD_PRELOAD=$both"
    expect_lacks "$stderr" "cannot be preloaded"
    echo 'export LD_PRELOAD="/one/libone.so"' >variables
    succeeds "$PERFRT" run "${APPTAINER[@]}" --env-file variables image app LD_PRELOAD
    expect_contains "$stdout" "LD_PRELOAD=$both"
    succeeds "$PERFRT" run "${APPTAINER[@]}" -B two:/two --env A=1,LD_PRELOAD=/two/libtwo.so,B=2 \
        image app LD_PRELOAD B
    expect_contains "$stdout" $'LD_PRELOAD=/two/libtwo.so:/.perfrt/lib/libperfrt.so\nB=2'
    expect_lacks "$stderr" "cannot be preloaded"
}

test_under_a_bare_preload_the_engine_is_passive() {
    two_cpus
    use_apptainer
    expect_status 0 preloaded PERFRT_PIN="$(cpus b)" "${APPTAINER[@]}" -C image app
    expect_unpinned
    [[ ! -e perfrt.out ]] || fail "the engine left a record"
    # A script is confined to the list; the engine gives the other CPUs back.
    expect_status 0 preloaded PERFRT_PIN="$(cpus b)" bash -c '"$@"; true' bash "${APPTAINER[@]}" -C image app
    expect_unpinned
    expect_json '[.processes[].command[0]] | unique' '["bash"]'
}

test_a_static_program_keeps_all_cpus_and_is_named() {
    two_cpus
    use_apptainer
    expect_status 0 "$PERFRT" run -c "$(cpus b)" "${APPTAINER[@]}" image static
    expect_unpinned
    expect_contains "$stderr" "nothing was measured: static is statically linked"
}

test_a_killed_programs_record_comes_out_of_the_spool() {
    use_apptainer
    PERFRT_SPOOL=$PWD/spool capture "$PERFRT" run "${APPTAINER[@]}" -C image app kill
    expect_json '[.processes[] | .complete, (.threads | length)]' '[false,2]'
    expect_equal "$(find spool -type f)" "" "left in the spool"
    [[ -d spool ]] || fail "the spool was not used"
}

expect_two_ranks() {
    expect_report '[.processes[] | [.rank, ([.threads[].cpus[]] | unique[])]] | sort' \
        "[[0,${CPUS[1]}],[1,${CPUS[0]}]]"
    expect_equal "$(find perfrt.out -mindepth 1 -maxdepth 1 -type d | wc -l)" 1 runs
}

two_ranks_under_containall() {
    two_cpus
    use_mpi "$1"
    use_apptainer
    succeeds "$PERFRT" run -c "$(cpus b,a)" "${MPIRUN[@]}" -n 2 "${APPTAINER[@]}" --containall image app
    expect_two_ranks
    succeeds "${MPIRUN[@]}" -n 2 "$PERFRT" run -c "$(cpus b,a)" "${APPTAINER[@]}" --containall image app
    expect_two_ranks
    rm -r perfrt.out
    eval "$("$PERFRT" env --for apptainer -c "$(cpus b,a)")"
    expect_status 0 "${MPIRUN[@]}" -n 2 "${APPTAINER[@]}" image app
    report_json >report.json
    expect_two_ranks
}

test_two_open_mpi_ranks() {
    two_ranks_under_containall openmpi
}

test_two_mpich_ranks() {
    two_ranks_under_containall mpich
}
