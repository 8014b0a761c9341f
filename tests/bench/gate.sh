# shellcheck shell=bash
# What the gate at 5% says of equal CPU-bound runs, and of 10% more work, on this machine as it is.
comparisons=${COMPARISONS:-20}

work() {
    "$BUILD/bin/perfrt" run -q -o "gate.out/$1" --repeat "$2" -- \
        awk "BEGIN { for (i = 0; i < $3; i++) sum += i }"
}

for runs in 1 5; do
    declare -A verdicts=()
    for ((i = 0; i < comparisons; i++)); do
        work equal "$runs" 2000000
        work old "$runs" 2000000
        work slower "$runs" 2200000
        for new in equal slower; do
            status=0
            "$BUILD/bin/perfrt" diff gate.out/old "gate.out/$new" --fail-above 5 &>/dev/null || status=$?
            verdicts[$new$status]=$((${verdicts[$new$status]:-0} + 1))
        done
        rm -r gate.out
    done
    for new in equal slower; do
        row "$runs a side, $new: passed, failed, undecided" \
            "${verdicts[${new}0]:-0}, ${verdicts[${new}1]:-0}, ${verdicts[${new}2]:-0}"
    done
done
