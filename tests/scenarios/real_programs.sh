# Real programs give unchanged results while they are pinned and measured.

# expect_same CMD...: runs it bare and measured, each in a directory of its own.
expect_same() {
    need_plain_build
    local cpus bare
    cpus=$(sed -n 's/^Cpus_allowed_list:\s*//p' /proc/self/status)
    mkdir bare measured
    expect_status 0 env -C bare "$@"
    bare=$stdout
    [[ -n $bare ]] || fail "no output to compare"
    expect_status 0 env -C measured LD_PRELOAD="$RUNTIME" PERFRT_PIN="$cpus" PERFRT_OUT="$PWD/perfrt.out" \
        PERFRT_EVENTS=task-clock,context-switches,instructions,software/config=0,name=clock/u "$@"
    expect_equal "$stdout" "$bare"
    expect_equal "$(ls -A measured)" "$(ls -A bare)" files
    expect_json '[.processes[].threads[].counts["task-clock"]] | add > 0' true
}

expect_threads() {
    expect_between "$(query '[.processes[].threads | length] | max')" "$1" 1000
}

test_a_bash_script() {
    cat >script <<'END'
trap 'echo leaving' EXIT
exec 3>three 200>high
for i in 1 2 3; do (echo "$i" >&3; exit "$i") & wait $!; echo "status $?"; done
diff <(seq 5) <(seq 6 | sort -n)
coproc cat
echo through >&"${COPROC[1]}"; read -r line <&"${COPROC[0]}"; echo "$line"
yes | head -n 1; echo "${PIPESTATUS[*]}"
nproc; cat three high
END
    expect_same bash ../script
}

test_parallel_make() {
    need_command make
    cat >Makefile <<'END'
all: a.sum b.sum c.sum d.sum ; @cat $^
%.sum: ; @$(MAKE) -s -f ../Makefile $*.txt && cksum $*.txt >$@
%.txt: ; @seq -f '$*%g' 1000 >$@
END
    expect_same make -s -j4 -f ../Makefile
    expect_lacks "$stderr" jobserver
}

test_python_multiprocessing() {
    slow_test
    need_command python3
    cat >pools.py <<'END'
import multiprocessing, os

def work(n):
    return sum(range(n)), len(os.sched_getaffinity(0))

if __name__ == "__main__":
    for method in "fork", "spawn", "forkserver":
        with multiprocessing.get_context(method).Pool(2) as pool:
            print(method, pool.map(work, range(1000, 1008)))
END
    expect_same python3 ../pools.py
    expect_threads 4
}

test_java() {
    slow_test
    need_command java javac
    cat >Sum.java <<'END'
public class Sum {
    public static void main(String[] arguments) throws Exception {
        System.out.println(java.util.stream.LongStream.range(0, 1000000).parallel().sum());
        System.out.println(Runtime.getRuntime().availableProcessors());
        System.out.println(new ProcessBuilder("sh", "-c", "exit 3").start().waitFor());
    }
}
END
    javac Sum.java
    expect_same java -cp .. Sum
    expect_threads 5
}

test_go_with_fzf() {
    need_command fzf
    seq 50000 >numbers
    expect_same sh -c 'exec fzf --filter 1234 <../numbers'
}

test_rust_with_ripgrep() {
    need_command rg
    mkdir texts
    seq 50000 | split -l 5000 - texts/
    expect_same bash -o pipefail -c 'rg -j4 --count 77 ../texts | sort'
    expect_threads 4
}

test_git() {
    need_command git
    export GIT_CONFIG_GLOBAL=/dev/null GIT_{AUTHOR,COMMITTER}_{NAME=test,EMAIL=test@example.org,DATE=2020-01-01T00:00Z}
    expect_same sh -ec 'git init -q; seq 5000 | split -l 100; git add .; git commit -qm first
        git -c pack.threads=2 gc -q; git fsck; git grep --threads=2 -c 77; git status -s; git rev-parse HEAD'
    expect_threads 3
}

test_fakeroot() {
    need_command fakeroot
    expect_same fakeroot sh -ec 'touch file; chown 12:34 file; stat -c %u:%g file; id -u'
}

test_hpcc() {
    need_command hpcc
    local example=/usr/share/doc/hpcc/examples/_hpccinf.txt
    [[ -f $example ]] || skip "hpcc's example input is not installed"
    sed -E 's/^[0-9]+( +Ns)/200\1/; s/^[0-9]+( +[PQ]s)/1\1/' "$example" >hpccinf.txt
    expect_same sh -ec 'cp ../hpccinf.txt .; hpcc; grep -E "^(Success|HPL_N|MPIRandomAccess_Errors)=" hpccoutf.txt'
    expect_contains "$stdout" Success=1
}
