/* PERFRT_RESOLVED: what a process tells its descendants, as HOST:KEY:CONFINED:INHERITED:LIST. */
#pragma once

#include "base/launchers/launcher.h"
#include "pinning/cpu_list.h"

struct handover {
    uint64_t key;
    bool confined; /* the ancestor has confined itself to `cpus` */
    struct cpuset inherited;
    struct cpu_list cpus;
};

/* Stands for all that decides a process's list on one host. */
uint64_t handover_key(const struct rank_place *place);

/* False if there is none, or it is damaged or from another host. */
bool handover_read(struct handover *handover);

void handover_write(const struct handover *handover);
