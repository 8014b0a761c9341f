# shellcheck shell=bash
# An empty region that measures time only, against two bare timestamp reads.
export PERFRT_GROUP=TIME

floor() { "$BENCH/pair" floor; }
by_handle() { "$BENCH/pair" handle; }
least_marker() { LD_PRELOAD=$BENCH/libleast_marker.so "$BENCH/pair" unchecked-handle; }
by_name() { "$BENCH/pair" name; }
from_fortran() { "$BENCH/pair_fortran"; }
many_names() { "$BENCH/pair" many; }
eight_deep() { "$BENCH/pair" nested | awk '{ printf "%.2f\n", $1 / 8 }'; }
reused_buffer() { "$BENCH/pair" buffer; }
shuffled_buffer() { "$BENCH/pair" shuffled-buffer; }
one_marks() { "$BENCH/pair" beside-reader; }
two_mark() { "$BENCH/pair" beside-marker; }

measure floor by_handle by_name from_fortran many_names eight_deep reused_buffer shuffled_buffer \
    least_marker one_marks two_mark
baseline "Floor: two timestamp reads" floor ns
at_most "TIME pair by handle" by_handle ns 1.2 floor
beside "  a stand-in that keeps only sum, count and extremes" least_marker ns floor
at_most "TIME pair by name" by_name ns 1.5 floor
at_most "TIME pair by name from Fortran" from_fortran ns 2 floor
at_most "TIME pair among 1,000 names" many_names ns 3 floor
at_most "TIME pair, 8 deep" eight_deep ns 3 floor
at_most "TIME pair, names in one reused buffer" reused_buffer ns 3 floor
at_most "  in random order" shuffled_buffer ns 3 floor
baseline "TIME pair while the other CPU reads timestamps" one_marks ns
at_most "  while it is in the same region" two_mark ns 1.05 one_marks

# instructions CASE: of a pair of tests/programs/marked_budget.c, with its calls and loop
instructions() {
    local pairs counts=()
    for pairs in 20000 220000; do
        valgrind -q --tool=callgrind --callgrind-out-file=calls \
            "$BUILD/tests/programs/marked_budget" "$1" "$pairs" || return
        counts+=("$(sed -n 's/^totals: //p' calls)")
    done
    echo $(((counts[1] - counts[0] + 100000) / 200000))
}

repeated() { instructions name; }
changing() { instructions changing; }

rounds=1 measure repeated changing
limit "Instructions of a TIME pair" repeated "" 64
baseline "  when it is not the one that followed last time" changing ""
