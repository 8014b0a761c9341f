/* MPI calls as regions, with their sites and their traffic. */
#pragma once

#include "wrappers/mpi/stubs.h"

/* Fills in the rest of a C call's entry, which has its function. */
void mpi_call_prepare(struct mpi_entry *entry, bool is_large);

/* For the hooks in preload/mpi.c, which no stub need have led to: makes and measures the call. */
int mpi_call_from_hook(const char *symbol, void *target, const void *caller,
                       const uintptr_t arguments[4]);
