#include "backends/events/catalog.h"

#include <string.h>

#include "backends/events/events.h"
#include "backends/events/pmu.h"
#include "backends/events/vendor.h"

struct walk {
    catalog_visitor *visit;
    void *context;
    enum event_origin origin;
    struct pmu pmu;
};

static void visit_named(const char *name, const char *description, void *context)
{
    const struct walk *walk = context;
    walk->visit(walk->origin, name, description, walk->context);
}

static void visit_alias(const char *name, void *context)
{
    const struct walk *walk = context;
    struct pmu_alias alias;
    char spelling[2 * PMU_NAME_SIZE + 2] = "";
    if (!pmu_find_alias(&walk->pmu, span_of(name), &alias))
        return;
    text_append(spelling, sizeof spelling, "%s/%s/", walk->pmu.name, name);
    if (alias.unit[0])
        text_append(alias.terms, sizeof alias.terms, " (%s)", alias.unit);
    visit_named(spelling, alias.terms, context);
}

static void visit_pmu(const char *name, void *context)
{
    struct walk *walk = context;
    if (pmu_find(span_of(name), &walk->pmu))
        pmu_each_alias(&walk->pmu, visit_alias, walk);
}

void event_catalog_each(catalog_visitor *visit, void *context)
{
    struct walk walk = {.visit = visit, .context = context, .origin = ORIGIN_GENERIC};
    generic_each(visit_named, &walk);
    for (const struct socket_event *event = socket_events; event->name; event++)
        visit(ORIGIN_NODE, event->name, event->description, context);
    walk.origin = ORIGIN_SYSFS;
    pmu_each(visit_pmu, &walk);
    walk.origin = ORIGIN_FILES;
    vendor_each(VENDOR_FILES, visit_named, &walk);
    walk.origin = ORIGIN_LIBPFM;
    vendor_each(VENDOR_LIBPFM, visit_named, &walk);
}

void suggestions_offer(const char *name, void *context)
{
    struct suggestions *suggestions = context;
    struct nearest nearest = {.typed = suggestions->typed};
    nearest_offer(&nearest, name);
    struct suggestion offered = {.distance = nearest.distance};
    if (!text_append(offered.name, sizeof offered.name, "%s", name))
        return;
    for (size_t i = 0; i < COUNT_OF(suggestions->best); i++)
        if (span_is(span_of(name), suggestions->best[i].name))
            return;
    for (size_t i = 0; i < COUNT_OF(suggestions->best) && offered.name[0]; i++) {
        const struct suggestion held = suggestions->best[i];
        if (!held.name[0] || offered.distance < held.distance) {
            suggestions->best[i] = offered;
            offered = held;
        }
    }
}

/* Of PMU/ALIAS/ it offers the alias, which works alone too. */
static void offer_event(enum event_origin origin, const char *spelling, const char *description,
                        void *context)
{
    (void)description;
    char alias[PMU_NAME_SIZE] = "";
    if (origin == ORIGIN_SYSFS) {
        const char *const start = strchr(spelling, '/') + 1;
        text_append(alias, sizeof alias, "%.*s", (int)strcspn(start, "/"), start);
    }
    suggestions_offer(alias[0] ? alias : spelling, context);
}

void suggestions_offer_all_events(struct suggestions *suggestions)
{
    event_catalog_each(offer_event, suggestions);
}

void suggestions_tell(const struct suggestions *suggestions, struct problem *problem)
{
    const struct suggestion *const best = suggestions->best;
    size_t count = 0;
    while (count < COUNT_OF(suggestions->best) && best[count].name[0] &&
           best[count].distance <= best[0].distance + 1)
        count++;
    for (size_t i = 0; i < count; i++) {
        const char *const joint = i + 1 == count ? " or " : ", ";
        text_append(problem->text, sizeof problem->text, "%s%s%s", i ? joint : "; did you mean ",
                    best[i].name, i + 1 == count ? "?" : "");
    }
}
