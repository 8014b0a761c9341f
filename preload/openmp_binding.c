#include "preload/openmp_binding.h"

#include <string.h>

#include "base/system/environment.h"
#include "base/text/ascii.h"
#include "base/text/text.h"

enum binding {
    UNKNOWN,
    UNBOUND,
    BOUND,         /* to places among the CPUs that it finds */
    BOUND_TO_CPUS, /* that the user has named */
};

/* libgomp binds the first thread as it starts if any of its settings is valid, and never else. */
static _Atomic bool gnu_has_bound;

static struct span variable(const char *name)
{
    return span_trim(span_of(environment_get(name)));
}

static enum binding read_kmp_affinity(void)
{
    static const struct {
        const char *word;
        enum binding binding;
    } types[] = {{"compact", BOUND}, {"scatter", BOUND},   {"balanced", BOUND},
                 {"logical", BOUND}, {"physical", BOUND},  {"explicit", BOUND_TO_CPUS},
                 {"none", UNBOUND},  {"disabled", UNBOUND}};
    enum binding implied = UNKNOWN;
    for (struct span rest = variable("KMP_AFFINITY"), word; span_next(&rest, ',', &word);) {
        word = span_trim(word);
        for (size_t i = 0; i < COUNT_OF(types); i++)
            if (span_is(word, types[i].word))
                return types[i].binding;
        if (span_skip(&word, "proclist"))
            implied = BOUND_TO_CPUS;
    }
    return implied;
}

static enum binding read_environment(enum openmp_family family)
{
    const struct span bind = variable("OMP_PROC_BIND"), places = variable("OMP_PLACES");
    const bool has_gnu_list = variable("GOMP_CPU_AFFINITY").length > 0;
    if (family == OPENMP_LLVM) {
        const enum binding kmp = read_kmp_affinity();
        if (kmp != UNKNOWN || has_gnu_list)
            return kmp != UNKNOWN ? kmp : BOUND_TO_CPUS;
        if (span_is(bind, "0") || (span_is(bind, "disabled") && !places.length))
            return UNBOUND;
    }
    if (span_is(bind, "false"))
        return UNBOUND;
    if (has_gnu_list || (places.length && (places.at[0] == '{' || ascii_is_digit(places.at[0]))))
        return BOUND_TO_CPUS;
    return bind.length || environment_get("OMP_PLACES") ? BOUND : UNBOUND;
}

static enum binding binding_of(enum openmp_family family)
{
    static enum binding known[OPENMP_LLVM + 1];
    enum binding binding = __atomic_load_n(&known[family], __ATOMIC_RELAXED);
    if (!binding) {
        binding = read_environment(family);
        __atomic_store_n(&known[family], binding, __ATOMIC_RELAXED);
    }
    return binding;
}

enum openmp_family openmp_family_of(const struct origin *runtime)
{
    return strcmp(runtime->prefix, "libgomp") ? OPENMP_LLVM : OPENMP_GNU;
}

bool openmp_binds(enum openmp_family family)
{
    return family == OPENMP_GNU ? gnu_has_bound : binding_of(family) != UNBOUND;
}

bool openmp_names_cpus(enum openmp_family family)
{
    return binding_of(family) == BOUND_TO_CPUS;
}

void openmp_note_call(enum openmp_family family)
{
    if (family == OPENMP_GNU)
        gnu_has_bound = true;
}
