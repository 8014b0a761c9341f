/* The code that MPI's imports are pointed at. A stub knows only its entry, so a thousand of them
 * are a few pages, and none needs to know a call's arguments. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/compiler.h"
#include "base/mpi/shape.h"
#include "markers/perfrt.h"

#define MPI_C_STUBS 1536
#define MPI_FORTRAN_STUBS 512

/* A line of base/mpi/table.h. */
struct mpi_function {
    char name[38];
    uint8_t length;
    bool has_large_form;
    mpi_shape shape;
};

/* One definition of a call. The stub of a C call jumps to `next` as if the application had called
 * it, with the entry's address as a first argument of type double: MPI's calls have none of their
 * own. A Fortran call's stub fills in mpi_fortran_call, and jumps to `next` too. */
struct mpi_entry {
    void *next;
    void *target;
    const struct mpi_function *function;
    mpi_shape shape;
    perfrt_region_t region;
    bool is_for_binding; /* its callers pass on a Fortran call */
    uint8_t argument_count;
} __attribute__((aligned(64)));

/* The thread's latest, until the binding has passed it on. */
extern THREAD_LOCAL struct mpi_fortran_call {
    const void *caller;
    const struct mpi_entry *entry;
} mpi_fortran_call;

/* A zeroed entry; null if none is left. Needs the lock. */
struct mpi_entry *mpi_entry_add(bool is_fortran);

void *mpi_stub_of(const struct mpi_entry *entry);

/* Null if that is no stub. */
struct mpi_entry *mpi_entry_of(const void *stub);
