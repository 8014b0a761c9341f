# shellcheck shell=bash disable=SC2154,SC2016 # the harness sets $stdout
# GPUs on described machines, and on imitations of their drivers' files.

pci() { # BUS CLASS VENDOR:MODEL
    printf '<object type="PCIDev" pci_busid="0000:%s.0" pci_type="%s [%s] [0000:0000] 00"/>\n' "$@"
}

sets() {
    printf 'cpuset="0x%x" complete_cpuset="0x%x" nodeset="0x%x" complete_nodeset="0x%x"' "$1" "$1" "$2" "$2"
}

# Two sockets of CORES. G0 and G1 lie at the second, with a network card; G2 and G3 at the first,
# with graphics that do not count.
describe() { # CORES [VENDOR:MODEL [G3's]]
    local cores=$1 gpu=${2:-10de:20b0} socket cpu mask
    {
        echo '<?xml version="1.0" encoding="UTF-8"?>'
        echo '<topology version="2.0">'
        echo "<object type=\"Machine\" os_index=\"0\" $(sets $(((1 << 2 * cores) - 1)) 3)>"
        for socket in 0 1; do
            mask=$(sets $((((1 << cores) - 1) << socket * cores)) $((1 << socket)))
            echo "<object type=\"Package\" os_index=\"$socket\" $mask>"
            echo "<object type=\"NUMANode\" os_index=\"$socket\" $mask/>"
            for ((cpu = socket * cores; cpu < (socket + 1) * cores; cpu++)); do
                echo "<object type=\"PU\" os_index=\"$cpu\" $(sets $((1 << cpu)) $((1 << socket)))/>"
            done
            if ((socket)); then
                pci 11:00 0302 "$gpu" && pci 12:00 0302 "$gpu" && pci 13:00 0207 15b3:101b
            else
                pci 00:02 0300 8086:3e92 && pci 03:00 0300 1a03:2000 && pci 04:00 0300 1002:164e
                pci 81:00 0302 "$gpu" && pci 82:00 0302 "${3:-$gpu}"
            fi
            echo '</object>'
        done
        echo '</object></topology>'
    } >machine.xml
    export HWLOC_XMLFILE=$PWD/machine.xml
}

shares() { "$PERFRT" topology --gpus near --ranks "$@" | paste -sd'|'; }

put() { mkdir -p "root/${1%/*}" && printf '%b\n' "${2:-}" >"root/$1"; }

as_rank() { # RANK RANKS COMMAND...
    OMPI_COMM_WORLD_RANK=$1 OMPI_COMM_WORLD_LOCAL_RANK=$1 OMPI_COMM_WORLD_SIZE=$2 \
        OMPI_COMM_WORLD_LOCAL_SIZE=$2 "${@:3}"
}

need_first_two_cpus() {
    [[ $(taskset -c 0,1 nproc 2>&1) == 2 ]] || skip "CPUs 0 and 1 are not available"
}

SHOW='echo "$CUDA_VISIBLE_DEVICES $CUDA_DEVICE_ORDER $(taskset -cp $$ | sed "s/.* //")"'

test_topology_and_domains() {
    describe 4
    capture "$PERFRT" topology
    expect_matches "$stdout" 'NVIDIA GPU +G2 +0000:81:00.0 +10de:20b0 +0 +0-3'
    expect_matches "$stdout" 'Network +- +0000:13:00.0 +15b3:101b +1 +4-7'
    "$PERFRT" topology --json >machine.json
    expect_json '[[.gpus[].numa_nodes[]], .domains.G1, .network_cards[].pci]' \
        '[[1,1,0,0],[4,5,6,7],"0000:13:00.0"]' machine.json
    expect_equal "$("$PERFRT" topology --resolve g3:1@G0)" 1,4,5,6,7
    expect_equal "$("$PERFRT" topology --resolve G:scatter)" 4,0,5,1,6,2,7,3
    expect_status 1 "$PERFRT" topology --resolve G4
    expect_contains "$stderr" G0-G3
}

test_any_number_of_ranks() {
    describe 4
    expect_equal "$(shares 1)" "0,1,2,3,4,5,6,7 0,1,2,3"
    expect_equal "$(shares 3)" "0,1,2,3 2,3|4,5 0|6,7 1"
    expect_equal "$(shares 4)" "0,1 2|2,3 3|4,5 0|6,7 1"
    expect_equal "$(shares 6)" "0,1 2|2 2|3 3|4,5 0|6 0|7 1"
    expect_equal "$(shares 4 --resolve 7,0,6,1)" "7 0|0 2|6 1|1 3"
    expect_equal "$(shares 4 --resolve S1)" "4 0|5 1|6 2|7 3"
}

test_what_the_job_was_given() {
    describe 4
    expect_equal "$(CUDA_VISIBLE_DEVICES='0, 3,-1,2' shares 2)" "0,1,2,3 3|4,5,6,7 0"
    expect_equal "$(CUDA_VISIBLE_DEVICES=1 shares 2)" "4,5 1|6,7 1"
    local value
    for value in "" NoDevFiles MIG-1 GPU-12 1,1; do
        CUDA_VISIBLE_DEVICES=$value expect_status 1 "$PERFRT" topology --gpus near
        expect_contains "$stderr" "CUDA_VISIBLE_DEVICES is '$value'"
    done
    sed -i 's/type="Machine"/& allowed_cpuset="0xc"/' machine.xml
    expect_equal "$(CUDA_VISIBLE_DEVICES=0,1 shares 2)" "2 0|3 1" "no CPU is near"
    describe 4 10de:20b0 10de:2330
    CUDA_VISIBLE_DEVICES=1 expect_status 1 "$PERFRT" topology --gpus near
    expect_equal "$(CUDA_DEVICE_ORDER=PCI_BUS_ID CUDA_VISIBLE_DEVICES=3 shares 1)" "0,1,2,3 3"
}

nvidia_files() { # the minor numbers run against the bus, and the job has G1 and G2
    local bus minor=3
    for bus in 11 12 81 82; do
        put "proc/driver/nvidia/gpus/0000:$bus:00.0/information" \
            "GPU UUID: \t GPU-${bus}ab\nDevice Minor: \t $((minor--))"
        put "sys/bus/pci/drivers/nvidia/0000:$bus:00.0"
        put "sys/bus/pci/devices/0000:$bus:00.0/class" 0x030200
        put "sys/bus/pci/devices/0000:$bus:00.0/vendor" 0x10de
        put "sys/bus/pci/devices/0000:$bus:00.0/device" 0x20b0
        put "sys/bus/pci/devices/0000:$bus:00.0/local_cpulist" $((bus < 80))
    done
    put dev/nvidia1 && put dev/nvidia2
    export PERFRT_SYSROOT=$PWD/root
}

test_a_device_cgroup_renumbers() {
    need_first_two_cpus
    describe 1
    nvidia_files
    expect_equal "$(CUDA_VISIBLE_DEVICES=0,1 shares 2)" "0 2|1 1"
    expect_equal "$(as_rank 0 2 "$PERFRT" run -q --gpus near sh -c "$SHOW")" "1 PCI_BUS_ID 0"
    expect_equal "$(CUDA_VISIBLE_DEVICES=GPU-81,GPU-12 as_rank 1 2 \
        "$PERFRT" run -q --gpus near sh -c "$SHOW")" "GPU-12ab PCI_BUS_ID 1"
    expect_contains "$(as_rank 1 2 "$PERFRT" env --for docker --gpus near)" CUDA_VISIBLE_DEVICES=GPU-12ab
}

test_amd_follows_the_kernel() {
    need_first_two_cpus
    describe 1 1002:7408
    local bus node=0
    put sys/class/kfd/kfd/topology/nodes/0/properties "simd_count 0"
    for bus in 04 82 11 81 12; do
        put "sys/class/kfd/kfd/topology/nodes/$((++node))/properties" \
            "simd_count 4\nlocation_id $((0x${bus}00))\ndomain 0\ndrm_render_minor $node"
        put "dev/dri/renderD$node"
    done
    export PERFRT_SYSROOT=$PWD/root
    expect_equal "$(as_rank 0 2 "$PERFRT" run -q --gpus near printenv ROCR_VISIBLE_DEVICES)" 1,3
    export ROCR_VISIBLE_DEVICES=4,1,2 HIP_VISIBLE_DEVICES=1,2
    expect_equal "$(shares 2)" "0 3|1 0"
    expect_equal "$(as_rank 1 2 "$PERFRT" run -q --gpus near printenv {ROCR,HIP}_VISIBLE_DEVICES)" $'2\n0'
}

test_intel_tiles() {
    need_first_two_cpus
    describe 1 8086:0bd5
    expect_equal "$(as_rank 1 2 "$PERFRT" run -q --gpus near printenv ZE_AFFINITY_MASK \
        ZE_FLAT_DEVICE_HIERARCHY ZE_ENABLE_PCI_ID_DEVICE_ORDER)" $'0,1\nCOMPOSITE\n1'
    ZE_AFFINITY_MASK=1 expect_status 1 "$PERFRT" topology --gpus near
}

test_a_rank_takes_its_share_once() {
    need_first_two_cpus
    describe 1
    expect_equal "$(as_rank 1 2 preloaded PERFRT_GPUS=' Near ' bash -c 'exec env PERFRT_PIN=auto sh -c "$0"' "$SHOW")" \
        "0,1 PCI_BUS_ID 1"
    expect_equal "$(SLURM_PROCID=1 SLURM_LOCALID=1 SLURM_NTASKS=2 SLURM_STEP_NUM_TASKS=2 SLURM_NODEID=0 \
        SLURM_STEP_ID=0 SLURM_JOB_ID=1 SLURM_STEP_TASKS_PER_NODE=2 SLURM_GPUS_PER_TASK=2 \
        CUDA_VISIBLE_DEVICES=0,1 "$PERFRT" run -q --gpus near printenv CUDA_VISIBLE_DEVICES)" 0,1
}

test_under_a_launcher() {
    need_first_two_cpus
    need_command mpiexec.mpich
    describe 1
    capture taskset -c 0,1 "$PERFRT" run --gpus near mpiexec.mpich -n 2 sh -c "$SHOW"
    expect_equal "$(sort <<<"$stdout")" $'0,1 PCI_BUS_ID 1\n2,3 PCI_BUS_ID 0'
    expect_json '[.processes[] | select(.short_commands | not) | [.rank, .gpus.numbers]] | unique' \
        '[[0,"2,3"],[1,"0,1"]]'
}

# launched CMD...: sorted lines, which begin with the rank. No rank ends before all have begun.
launched() {
    printf '#!/bin/sh\n%s\n' 'touch "began.$PMI_RANK"
        echo $PMI_RANK ${ROCR_VISIBLE_DEVICES:+rocr=$ROCR_VISIBLE_DEVICES} ${HIP_VISIBLE_DEVICES:+hip=$HIP_VISIBLE_DEVICES} \
            $CUDA_VISIBLE_DEVICES $(taskset -cp $$ | sed "s/.* //")
        until [ "$(ls began.* | wc -l)" = "$PMI_SIZE" ]; do sleep 0.02; done' >show
    chmod +x show
    rm -f began.*
    capture timeout 30 taskset -c 0,1 "$@"
    sort <<<"$stdout" | paste -sd'|'
}

test_a_wrapper_after_perfrt_keeps_its_gpu_and_gets_cpus_near_it() {
    need_first_two_cpus
    need_command mpiexec.mpich
    describe 1
    local run=("$PERFRT" run --gpus near mpiexec.mpich -n 2 sh -c)
    expect_equal "$(launched "${run[@]}" 'CUDA_VISIBLE_DEVICES=$((2 * PMI_RANK)) exec ./show')" "0 0 1|1 2 0"
    expect_json '[.findings[].rule | select(. == "far-gpu")]' '[]'
    describe 1 1002:7408
    expect_equal "$(launched "${run[@]}" 'HIP_VISIBLE_DEVICES=$((2 * PMI_RANK)) ./show; :')" "0 hip=0 1|1 hip=2 0"
    expect_equal "$(ROCR_VISIBLE_DEVICES=3,1 launched "${run[@]}" 'HIP_VISIBLE_DEVICES=$((!PMI_RANK)) exec ./show')" \
        "0 rocr=3,1 hip=1 1|1 rocr=3,1 hip=0 0"
    expect_json '[.processes[] | select(.command | index("./show")) | [.rank, .gpus.numbers]] | unique' '[[0,"1"],[1,"3"]]'
}

test_a_wrapper_that_repeats_perfrts_value_or_leaves_no_gpu() {
    need_plain_build # a sanitizer's start makes no command short
    need_first_two_cpus
    describe 1 1002:7408
    expect_equal "$(as_rank 3 4 "$PERFRT" run -q --gpus near -c 0,0,1,0 sh -c \
        'ROCR_VISIBLE_DEVICES=3 HIP_VISIBLE_DEVICES=0 printenv ROCR_VISIBLE_DEVICES')" 3
    describe 1 8086:0bd5
    expect_status 1 "$PERFRT" run -q --gpus near sh -c 'ZE_AFFINITY_MASK=5 printenv ZE_FLAT_DEVICE_HIERARCHY'
    describe 1
    as_rank 1 4 capture "$PERFRT" run --gpus near sh -c \
        'CUDA_VISIBLE_DEVICES=$(echo "$CUDA_VISIBLE_DEVICES," | cut -d, -f2) env true'
    expect_matches "$stderr" "no GPU.*belongs before"
    as_rank 0 1 "$PERFRT" run -q --gpus near sh -c 'sleep 0.02; CUDA_VISIBLE_DEVICES= exec true'
    expect_lacks "$("$PERFRT" report)" "PCI address"
}

test_ranks_learn_whether_a_wrapper_gave_them_the_same_gpus() {
    need_first_two_cpus
    need_command mpiexec.mpich
    describe 1
    local before=(mpiexec.mpich -n 2 sh -c) then_show="exec '$PERFRT' run -q --gpus near ./show"
    expect_equal "$(launched "${before[@]}" "CUDA_VISIBLE_DEVICES=2,3 $then_show")" "0 2 0|1 3 1"
    expect_equal "$(launched "${before[@]}" "CUDA_VISIBLE_DEVICES=\$((2 * PMI_RANK)),\$((2 * PMI_RANK + 1)) $then_show")" \
        "0 0,1 1|1 2,3 0"
    # Two ranks, and the two CPUs near a GPU that is alone at its socket.
    describe 2
    sed -i '/0000:82:00/d' machine.xml
    expect_equal "$(launched "${before[@]}" "CUDA_VISIBLE_DEVICES=2 $then_show")" "0 2 0|1 2 1"
    then_show="LD_PRELOAD='$RUNTIME' PERFRT_GPUS=near exec ./show"
    expect_matches "$(launched "${before[@]}" "CUDA_VISIBLE_DEVICES=\$((2 - PMI_RANK)) $then_show")" '^0 2 0,1\|'
}

test_a_launchers_binding_decides_the_gpus() {
    need_first_two_cpus
    need_command mpiexec.mpich
    describe 1
    local rank=(env HWLOC_XMLFILE="$HWLOC_XMLFILE" "$PERFRT" run -q --gpus near ./show)
    unset HWLOC_XMLFILE
    expect_equal "$(launched mpiexec.mpich -n 2 -bind-to user:0,1 "${rank[@]}")" "0 2,3 0|1 0,1 1"
    expect_equal "$(launched mpiexec.mpich -n 2 -bind-to user:1,0 "${rank[@]}")" "0 0,1 1|1 2,3 0"
    expect_equal "$(launched mpiexec.mpich -n 4 -bind-to user:0,1,0,1 "${rank[@]}")" "0 2 0|1 0 1|2 3 0|3 1 1"
}

test_gpus_are_shared_out_although_pinning_fails() {
    describe 1
    local cpus
    for cpus in 8000-8001 S7; do
        as_rank 1 2 capture preloaded PERFRT_GPUS=near PERFRT_PIN=$cpus sh -c 'printenv CUDA_VISIBLE_DEVICES'
        expect_equal "$stdout" 0,1
        expect_contains "$stderr" "Threads are not pinned"
    done
}

test_no_gpu() {
    export HWLOC_SYNTHETIC='pack:1 core:1 pu:1'
    expect_status 125 "$PERFRT" run --gpus near touch started
    expect_contains "$stderr" "--gpus is 'near': this machine has no GPU"
    [[ ! -e started ]] || fail "the program ran"
    expect_status 125 "$PERFRT" run --gpus far true
    expect_contains "$stderr" "use near"
    expect_status 0 preloaded PERFRT_GPUS=near sh -c 'echo "${CUDA_VISIBLE_DEVICES-unset} $(nproc)"'
    expect_equal "$stdout" "unset $(nproc)"
    expect_contains "$stderr" "no GPU"
    printf '#!/bin/sh\necho "$PERFRT_GPUS"\n' >srun && chmod +x srun
    expect_equal "$("$PERFRT" run -q --gpus near ./srun true)" near
    expect_status 0 "$PERFRT" env --gpus near
    expect_contains "$stdout" PERFRT_GPUS=near
}

test_a_far_gpu_is_a_finding() {
    need_first_two_cpus
    nvidia_files
    CUDA_VISIBLE_DEVICES=0 as_rank 0 1 "$PERFRT" run -q -c 0 true
    expect_json '[.findings[].rule, .processes[0].gpus[]] - ["preemption"]' '["far-gpu","1","0000:12:00.0","1"]'
    expect_matches "$("$PERFRT" report)" 'rank 0 .* G1 +0000:12:00.0 +1 +0 +far'
    describe 1
    CUDA_VISIBLE_DEVICES=0 as_rank 0 1 "$PERFRT" run -q -c 0 --gpus near true
    expect_matches "$(query '.findings[] | select(.rule == "far-gpu").remedy')" '^leave the CPUs to perfrt'
    CUDA_VISIBLE_DEVICES=1 as_rank 0 1 "$PERFRT" run -q -o near -c 0 true
    expect_equal "$(report_json near | jq -c '[.findings[].rule, .processes[0].gpus.numbers] - ["preemption"]')" '["2"]'
}

test_the_table_of_gpus_hides_no_rank() {
    need_first_two_cpus
    nvidia_files
    local rank
    for rank in {0..17}; do
        CUDA_VISIBLE_DEVICES=$((rank < 17)) as_rank "$rank" 18 preloaded PERFRT_RUN_ID=job taskset -c 0 true
    done
    capture "$PERFRT" report
    expect_matches "$stdout" 'Distance.  rank 17 [^/]* G1 .* far.*first 16 of 18'
    expect_equal "$("$PERFRT" report --all | grep -c ' G2 ')" 17
    expect_equal "$("$PERFRT" report -f html | grep -o '"G2"' | wc -l)" 17
}

test_only_ranks_and_processes_with_threads_look_for_gpus() {
    need_plain_build
    need_command strace
    nvidia_files
    export CUDA_VISIBLE_DEVICES=0
    strace -fo trace -e trace=%file -E LD_PRELOAD="$RUNTIME" -E PERFRT_OUT=plain true
    expect_lacks "$(<trace)" pci
    as_rank 0 1 strace -fo trace -e trace=%file -E LD_PRELOAD="$RUNTIME" -E PERFRT_OUT=rank \
        sh -c '/bin/true; /bin/true; :'
    expect_equal "$(grep -c 'drivers/nvidia"' trace)" 1 "look-ups by a rank with two short children"
    describe 1
    HWLOC_THISSYSTEM=1 LD_DEBUG=files expect_status 0 preloaded PERFRT_OUT=plain true
    expect_lacks "$stderr" hwloc.so
    preloaded "$PROGRAMS/marked_paced" 31
    expect_json '.processes[0].gpus.pci' 0000:12:00.0
}

test_the_gpus_are_those_named_at_the_start() {
    need_command python3
    nvidia_files
    preloaded CUDA_VISIBLE_DEVICES=0 python3 -Sc 'import os, threading
os.environ["CUDA_VISIBLE_DEVICES"] = "1"
threading.Thread().start()'
    expect_json '[.processes[].gpus.pci | values]' '["0000:12:00.0"]'
}

test_recorded_machines_agree_with_hwloc() {
    local machines=$ROOT/../shared/data/gpu-topology file gpu address
    [[ -d $machines ]] || skip "no recorded machines in ../shared/data/gpu-topology"
    need_command hwloc-calc
    for file in "$machines"/*.xml; do
        export HWLOC_XMLFILE=$file
        gpu=0
        for address in $("$PERFRT" topology --json | jq -r '.gpus[].pci'); do
            expect_equal "$("$PERFRT" topology --resolve "G$gpu")" \
                "$(hwloc-calc -i "$file" --po -I pu "pci=$address")"
            gpu=$((gpu + 1))
        done
        expect_equal "$gpu" "$(grep -cE 'name="(nvml|rsmi)[0-9]' "$file")"
    done
    expect_equal "$(HWLOC_XMLFILE=$machines/eas-tioga.xml shares 8 | sed 's/[0-9,]* //g')" "4|5|2|3|6|7|0|1"
}
