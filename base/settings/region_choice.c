
#include "base/settings/settings.h"

bool region_choice_read(const char *list, struct region_choice *choice, struct problem *problem)
{
    const struct span text = span_of(list);
    *choice = (struct region_choice){
        .openmp = !text.length, .mpi = !text.length, .is_default = !text.length};
    bool valid = true, none = false;
    for (struct span rest = text, word; span_next(&rest, ',', &word);) {
        if (span_is(word, "omp") || span_is(word, "openmp"))
            choice->openmp = true;
        else if (span_is(word, "mpi"))
            choice->mpi = true;
        else if (span_is(word, "io") || span_is(word, "i/o"))
            choice->io = true;
        else if (span_is(word, "kokkos"))
            choice->kokkos = true;
        else if (span_is(word, "nvtx"))
            choice->nvtx = true;
        else if (span_is(word, "none"))
            none = true;
        else if (word.length)
            valid = problem_set(problem,
                                "%s has '%.*s'; use omp, mpi, io, kokkos, nvtx, several with "
                                "commas between, or none",
                                setting_name(SETTING_REGIONS), SPAN_ARGS(word));
    }
    if (!none || !(choice->openmp || choice->mpi || choice->io || choice->kokkos || choice->nvtx))
        return valid;
    *choice = (struct region_choice){0};
    return problem_set(problem, "%s is '%.*s', but none cannot go with other kinds; leave one out",
                       setting_name(SETTING_REGIONS), SPAN_ARGS(text));
}
