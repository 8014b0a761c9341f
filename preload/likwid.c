/* In a program that uses liblikwid, the markers become perfrt's. */
#include "markers/likwid/entries.h"
#include "preload/handles.h"
#include "preload/pass_through.h"

LIKWID_ENTRIES(DEFINE_STAND_IN)

const char *const likwid_stand_ins[] = {LIKWID_ENTRIES(STAND_IN_NAME) NULL};
