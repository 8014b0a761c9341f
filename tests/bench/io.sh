# shellcheck shell=bash
# What PERFRT_REGIONS=io costs, with the default group.

with_io() { PERFRT_REGIONS=io LD_PRELOAD=$BUILD/lib/libperfrt.so "$@"; }
write_bare() { "$BENCH/wrapped" write; }
write_measured() { with_io "$BENCH/wrapped" write; }
putc_bare() { "$BENCH/wrapped" putc; }
putc_measured() { with_io "$BENCH/wrapped" putc; }

measure write_bare write_measured putc_bare putc_measured
baseline "A write to /dev/null, bare" write_bare ns
at_most "  with PERFRT_REGIONS=io" write_measured ns 20 write_bare
baseline "A buffered putc, bare" putc_bare ns
at_most "  with PERFRT_REGIONS=io" putc_measured ns 1.5 putc_bare
