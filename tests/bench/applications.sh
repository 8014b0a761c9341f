# shellcheck shell=bash
# Whole programs with all defaults. LAMMPS is in profile.sh.
# shellcheck disable=SC2154 # tests/bench/run has the rounds

milliseconds() { "$BENCH/unmarked" starts 1 "$@" | tail -n 1 | awk '{ printf "%.1f\n", $1 / 1000 }'; }

# compare LABEL FUNCTION TARGET HOW WORD...: the function gets the words in each measured run, which
# lies between two bare ones. The figures are medians, and the noise is how far two such bare runs are
# apart. The target "noise" allows that much.
compare() {
    local round before middle after ratio noise target=$3
    for ((round = 0; round < rounds; round++)); do
        { before=$("$2") && middle=$("$2" "${@:5}") && after=$("$2"); } || break
        echo "[$before, $middle, $after]"
    done >triples
    [[ -s triples ]] || { row "$1" - - - "not measured: $2 failed" && return; }
    read -r before ratio noise < <(jq -rs 'def median(f): map(f) | sort | .[length / 2 | floor];
        [median(.[0]), median(2 * .[1] / (.[0] + .[2])), median(.[0] / .[2] | [., 1 / .] | max)] |
        map(. * 1000 | round / 1000) | @tsv' triples)
    row "$1" "$before ms"
    row "  again, for the noise" - "${noise}x"
    [[ $target != noise ]] || target=$(jq -n "[$noise, 1.01] | max")
    row "  $4" - "${ratio}x" "<= ${target}x" "$(verdict "$ratio <= $target")"
}

seq 1 600000 >numbers
xz_time() { milliseconds "$@" xz -T2 -3 --block-size=512KiB -kf numbers; }
compare "xz -T2" xz_time noise "under the preload" LD_PRELOAD="$BUILD/lib/libperfrt.so"

export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OPENBLAS_NUM_THREADS=1
sed 's/^[0-9]* *Ps/1 Ps/' /usr/share/doc/hpcc/examples/_hpccinf.txt >hpccinf.txt 2>/dev/null || rm hpccinf.txt
hpcc_time() { [[ -f hpccinf.txt ]] && milliseconds "$@" mpirun.openmpi --oversubscribe -np 2 hpcc; }
compare "hpcc, 2 ranks" hpcc_time 1.03 "under perfrt run" "$BUILD/bin/perfrt" run -q --
