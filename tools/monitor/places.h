/* What a monitor watches. The arrays come from memory_keep(). */
#pragma once

#include "backends/sockets/reader.h"

struct places {
    int32_t pid; /* 0 for CPUs */
    uint32_t cpu_count, socket_count;
    struct cpu_place {
        uint32_t number, socket;
    } * cpus;
    uint32_t sockets[MOST_SOCKETS];
    uint32_t socket_set;
};

/* A null text means all. */
bool places_of_cpus(struct places *places, const char *expression, struct problem *problem);
bool places_of_sockets(struct places *places, const char *list, struct problem *problem);

/* Socket-wide events of a process are those of every socket. */
void places_add_all_sockets(struct places *places);
