# shellcheck shell=bash disable=SC2154 # tests/bench/run sets `here`
# An empty Python region with the default events, against an empty `with` block of a Python class.
export PYTHONPATH=$BUILD/lib/python3/dist-packages

pair() { python3 "$here/../python/pair.py" "$1"; }
empty_class() { pair class; }
with_region() { pair region; }
preloaded() { LD_PRELOAD=$BUILD/lib/libperfrt.so pair region; }
begin_and_end() { pair calls; }
in_generator() { pair generator; }
decorated() { pair decorated; }

measure empty_class with_region preloaded begin_and_end in_generator decorated
baseline "Python: empty with block of a class" empty_class ns
at_most "Python: with perfrt.region(name)" with_region ns 2 empty_class
at_most "  under the preload" preloaded ns 2 empty_class
at_most "  in a generator" in_generator ns 2 empty_class
at_most "Python: begin and end" begin_and_end ns 2 empty_class
at_most "Python: an empty decorated function" decorated ns 2 empty_class
