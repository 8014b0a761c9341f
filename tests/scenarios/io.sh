# Each process's bytes, and --regions io.

IO=$PROGRAMS/marked_io
# The loader reads a little of each library.
LOADER=30000

measured() {
    need_plain_build
    expect_status 0 "$PERFRT" run -q "$@"
    report_json >report.json
}

expect_written() {
    expect_json '[.processes | sort_by(.start)[] | .io.written_bytes]' "$1" report.json
}

# expect_rows TABLE FIELD NAME=VALUE...: those rows that are not 0
expect_rows() {
    expect_json "[.$1[] | select(.$2 > 0) | \"\(.name | ltrimstr(\"$(pwd -P)/\"))=\(.$2)\"] | sort | join(\" \")" \
        "${*:3}" report.json
}

row() { query ".$1[] | select(.name | endswith(\"$2\")) | .$3" report.json; }

test_a_process_has_the_bytes_that_it_moved() {
    measured dd if=/dev/zero of=zeros bs=1M count=8 status=none conv=fsync
    expect_written '[8388608]'
    expect_between "$(query '.processes[0].io.read_bytes - 8388608' report.json)" 0 "$LOADER"
    expect_json '.processes[0].memory | [.swapped_bytes, .major_faults] | map(type)' '["number","number"]' report.json
    expect_json 'has("io_calls") or has("io_files") or any(.processes[].threads[]; .regions != [])' false report.json
    expect_matches "$("$PERFRT" report)" $'I/O: [^\n]*\n[^\n]*Read +Written[^\n]*\n +dd [0-9]+ +8\\.[0-9]+ MB +8\\.39 MB'
}

test_what_reaches_storage_is_what_the_kernel_counts_without_perfrt() {
    local bare
    bare=$(bash -c 'dd if=/dev/zero of=bare bs=1M count=8 status=none; sed -n "s/^write_bytes: //p" /proc/$$/io')
    measured dd if=/dev/zero of=zeros bs=1M count=8 status=none
    expect_between "$(query ".processes[0].io.storage_written_bytes - $bare" report.json)" -65536 65536
}

test_ended_threads_count_and_children_do_not() {
    measured "$IO" family
    expect_written '[2300,70000]'
}

test_short_threads_count() {
    measured "$IO" short_threads
    expect_written '[4000]'
}

test_short_threads_beside_a_child_give_a_lower_bound() {
    measured "$IO" short_threads_and_child
    expect_matches "$("$PERFRT" report)" 'marked_io [0-9]+ +>[0-9.]+ kB +>1\.60 kB'
}

test_each_program_of_a_process_has_its_own_bytes() {
    measured "$IO" replaced
    expect_written '[2300,70000,4000]'
}

test_the_bytes_of_a_brief_program_go_to_the_next() {
    measured sh -c "(printf 12345; exec '$IO' short_threads); :"
    expect_written '[0,4005]'
}

test_the_records_and_the_modules_do_not_count() {
    need_cpus 1
    measured -c N:0 -e cpu-migrations,page-faults "$IO" many_markers
    expect_written '[0]'
    expect_between "$(query '.processes[0].io.read_bytes' report.json)" 0 "$LOADER"
    expect_between "$(query '.processes[0].io.storage_written_bytes' report.json)" 0 65536
}

test_a_killed_process_has_no_more_than_it_wrote() {
    need_plain_build
    # shellcheck disable=SC2016 # for the inner shell
    capture "$PERFRT" run -q sh -c 'echo 1234; sleep 0.3; kill -KILL $$'
    expect_matches "$("$PERFRT" report | grep -A 2 '^I/O')" $'\n +sh [0-9]+ +(n/a|>[0-9.]+ kB) +(n/a|>[05] B) '
}

test_what_exit_flushes_counts() {
    measured --regions io "$IO" unflushed
    expect_written '[120]'
    expect_rows io_files written_bytes left=100 stdout=20
    measured "$IO" never_flushed
    expect_written '[0]'
}

test_a_process_that_cannot_read_its_bytes_says_so() {
    need_plain_build
    as_user "$PERFRT" run -q "$IO" hidden
    expect_json '.processes[0].io | [.read_bytes, .written_bytes]' '[null,null]'
    expect_contains "$(query '.processes[0].io')" PR_SET_DUMPABLE
}

test_without_the_preload_bytes_are_a_lower_bound() {
    need_plain_build
    "$IO" calls 2>/dev/null
    expect_contains "$("$PERFRT" report | tr -s ' \n' ' ')" "counted from the first marker"
}

test_calls_have_the_bytes_that_they_moved() {
    measured --regions io "$IO" calls
    expect_rows io_calls written_bytes '(no measured call)=7' copy_file_range=60 pwrite=70 sendfile=500 write=1000 writev=30
    expect_rows io_calls calls close=1 copy_file_range=1 fsync=1 open=2 openat=1 pread=1 preadv=1 pwrite=1 read=1 \
        sendfile=1 write=1 writev=1
    expect_rows io_files written_bytes '(no measured call)=7' a=1100 b=560
    expect_rows io_files calls '(failed to open)=1' a=8 b=4
    expect_equal "$(row io_files /a read_bytes)" 1590
    expect_json '.processes[0].threads[0].regions[] | select(.name == "write") | [.kind, .path, .written_bytes]' \
        '["io",["output","write"],1000]' report.json
}

test_characters_count_as_their_buffers_are_written() {
    measured --regions io "$IO" characters
    expect_rows io_calls written_bytes 'stdio write=1000000'
    expect_equal "$(row io_files /text read_bytes)" 1000000
    expect_between "$(row io_calls 'stdio write' calls)" 1 1000
}

test_a_descriptor_is_never_misnamed() {
    measured --regions io "$IO" descriptors
    expect_rows io_files written_bytes '(pipes)=8' '(sockets)=9' 1=1 2=2 3=3 4=4 '5 (deleted)=10' 5=5 6=17 stdout=7
}

test_files_past_the_limit_are_summed() {
    measured --regions io "$IO" many_files
    expect_json '[.io_files[] | select(.name[:1] == "/")] | length' 4096 report.json
    expect_equal "$(row io_files '(others)' written_bytes)" 104
    expect_matches "$("$PERFRT" report)" '\(4,?077 more\)'
}

test_calls_may_be_cancelled_interrupted_and_left() {
    measured --regions io "$IO" interrupted
    expect_rows io_files written_bytes '(pipes)=5' after=3
    expect_rows io_calls written_bytes write=8
    expect_equal "$(row io_calls read read_bytes)" 5
    expect_json 'any(.processes[].threads[].regions[]; .open)' false report.json
}

waits_in_its_first_write() {
    [[ $(query '[.io_calls[]? | select(.name == "write") | .calls]' 2>/dev/null) == '[0]' ]]
}

test_a_call_that_has_not_returned_is_in_the_table() {
    need_plain_build
    "$PERFRT" run -q --regions io dd if=/dev/zero bs=1M count=1 status=none | {
        wait_until waits_in_its_first_write
        "$PERFRT" report >table
        cat >/dev/null
    }
    expect_contains "$(<table)" "Calls that never returned are in no row"
}

test_a_call_that_another_library_carries_out_counts_once() {
    LD_PRELOAD=$PROGRAMS/libio_stand_in.so measured --regions io "$IO" short_threads
    expect_rows io_calls written_bytes write=4000
    expect_rows io_files written_bytes /dev/null=4000
}

expect_data_both_ways() {
    measured --regions io "$@"
    expect_equal "$(row io_files /data written_bytes) $(row io_files /data read_bytes)" "600000 600000"
    expect_equal "$(row io_calls '(no measured call)' written_bytes)" 0
}

test_streams_of_cxx() {
    [[ -x $PROGRAMS/io_streams ]] || skip "built without a C++ compiler"
    expect_data_both_ways "$PROGRAMS/io_streams"
}

test_units_of_fortran() {
    need_fortran
    expect_data_both_ways "$PROGRAMS/io_units"
}

test_files_of_python() {
    need_command python3
    expect_data_both_ways "$(python3 -c 'import sys; print(sys.executable)')" -B -c '
with open("data", "w") as out:
    for _ in range(100000):
        print(12345, file=out)
open("data").readlines()'
}

test_names_of_files_are_foreign_text() {
    local long name=$'<b>"a,\e[31m\xff\n'
    long=$(printf 'd%.0s' {1..200})
    mkdir -p "$long/$long"
    measured --regions ' IO ' dd if=/dev/zero of="$long/$long/$name" bs=3 count=1 status=none
    expect_json ".io_files[] | select(.written_bytes == 3) | .name | contains(\"/$long/$long/<b>\")" true report.json
    expect_contains "$("$PERFRT" report)" '<b>"a,\x1b[31m\xff'
    expect_matches "$("$PERFRT" report --format csv | grep -a ',io_file,.*<b>')" '"/.*<b>""a,'
    "$PERFRT" report --format html >page.html
    expect_contains "$(<page.html)" 'I/O by file'
    expect_lacks "$(<page.html)" '<b>"a'
}

test_waiting_for_somebody_else_is_no_slow_io() {
    need_command python3
    cat >waits.py <<'PYTHON'
import os, socket, threading, time
os.mkfifo("named")
named, pair = os.open("named", os.O_RDWR), socket.socketpair()
ends = [os.pipe(), (named, named), os.openpty(), os.openpty()[::-1], [s.fileno() for s in pair]]
for source, _ in ends:
    threading.Thread(target=os.read, args=(source, 1)).start()
time.sleep(1)
for _, sink in ends:
    os.write(sink, b"\n")
PYTHON
    measured --regions io python3 waits.py
    expect_json 'any(.findings[]; .rule == "io")' false report.json
    expect_between "$(row io_files /named time)" 0.5 60
}

# A lease holds up whoever opens the file, as a slow server would.
test_waiting_for_a_file_is_slow_io() {
    need_command python3
    cat >slow.py <<'PYTHON'
import fcntl, os, signal, subprocess, time
signal.signal(signal.SIGIO, signal.SIG_IGN)
held = os.open("slow", os.O_CREAT | os.O_WRONLY)
try:
    fcntl.fcntl(held, fcntl.F_SETLEASE, fcntl.F_WRLCK)
except OSError:
    raise SystemExit(os.remove("slow"))
reader = subprocess.Popen(["cat", "slow"])
time.sleep(1.5)
os.close(held)
reader.wait()
PYTHON
    measured --regions io python3 slow.py
    [[ -e slow ]] || skip "the file system has no leases"
    expect_contains "$(query '.findings[] | select(.rule == "io").text' report.json)" "in I/O calls on files"
}
