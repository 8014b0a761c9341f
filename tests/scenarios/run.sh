# The `perfrt` command, and `perfrt run` as a stand-in for the program that it starts.
# shellcheck disable=SC2016 # single-quoted scripts are for the program under test

test_help_and_version_work_everywhere() {
    local command
    for command in "" run report; do
        expect_status 0 "$PERFRT" ${command:+"$command"} --help
        expect_contains "${stdout,,}" "usage: perfrt"
        expect_status 0 "$PERFRT" ${command:+"$command"} --version
        expect_matches "$stdout" '^perfrt.* [0-9]+\.[0-9]+\.[0-9]+$'
    done
    expect_equal "$("$PERFRT" help run)" "$("$PERFRT" run -h)"
    expect_status 1 sh -c '"$0" --help >/dev/full' "$PERFRT"
}

test_bad_usage_is_explained() {
    expect_status 2 "$PERFRT"
    expect_status 2 "$PERFRT" reprot
    expect_contains "$stderr" 'nearest is "report"'
    expect_status 2 "$PERFRT" ./app
    expect_contains "$stderr" 'perfrt run ./app'
    expect_status 125 "$PERFRT" run
    expect_contains "$stderr" "no command"
    expect_status 125 "$PERFRT" run --evnets=cycles true
    expect_contains "$stderr" "nearest is --events"
    expect_status 125 "$PERFRT" run -qZ true
    expect_contains "$stderr" "unknown option -Z"
    expect_status 125 "$PERFRT" run --quiet=1 true
    expect_contains "$stderr" "--quiet takes no value"
    expect_status 125 "$PERFRT" run -c
    expect_contains "$stderr" "-c needs a value"
}

test_options_are_spelled_alike_in_every_command() {
    local command
    for command in run env report diff top monitor collect topology events groups doctor freq bench; do
        expect_status 0 "$PERFRT" "$command" --hel
        expect_contains "$stdout" "Usage: perfrt $command "
        expect_status 0 "$PERFRT" "$command" -V
        expect_matches "$stdout" '^perfrt.* [0-9.]+$'
    done
    expect_status 0 "$PERFRT" run -vqgTIME --na=a --regions omp --regions=mpi -- \
        printenv PERFRT_{LOG,GROUP,RUN,REGIONS}
    expect_equal "$stdout" $'quiet\nTIME\na\nomp,mpi'
    expect_status 125 "$PERFRT" run --pi 0 true
    expect_contains "$stderr" "--pi may mean --pin or --pin-main"
    mv perfrt.out ./-l
    expect_status 0 "$PERFRT" report -f ' JSON ' -- -l
    expect_json .schema 1 stdout
}

test_options_only_set_variables() {
    need_cpus 1
    local names=(PERFRT_{PIN,SKIP,PIN_MAIN,MEM,GROUP,EVENTS,OUT,RUN,LOG}) expected
    expected=$(printf '%s\n' "${CPUS[0]}" 0x2 early bind TIME task-clock,page-faults "$PWD/a b" trial quiet)
    expect_status 0 "$PERFRT" run -c "${CPUS[0]}" -s 0x2 -g TIME -e task-clock -e page-faults \
        --pin-main early --mem bind -o "a b" --name trial -q printenv "${names[@]}"
    expect_equal "$stdout" "$expected"
    PERFRT_EVENTS=cycles expect_status 0 "$PERFRT" run --pin="${CPUS[0]}" --skip 0x2 --group TIME \
        --pin-main=early --mem=bind --events task-clock,page-faults --output "a b" --name=trial \
        --quiet -- printenv "${names[@]}"
    expect_equal "$stdout" "$expected"
    expect_status 0 "$PERFRT" run -v printenv PERFRT_LOG
    expect_equal "$stdout" debug
}

test_pinning_and_events_reach_the_record() {
    need_cpus 2
    "$PERFRT" run -q -c "${CPUS[1]}" -e page-faults grep Cpus_allowed_list /proc/self/status >seen
    expect_equal "$(cut -f2 seen)" "${CPUS[1]}"
    expect_json '.processes[0].events | map(.name)' '["page-faults"]'
}

test_a_bad_value_stops_the_run() {
    local option
    for option in -c1-x -c8000 -s0xZZ -ecycels -gNOSUCH; do
        expect_status 125 "$PERFRT" run -q "$option" touch started
        expect_matches "$stderr" "^perfrt: .*${option:2}"
        expect_equal "$(wc -l <stderr)" 1 "lines for $option"
    done
    expect_status 125 "$PERFRT" run -c 0 --pin-main soon touch started
    expect_status 125 "$PERFRT" run -c 0 --mem near touch started
    PERFRT_LOG=loud expect_status 125 "$PERFRT" run touch started
    PERFRT_DISABLE=maybe expect_status 125 "$PERFRT" run touch started
    expect_equal "$(ls -A)" $'stderr\nstdout' "files left"
}

test_a_bad_value_is_blamed_on_what_was_typed() {
    local typed
    for typed in '-g NOPE' '--group NOPE' '-c x' '--pin x' '-s zz' '--pin-main x' '--mem x' \
        '--regions x' '--wrap x' '--timeline x'; do
        expect_status 125 "$PERFRT" run "${typed% *}" "${typed#* }" true
        expect_matches "$stderr" "^perfrt: ${typed% *}[ :]"
        expect_status 1 "$PERFRT" env "${typed% *}" "${typed#* }"
        expect_matches "$stderr" "^perfrt: ${typed% *}[ :]"
    done
    PERFRT_PIN_MAIN=x expect_status 125 "$PERFRT" run -c auto true
    expect_matches "$stderr" "^perfrt: PERFRT_PIN_MAIN is 'x'"
}

test_env_says_that_it_takes_no_samples() {
    expect_status 0 "$PERFRT" env --timeline 1s
    expect_contains "$stderr" "only \`perfrt run\` takes samples"
}

test_an_unwritable_directory_stops_the_run() {
    local out
    mkdir -m 555 closed
    touch file
    for out in closed closed/new/deeper file file/new /proc/new; do
        expect_status 125 as_user "$PERFRT" run -o "$out" touch started
        expect_contains "$stderr" "cannot write results to"
    done
    [[ ! -e started ]]
    as_user "$PERFRT" run -q -o new/deeper true
    expect_equal "$(report_json new/deeper | jq '.processes | length')" 1
}

test_arguments_and_streams_pass_through() {
    expect_status 0 "$PERFRT" run printf '[%s]' -q '' 'a  b' --help '*' -- $'\xff'
    printf '[%s]' -q '' 'a  b' --help '*' -- $'\xff' | cmp - stdout
    head -c 100000 /dev/urandom >data
    expect_status 0 "$PERFRT" run cat <data
    cmp data stdout
    expect_equal "$("$PERFRT" run sh -c 'test -e /proc/$$/fd/0 || echo closed' <&-)" closed
}

test_closing_stdout_ends_the_pipe() {
    "$PERFRT" run sh -c 'exec >&-; until [ -e seen ]; do sleep 0.01; done' | { cat; touch seen; }
}

test_exit_status_is_the_commands() {
    local quiet
    printf 'exit 9\n' >script
    printf '#!/bin/sh\r\n' >crlf
    chmod +x crlf
    for quiet in -- -q; do
        expect_status 7 "$PERFRT" run "$quiet" sh -c 'exit 7'
        expect_status 127 "$PERFRT" run "$quiet" no-such-program
        expect_equal "$stderr" "perfrt: no-such-program: command not found"
        expect_status 127 "$PERFRT" run "$quiet" DATA=/tmp true
        expect_contains "$stderr" "to set a variable"
        expect_status 127 "$PERFRT" run "$quiet" crlf
        expect_contains "$stderr" "./crlf"
        expect_status 127 "$PERFRT" run "$quiet" ./crlf
        expect_contains "$stderr" "interpreter"
        expect_status 126 "$PERFRT" run "$quiet" ./script
        expect_lacks "$stderr" "nothing was measured"
    done
    chmod +x script
    expect_status 9 "$PERFRT" run ./script
    expect_status 7 env --ignore-signal=CHLD "$PERFRT" run sh -c 'exit 7'
}

test_it_dies_of_the_same_signal_without_a_core() {
    slow_test
    need_command python3
    need_plain_build
    local number
    ulimit -Sc hard
    for number in 2 6 9 11 13 15; do
        expect_status 0 python3 -c 'import os, signal, sys
signal.signal(signal.SIGPIPE, signal.SIG_DFL)
status = os.waitpid(os.spawnv(os.P_NOWAIT, sys.argv[1], sys.argv[1:]), 0)[1]
print(os.WIFSIGNALED(status), os.WTERMSIG(status), os.WCOREDUMP(status))' \
            "$PERFRT" run sh -c "ulimit -c 0; kill -$number \$\$"
        expect_equal "$stdout" "True $number False"
    done
}

test_dispositions_and_mask_are_inherited() {
    local setup=(env "--ignore-signal=HUP,CHLD,INT" "--block-signal=USR1,TERM")
    local show=(grep -E '^Sig(Blk|Ign)' /proc/self/status)
    expect_equal "$("${setup[@]}" "$PERFRT" run "${show[@]}")" "$("${setup[@]}" "${show[@]}")"
    expect_equal "$("$PERFRT" run "${show[@]}")" "$("${show[@]}")"
}

test_signals_sent_to_it_are_passed_on() {
    "$PERFRT" run bash -c 'trap "touch usr1" USR1; trap "exit 42" TERM; touch ready
        while :; do sleep 0.01; done' &
    local pid=$! status=0
    wait_until test -e ready
    kill -USR1 "$pid"
    wait_until test -e usr1
    kill -TERM "$pid"
    wait "$pid" || status=$?
    expect_equal "$status" 42
}

has_ended() {
    ! grep -qs '^State:.[^Z]' "/proc/$1/status"
}

test_killing_it_kills_the_command() {
    "$PERFRT" run sh -c 'echo $$ >pid; exec sleep 100' &
    wait_until test -s pid
    kill -KILL $!
    wait_until has_ended "$(<pid)"
}

# Plays a shell with job control on a terminal. perfrt is held stopped until the program has taken
# the Ctrl-C, so that a second copy could not merge with the first.
test_terminal_signals_arrive_once() {
    need_command python3
    need_plain_build
    cat >program.py <<'PYTHON'
import signal
wanted = {signal.SIGINT, signal.SIGTERM}
signal.pthread_sigmask(signal.SIG_BLOCK, wanted)
print("ready", flush=True)
while signal.sigwait(wanted) == signal.SIGINT:
    print("interrupt", flush=True)
PYTHON
    cat >shell.py <<'PYTHON'
import fcntl, os, signal, subprocess, sys, termios
keyboard, terminal = os.openpty()
fcntl.ioctl(terminal, termios.TIOCSCTTY, 0)
job = subprocess.Popen([sys.argv[1], "run", sys.executable, "program.py"], text=True,
                       stdout=subprocess.PIPE, preexec_fn=os.setpgrp)
os.tcsetpgrp(terminal, job.pid)
job.stdout.readline()
os.write(keyboard, b"\x1a")
print(signal.Signals(os.WSTOPSIG(os.waitpid(job.pid, os.WUNTRACED)[1])).name)
os.killpg(job.pid, signal.SIGCONT)
os.kill(job.pid, signal.SIGSTOP)
os.waitpid(job.pid, os.WUNTRACED)
os.write(keyboard, b"\x03")
print(job.stdout.readline(), end="")
os.kill(job.pid, signal.SIGCONT)
os.kill(job.pid, signal.SIGTERM)
print(job.stdout.read(), job.wait(), sep="", flush=True)
signal.signal(signal.SIGHUP, signal.SIG_IGN)
PYTHON
    expect_status 0 setsid --wait python3 shell.py "$PERFRT"
    expect_equal "$stdout" $'SIGTSTP\ninterrupt\n0'
}

test_a_foreground_job_stops_with_its_command() {
    need_command python3
    need_plain_build
    cat >shell.py <<'PYTHON'
import fcntl, os, signal, subprocess, sys, termios
keyboard, terminal = os.openpty()
fcntl.ioctl(terminal, termios.TIOCSCTTY, 0)
job = subprocess.Popen([sys.argv[1], "run", "-q", "sh", "-c", "read -r _; kill -STOP $$; exit 3"],
                       stdin=subprocess.PIPE, preexec_fn=os.setpgrp)
os.tcsetpgrp(terminal, job.pid)
job.stdin.close()
print(signal.Signals(os.WSTOPSIG(os.waitpid(job.pid, os.WUNTRACED)[1])).name)
os.killpg(job.pid, signal.SIGCONT)
print(job.wait(), flush=True)
signal.signal(signal.SIGHUP, signal.SIG_IGN)
PYTHON
    expect_status 0 setsid --wait python3 shell.py "$PERFRT"
    expect_equal "$stdout" $'SIGSTOP\n3'
}

# count_signals SENDER...: how many the command got after each. A real-time signal is never merged,
# and the last one overtakes none of them.
count_signals() {
    local sender
    rm -f counts # an earlier one would pass for the command's readiness
    setsid "$PERFRT" run --no-summary --timeline 1s "$PROGRAMS/signal_count" "${leave[@]}" >counts &
    tool=$!
    wait_until test -s counts
    wait_until pgrep -P "$tool" -x signal-witness >/dev/null
    for sender; do
        eval "$sender"
        kill -RTMIN+2 "$tool"
        wait_until awk -v lines=$((++lines)) 'END { exit NR <= lines }' counts
    done
    kill -TERM "$tool"
    wait "$tool" || :
    tail -n +2 counts | xargs
}

test_a_signal_to_the_group_or_job_arrives_once() {
    need_command pgrep pidof
    local leave=() lines=0
    expect_equal "$(count_signals 'kill -RTMIN -- -$tool' 'kill -RTMIN $tool' \
        'kill -USR1 -- -$tool' 'kill -USR1 $tool' \
        'kill -RTMIN $tool $(pgrep -P $tool)' 'kill -RTMIN $(pgrep -P $tool) $tool' \
        'kill -RTMIN -- -$tool $tool -$tool' 'pkill -RTMIN -s $tool perfrt' \
        'pkill -RTMIN -s $tool -f signal_count' \
        'kill -RTMIN $(pidof perfrt | xargs -n1 | grep -Fx "$(pgrep -s $tool)")')" \
        "1 1 1 1 1 1 3 1 1 1"
    leave=(leave)
    expect_equal "$(count_signals 'kill -RTMIN -- -$tool')" 1
}

has_state() {
    grep -q "^State:.$2" "/proc/$1/status"
}

test_stopping_and_continuing_it_reach_the_command() {
    set -m # for a group of its own; an orphaned one would ignore the stop
    "$PERFRT" run sh -c 'echo $$ >pid; exec sleep 100' &
    set +m
    local tool=$! target
    wait_until test -s pid
    for target in "$tool" "-$tool"; do
        kill -TSTP -- "$target"
        wait_until has_state "$tool" T
        has_state "$(<pid)" T
        kill -CONT -- "$target"
        wait_until has_state "$(<pid)" S
    done
    kill -TERM "$tool"
    wait_until has_ended "$(<pid)"
}

test_closed_streams_stay_closed_and_hold_nothing_of_perfrts() {
    local script='unset LD_PRELOAD
        until pgrep -P $PPID -x signal-witness >/dev/null; do sleep 0.01; done
        for fd in 0 1 2; do [ -e /proc/$$/fd/$fd ] || seen=$seen$fd; done
        echo "$seen" $(for p in $PPID $(pgrep -P $PPID -x perfrt); do readlink /proc/$p/fd/[02]; done | sort -u) >&3'
    need_command pgrep
    "$PERFRT" run --timeline 10ms sh -c "$script" 3>seen <&- >&- 2>&-
    expect_equal "$(<seen)" "012 /"
    expect_json '.processes[0].complete' true
    "$PERFRT" run sh -c '[ ! -e /proc/$$/fd/1 ]' >&- 2>stderr
    expect_contains "$(<stderr)" "1 thread"
    "$PERFRT" run -q sh -c '[ ! -e /proc/$$/fd/2 ] && echo only' 2>&- >stdout
    expect_equal "$(<stdout)" only
}

test_the_summary_goes_to_stderr_unless_quiet() {
    expect_status 0 "$PERFRT" run echo hello
    expect_equal "$stdout" hello
    expect_equal "$stderr" "$("$STAGE/bin/perfrt-report" --summary "$PWD"/perfrt.out/* 2>&1)"
    expect_contains "$stderr" "1 thread"
    expect_json '.processes | map(.command)' '[["echo","hello"]]'
    expect_status 0 "$PERFRT" run -q echo hello
    expect_equal "$stderr" ""
    expect_json '.processes | length' 1
}

test_a_static_program_is_explained() {
    echo 'int main(void) { return 3; }' >static.c
    $CC -static static.c -o static || skip "no static C library"
    "$PERFRT" run -q true # an earlier run must not be shown in its place
    expect_status 3 "$PERFRT" run ./static
    expect_contains "$stderr" "nothing was measured"
    expect_contains "$stderr" "statically linked"
}

test_a_static_program_with_markers_is_said_to_be_unpinned() {
    need_plain_build
    echo 'int main(void) { return perfrt_begin("a") || perfrt_end("a"); }' >static.c
    $CC -static -include "$STAGE/include/perfrt.h" static.c "$STAGE/lib/libperfrt-markers.a" \
        -pthread -ldl -o static || skip "no static C library"
    expect_status 0 "$PERFRT" run -c auto ./static
    expect_contains "$stderr" "were not pinned"
    expect_contains "$stderr" "Top regions"
    expect_status 0 "$PERFRT" run ./static
    expect_lacks "$stderr" "were not pinned"
}

test_disabled_it_only_runs_the_command() {
    PERFRT_DISABLE=1 expect_status 0 "$PERFRT" run echo hello
    expect_equal "$stdout$stderr" hello
    [[ ! -e perfrt.out ]]
}

test_each_run_is_its_own() {
    mkdir elsewhere
    "$PERFRT" run -q --name same true first
    "$PERFRT" run -q --name same env -C elsewhere "$PERFRT" run -q true inner
    expect_equal "$(find perfrt.out -mindepth 1 -maxdepth 1 -type d | wc -l)" 3 "runs"
    expect_json '.processes | map(.command)' '[["true","inner"]]'
    [[ ! -e elsewhere/perfrt.out ]]
}

test_the_users_preload_is_kept() {
    need_plain_build # ASan cannot start if libm is loaded before it
    LD_PRELOAD="libm.so.6" expect_status 0 "$PERFRT" run -q printenv LD_PRELOAD
    expect_equal "$stdout" "libm.so.6:$RUNTIME"
    LD_PRELOAD="$RUNTIME libm.so.6" expect_status 0 "$PERFRT" run -q printenv LD_PRELOAD
    expect_equal "$stdout" "libm.so.6:$RUNTIME"
}

test_it_finds_its_files_from_awkward_places() {
    mkdir "my tools"
    cp -a "$STAGE"/{bin,lib} "my tools"
    ln -s "my tools/bin/perfrt" link
    expect_status 0 ./link run grep -m1 -o '/my tools/lib/libperfrt.so' /proc/self/maps
    expect_json '.processes | length' 1
    mv "my tools" a:b
    expect_status 125 a:b/bin/perfrt run true
    expect_contains "$stderr" colon
    cp "$PERFRT" alone
    expect_status 125 ./alone run true
    expect_contains "$stderr" "lib/libperfrt.so"
    expect_status 1 ./alone report
    expect_contains "$stderr" "bin/perfrt-report"
}

test_the_cause_is_named_when_the_runtime_stays_out() {
    echo 'int main(void) { return 0; }' >plain.c
    $CC -static plain.c -o static || skip "no static C library"
    printf '#!%s/static\n' "$PWD" >script
    chmod +x script
    expect_status 0 "$PERFRT" run ./script
    expect_contains "$stderr" "the script's interpreter $PWD/static is statically linked"
    $CC plain.c -o setuid
    chown 65534 setuid || skip "only root can give a file away"
    chmod u+s setuid
    expect_status 0 "$PERFRT" run ./setuid
    [[ $stderr == *"nothing was measured"* ]] || skip "setuid has no effect here"
    expect_contains "$stderr" "./setuid is setuid"
}

test_a_program_with_its_own_sanitizer_options_runs() {
    need_plain_build
    echo 'const char *__asan_default_options(void) { return "detect_leaks=0"; }
          int main(void) { return 7; }' >own.c
    $CC -fsanitize=address -rdynamic own.c -o own || skip "no AddressSanitizer"
    expect_status 7 "$PERFRT" run ./own
    expect_json '[.processes[].complete]' '[true]'
    ASAN_OPTIONS=a=1 expect_status 0 "$PERFRT" run -q printenv ASAN_OPTIONS
    expect_equal "$stdout" a=1:verify_asan_link_order=0
}

test_a_launchers_hosts_may_know_other_events() {
    printf '#!/bin/sh\necho started\n' >srun
    chmod +x srun
    expect_status 0 "$PERFRT" run -e ONLY_THERE.ANY ./srun app
    expect_equal "$stdout" started
    expect_contains "$stderr" ONLY_THERE.ANY
    expect_status 0 "$PERFRT" run -g FLOPS_DP ./srun app
    expect_status 125 "$PERFRT" run -g NOWHERE ./srun app
}

test_verbose_says_what_the_runtime_does() {
    need_cpus 1
    expect_status 0 "$PERFRT" run -v -c "${CPUS[0]}" -s 0x1 "$PROGRAMS/family"
    expect_matches "$stderr" "perfrt: process [0-9]+ \(family\) is in run "
    expect_matches "$stderr" "thread 1 \([0-9]+\) is skipped"
    expect_matches "$stderr" "thread 2 \([0-9]+\) has slot 0, CPU ${CPUS[0]}"
}
