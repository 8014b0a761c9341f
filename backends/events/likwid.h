/* LIKWID's names for events: its own for the fixed counters, and the vendors' with _ for . and : */
#pragma once

#include "backends/events/vendor.h"

/* What perf calls the event of a fixed counter; null for any other name. */
const char *likwid_fixed_event(struct span name);

/* Whether the name has the form of LIKWID's, so that its table is worth loading. */
bool likwid_may_name(struct span name);

/* The vendor's names that LIKWID would spell like a given one. */
struct likwid_match {
    char name[SPELLING_SIZE];  /* empty if there is none */
    char rival[SPELLING_SIZE]; /* another one with another code, or empty */
};

/* Goes through every name of the first source that has a match, so ask for the exact name first. */
void likwid_match_name(struct span spelled, struct likwid_match *match);

/* What the module likwid_names exports. */
struct likwid_module {
    struct vendor_module cores;
    void (*each_of_sockets)(vendor_visitor *visit, void *context); /* needs no open() */
};
