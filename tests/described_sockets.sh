# For scenarios with socket-wide events: machines that are described under ./root.

put() {
    mkdir -p "$(dirname "root/$1")"
    printf '%b\n' "$2" >"root/$1"
}

# One CPU on each; perf events need those CPUs to exist.
two_sockets() {
    export PERFRT_SYSROOT=$PWD/root
    put "sys/devices/system/cpu/cpu${1:-0}/topology/physical_package_id" 0
    put "sys/devices/system/cpu/cpu${2:-1}/topology/physical_package_id" 1
}

# NAME TYPE CPUMASK FILE=TEXT...
describe_pmu() {
    local entry folder=root/sys/bus/event_source/devices/$1
    mkdir -p "$folder/events" "$folder/format"
    for entry in "type=$2" "cpumask=$3" format/event=config:0-7 format/umask=config:8-15 "${@:4}"; do
        echo "${entry#*=}" >"$folder/${entry%%=*}"
    done
}

describe_x86() {
    put proc/cpuinfo "vendor_id\t: $1\ncpu family\t: $2\nmodel\t\t: $3\nstepping\t: 1"
}

# RANGE in joules. Zone 0 is socket 1's. `./energy ZONE JOULES` sets a counter, and `./polled` waits
# until the observer has seen it.
describe_powercap() {
    two_sockets
    local zone
    for zone in 0:package-1 1:package-0 1:0:dram; do
        put "sys/class/powercap/intel-rapl:${zone%:*}/name" "${zone##*:}"
        put "sys/class/powercap/intel-rapl:${zone%:*}/energy_uj" 0
        put "sys/class/powercap/intel-rapl:${zone%:*}/max_energy_range_uj" "${1:-100000}000000"
    done
    cat >energy <<'END'
#!/bin/sh
echo "${2}000000" >"new$$" && mv "new$$" "root/sys/class/powercap/intel-rapl:$1/energy_uj"
END
    cat >polled <<'END'
#!/bin/sh
until od -An -tu8 -w48 perfrt.out/*/.node-*-polled | grep -qE "^ *[0-9]+ +${1}000000 "; do sleep 0.05; done
END
    chmod +x energy polled
}

# CPUMASK: twelve channels that count nanoseconds, as they are the software PMU's cpu-clock.
describe_counting_channels() {
    need_cpus 2
    two_sockets "${CPUS[0]}" "${CPUS[1]}"
    local i
    for i in {0..11}; do
        describe_pmu "uncore_imc_$i" 1 "${1:-${CPUS[0]},${CPUS[1]}}" format/tag=config1:0-7 \
            "events/cas_count_read=event=0,tag=$i" "events/cas_count_write=event=0,tag=1$i"
    done
    ((EUID == 0 || $(</proc/sys/kernel/perf_event_paranoid) <= 0)) || skip "CPU-wide events are refused"
    "$PERFRT" events cpu-migrations | grep -q '^ *yes' || skip "perf events are refused"
}

describe_intensity() {
    printf 'EVENTSET\nWORK task-clock\nBYTES mem-bytes\nMETRICS\nIntensity WORK/BYTES\n' >mixed.txt
}
