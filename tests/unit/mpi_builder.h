/* Writes the records of MPI ranks by hand, with record_builder.h. */
#pragma once

#include "base/records/mpi_format.h"
#include "tests/unit/record_builder.h"

/* Begins the record of a rank that ran that long, with all its calls and traffic measured. */
struct record_header *build_rank(int32_t rank, int32_t ranks, double seconds);
void save_built_rank(void);

/* A region of the rank's thread. `parent` may be null. */
struct record_region *build_marker(const struct record_region *parent, const char *name);

/* A new region for the call, and its site at that address of a program that is not there. */
struct record_mpi_site *build_site(const struct record_region *parent, const char *call,
                                   uint32_t address);

/* Adds calls that each moved `bytes` and took `seconds`, also to the site's region. */
struct record_mpi_times *build_calls(struct record_mpi_site *site, uint64_t calls, uint64_t bytes,
                                     double seconds);

struct record_mpi_sizes *build_messages(const struct record_mpi_site *site, uint64_t sent,
                                        uint64_t received, uint64_t bytes);
struct record_mpi_awaited *build_awaited(const struct record_mpi_site *site, int32_t rank,
                                         uint64_t calls, uint64_t bytes, double seconds);
struct record_mpi_peer *build_peer(int32_t rank, uint64_t sent, uint64_t received, uint64_t bytes);

/* The rank's TALLY_MPI_CALLS, its TALLY_MPI_TRAFFIC and its thread. */
extern struct record_tally *built_calls, *built_traffic;
extern struct record_thread *built_thread;

#define expect_json_number(root, path, expected)                                                   \
    cr_expect(json_is_number(json_at(root, path)) &&                                               \
                  fabs(json_number_value(json_at(root, path)) - (expected)) < 1e-6,                \
              "%s is %g", path, json_number_value(json_at(root, path)))
