# shellcheck shell=bash disable=SC2154 # tests/bench/run sets $best
# What a CPU expression, or a variable that names GPUs, adds to the start of a preloaded program.
# shellcheck source=tests/generated_machine.sh
source "$here/../generated_machine.sh"

preload=(LD_PRELOAD="$BUILD/lib/libperfrt.so" PERFRT_GROUP=TIME)
in_ms() { awk "BEGIN { printf \"%.2f\", ($1) / 1000 }"; }
start_us() { "$BENCH/unmarked" starts 5 "${preload[@]}" "$@" /bin/true; }

all_cpus=$("$BUILD/bin/perfrt" topology --resolve S:scatter)
unpinned_start() { start_us; }
list_start() { start_us PERFRT_PIN="$all_cpus"; }
domain_start() { start_us PERFRT_PIN=S:scatter; }
domain_extra() { in_ms "${best[domain_start]} - ${best[list_start]}"; }

measure unpinned_start list_start domain_start
rounds=1 measure domain_extra
baseline "Start, not pinned" unpinned_start us
baseline "Start with a plain CPU list" list_start us
limit "Start: what a domain expression adds" domain_extra ms 5

generate_cpus large 128 2
large=(HWLOC_FSROOT="$PWD/large" HWLOC_THISSYSTEM=1 PERFRT_PIN=N:0)
first_rank() { start_us "${large[@]}"; }

# While the first one runs.
later_rank() {
    env "${preload[@]}" "${large[@]}" "$BENCH/unmarked" idle 1 <input >output &
    exec 3>input
    read -r _ <output
    start_us "${large[@]}"
    exec 3>&-
    wait $!
}

# together VAR=value...: the CPU time of each of 32 ranks that start at once.
together() {
    local TIMEFORMAT='%3U + %3S' rank
    in_ms "($({ time {
        for ((rank = 0; rank < 32; rank++)); do env "${preload[@]}" "$@" sleep 0.3 & done
        wait
    }; } 2>&1)) * 1e6 / 32"
}
together_on_list() { together PERFRT_PIN="$all_cpus"; }
together_on_domain() { together "${large[@]}"; }
first_extra() { in_ms "${best[first_rank]} - ${best[list_start]}"; }
later_extra() { in_ms "${best[later_rank]} - ${best[list_start]}"; }
together_extra() { in_ms "1000 * (${best[together_on_domain]} - ${best[together_on_list]})"; }

mkfifo input output
rounds=$((rounds < 5 ? rounds : 5)) measure first_rank later_rank together_on_list together_on_domain
rounds=1 measure first_extra later_extra together_extra
baseline "  on 128 CPUs, to a host's first rank" first_extra ms
limit "  to each later one" later_extra ms 5
limit "  to the CPU time of each of 32 at once" together_extra ms 5

generate_gpus gpus 8
mkdir -p none
child_us() { env "${preload[@]}" "$@" "$BENCH/unmarked" starts 5 /bin/true; }
no_gpu_start() { start_us PERFRT_SYSROOT=none; }
no_gpu_named_start() { start_us PERFRT_SYSROOT=none CUDA_VISIBLE_DEVICES=0; }
gpus_start() { start_us PERFRT_SYSROOT=gpus; }
gpus_named_start() { start_us PERFRT_SYSROOT=gpus CUDA_VISIBLE_DEVICES=0; }
gpus_child() { child_us PERFRT_SYSROOT=gpus; }
gpus_named_child() { child_us PERFRT_SYSROOT=gpus CUDA_VISIBLE_DEVICES=0; }
rank=(PERFRT_SYSROOT=gpus OMPI_COMM_WORLD_{,LOCAL_}{RANK=0,SIZE=1})
gpus_rank() { start_us "${rank[@]}"; }
gpus_named_rank() { start_us "${rank[@]}" CUDA_VISIBLE_DEVICES=0; }

measure no_gpu_{,named_}start gpus_{,named_}start gpus_{,named_}child gpus_{,named_}rank
beside "Start with CUDA_VISIBLE_DEVICES, against without" no_gpu_named_start us no_gpu_start
beside "  on a host with 8 GPUs" gpus_named_start us gpus_start
beside "  there as a short child" gpus_named_child us gpus_child
beside "  there as a rank, which looks its GPUs up" gpus_named_rank us gpus_rank
rm -rf perfrt.out large gpus none input output
