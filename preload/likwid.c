/* In a program that uses liblikwid, the markers become perfrt's. */
#include "markers/likwid/entries.h"
#include "preload/handles.h"

LIKWID_ENTRIES(DEFINE_STAND_IN)

void likwid_each_stand_in(stand_in_visitor *visit, void *context)
{
    LIKWID_ENTRIES(VISIT_STAND_IN)
}
