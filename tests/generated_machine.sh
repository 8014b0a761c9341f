# Writes the files that hwloc and GPUs' drivers give for a machine, for scenarios and benchmarks.
# shellcheck shell=bash

# mask_of VARIABLE FIRST COUNT CPUS: the kernel's hexadecimal mask. COUNT is a power of 2.
mask_of() {
    local word bits text=
    for ((word = ($4 - 1) / 32; word >= 0; word--)); do
        bits=0
        if ((word >= $2 / 32 && word <= ($2 + $3 - 1) / 32)); then
            bits=$(($3 >= 32 ? 0xffffffff : ((1 << $3) - 1) << $2 % 32))
        fi
        printf -v text '%s,%08x' "$text" "$bits"
    done
    printf -v "$1" %s "${text#,}"
}

# generate_cpus ROOT CPUS SOCKETS: each socket is a NUMA node, and each CPU a core with four caches.
generate_cpus() {
    local system=$1/sys/devices/system size=$(($2 / $3)) cpu at own socket cache level kind map folders=()
    for ((cpu = 0; cpu < $2; cpu++)); do
        folders+=("$system/cpu/cpu$cpu"/{topology,cache/index{0..3}} "$system/node/node$((cpu / size))")
    done
    mkdir -p "$1/proc" "${folders[@]}"
    echo "0-$(($2 - 1))" >"$system/cpu/online"
    echo "0-$(($3 - 1))" >"$system/node/online"
    for ((cpu = 0; cpu < $2; cpu++)); do
        mask_of own "$cpu" 1 "$2"
        mask_of socket $((cpu / size * size)) "$size" "$2"
        at=$system/cpu/cpu$cpu
        echo 1 >"$at/online"
        echo "$own" >"$at/topology/core_cpus"
        echo "$cpu" >"$at/topology/core_id"
        echo "$socket" >"$at/topology/package_cpus"
        echo $((cpu / size)) >"$at/topology/physical_package_id"
        echo "$socket" >"$system/node/node$((cpu / size))/cpumap"
        for cache in "0 1 Data $own" "1 1 Instruction $own" "2 2 Unified $own" "3 3 Unified $socket"; do
            read -r cache level kind map <<<"$cache"
            echo "$level" >"$at/cache/index$cache/level"
            echo "$kind" >"$at/cache/index$cache/type"
            echo "$map" >"$at/cache/index$cache/shared_cpu_map"
            echo "$((4 << 4 * level))K" >"$at/cache/index$cache/size"
            echo 64 >"$at/cache/index$cache/coherency_line_size"
        done
    done
}

# generate_gpus ROOT COUNT: NVIDIA's, all near CPU 0.
generate_gpus() {
    local gpu address device
    for ((gpu = 0; gpu < $2; gpu++)); do
        address=0000:1$gpu:00.0 device=$1/sys/bus/pci/devices/0000:1$gpu:00.0
        mkdir -p "$1"/{dev,{proc/driver/nvidia/gpus,sys/bus/pci/drivers/nvidia}/"$address"} "$device"
        echo "Device Minor: $gpu" >"$1/proc/driver/nvidia/gpus/$address/information"
        echo 0x030200 >"$device/class"
        echo 0x10de >"$device/vendor"
        echo 0x20b0 >"$device/device"
        echo 0 >"$device/local_cpulist"
        : >"$1/dev/nvidia$gpu"
    done
}
