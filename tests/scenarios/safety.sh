# shellcheck shell=bash disable=SC2154,SC2016 # the harness sets $stdout; jq has variables too
# What perfrt may create, keep and print. tests/scenarios/spool.sh has the spool's part.

FAULTS=$PROGRAMS/marked_faults

test_files_are_created_exclusively() {
    need_command strace
    need_plain_build
    strace -o /dev/null true 2>/dev/null || skip "cannot trace"
    strace -o calls -e trace=%file "$FAULTS" grow 1000 "rm -r perfrt.out"
    expect_between "$(grep -cE 'O_CREAT|O_TMPFILE' calls)" 2 10 "files created"
    expect_equal "$(grep O_CREAT calls | grep -v O_EXCL)" "" "created without O_EXCL"
    expect_equal "$(grep -E 'O_RDWR|O_WRONLY' calls | grep -vE 'O_EXCL|O_NOFOLLOW|O_TMPFILE')" "" \
        "opened through links"
}

test_a_link_in_the_records_place_is_not_followed() {
    echo precious >target
    expect_status 0 "$FAULTS" grow 1000 'ln -sf "$PWD/target" "$(find perfrt.out -type f)"'
    expect_equal "$(<target)" precious
    expect_json '[.processes[].threads[].regions[].calls] | add' 1002
}

test_umask_is_respected() {
    local mask directory file
    while read -r mask directory file; do
        (umask "$mask" && PERFRT_OUT=$mask/out "$FAULTS" grow 1)
        (umask "$mask" && "$PERFRT" run -q -o "$mask/run" "$FAULTS" grow 1)
        (umask "$mask" && "$PERFRT" report "$mask/out" --output "$mask/report.json")
        expect_equal "$(find "$mask" -printf '%y%m\n' | sort -u | xargs)" "d$directory f$file" "umask $mask"
    done <<<$'077 700 600\n027 750 640\n002 775 664'
}

test_a_record_holds_only_perfrts_settings() {
    export TOKEN=hunter2 PERFRT_TOKEN=hunter2 OMP_TOKEN=hunter2 SLURM_JOB_NAME=hunter2 HOME=/hunter2
    preloaded PERFRT_GROUP=OS "$FAULTS" fork
    expect_json '.processes | map(.settings | map(select(startswith("PERFRT_OUT=") | not))) | unique' \
        '[["PERFRT_GROUP=OS"]]'
    "$PERFRT" run -q "$FAULTS" grow 1
    expect_status 1 grep -r hunter2 perfrt.out
}

test_a_setuid_program_reads_no_setting_and_writes_nothing() {
    need_plain_build
    ((EUID == 0)) || skip "needs root to give a program away"
    compile -I"$STAGE/include" "$ROOT/tests/programs/marked_faults.c" "$STAGE/lib/libperfrt-markers.a" \
        -pthread -ldl -lm -o program
    mkdir -m 777 place
    chmod a+rx .
    chown 65534 program
    chmod 4700 program
    capture env -C place PERFRT_OUT=out PERFRT_SPOOL=spool PERFRT_LOG=debug PERFRT_GROUP=wrong \
        PERFRT_TYPO=1 ../program secure 10
    ((status != 77)) || skip "setuid has no effect here"
    expect_equal "$status:$stdout:$stderr" "0:done:"
    expect_equal "$(ls -A place)" "" "files"
    chmod u-s program
    env -C place ../program grow 1
    expect_equal "$(ls -A place)" perfrt.out "files without setuid"
}

expect_harmless() {
    local file
    for file in stdout stderr; do
        # CSV ends its lines with CR LF.
        if sed 's/\r$//' $file | LC_ALL=C grep -aP '[\x00-\x08\x0b-\x1f]|\xc2[\x80-\x9f]|(?<![\x80-\xff])[\x80-\x9f]' >found; then
            fail "control characters on $file of $1" "$(cat -v found)"
        fi
    done
}

test_no_control_sequence_reaches_the_terminal() {
    local text=$'<\e[2J\r\a\xc2\x9b>' options folder
    cp "$FAULTS" "program$text"
    export LD_LIBRARY_PATH=$STAGE/lib
    expect_status 0 preloaded PERFRT_OUT="out$text" PERFRT_RUN="$text" PERFRT_EVENTS="task-clock,$text" \
        "PERFRT_$text=1" "./program$text" text 0 "$text"
    expect_harmless "the runtime"
    expect_status 0 "$PERFRT" run -o "out$text" --name "$text" "./program$text" text 0 "$text"
    expect_harmless "perfrt run"
    for folder in "out$text"/*; do echo damaged >"$folder/$text.perfrt"; done
    for options in "" --all "--format json" "--format csv"; do
        # shellcheck disable=SC2086 # several words
        expect_status 1 "$PERFRT" report "out$text" $options
        expect_contains "$stdout" "[2J"
        expect_harmless "report $options"
    done
    for options in --summary "--run=none$text" "--$text" "missing$text"; do
        capture "$PERFRT" report "out$text" "$options"
        expect_harmless "report $options"
    done
}

test_no_command_prints_a_control_sequence_from_its_words() {
    local text=$'<\e[2J\r\a\xc2\x9b>' likwid=$STAGE/libexec/perfrt/likwid words
    while read -ra words; do
        [[ ${words[0]} != likwid-* ]] && words=("$PERFRT" "${words[@]}") || words[0]=$likwid/${words[0]}
        capture "${words[@]//@/$text}" </dev/null
        expect_contains "$stdout$stderr" "[2J" "${words[*]}"
        expect_harmless "${words[*]}"
    done < <(printf '%s\n' @ {run,env,report,diff,top,monitor,collect,topology,events,groups,doctor,freq,bench}' --@' \
        'run ./@' 'run -c @ true' 'env --name @' 'env --for docker -o @' 'env --for apptainer --name @' \
        'diff @ @' 'top @' 'monitor -g @' 'topology --resolve @' 'events @' 'groups @' 'groups --cpu @' \
        'freq -c @' 'bench --isa @' 'likwid-pin -c 0,0 -d @ -p' 'likwid-pin -@' 'likwid-perfctr -g @ true' \
        'likwid-mpirun -np 1 -mpi @ true')
}

test_no_command_prints_a_control_sequence_from_a_file() {
    local text=$'<\e[2J\a\xc2\x9b>' words policy
    export PERFRT_GROUP_PATH=$PWD/groups$text
    mkdir "$PERFRT_GROUP_PATH"
    printf '%s\n' "SHORT $text" EVENTSET "A task-clock" METRICS "m$text [$text] A" LONG "$text" \
        >"$PERFRT_GROUP_PATH/G$text.txt"
    for words in groups "groups G$text" "monitor -p $$ -g G$text "{-d1ms,'-i1ms -d1ms','--format=csv -d1ms'}; do
        read -ra words <<<"$words"
        expect_status 0 "$PERFRT" "${words[@]}"
        expect_contains "$stdout" "[2J" "${words[*]}"
        expect_harmless "${words[*]}"
    done
    for words in -m "-m -O" "-t 10ms"; do
        # shellcheck disable=SC2086 # several words
        expect_status 0 "$STAGE/libexec/perfrt/likwid/likwid-perfctr" -g "G$text" $words "$FAULTS" text 0 "$text"
        expect_harmless "likwid-perfctr $words"
    done

    export PERFRT_SYSROOT=$PWD/root$text
    policy=$PERFRT_SYSROOT/sys/devices/system/cpu/cpu0/cpufreq
    mkdir -p "$policy"
    echo 0 >"$policy/affected_cpus"
    echo "$text" | tee "$policy"/scaling_{driver,governor,available_governors} >/dev/null
    for words in doctor freq; do
        expect_status 0 "$PERFRT" "$words"
        expect_contains "$stdout" "[2J" "$words"
        expect_harmless "$words"
    done
}

test_a_shell_reads_back_what_env_has_escaped() {
    local name=$'a\'\e[31m\n\xff\xc2\x9bb é'
    expect_status 0 "$PERFRT" env --name "$name"
    # shellcheck disable=SC2016 # for that shell
    expect_equal "$(sh -c 'eval "$0"; printf %s "$PERFRT_RUN"' "$stdout")" "$name"
}
