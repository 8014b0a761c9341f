/* A run's MPI calls by call site, merged over threads, call paths and ranks. Start with {0}. */
#pragma once

#include "tools/report/read/mpi_sites.h"
#include "tools/report/reduce/call_tree.h"

/* What a call can wait for. */
enum mpi_kind {
    MPI_KIND_OTHER, /* start and end, files and windows: their work cannot be told from waiting */
    MPI_KIND_LOCAL, /* it returns without any other rank */
    MPI_KIND_POINT_TO_POINT,
    MPI_KIND_ALL_TO_ALL, /* a collective that no rank leaves before all have come */
    MPI_KIND_ROOTED,     /* one that some ranks leave at once */
    MPI_KIND_MANAGING,   /* makes a communicator, which may take long without any wait */
};

/* A site's calls of one size among groups of one size, without empty polls. */
struct mpi_class {
    uint32_t size_class, group_size;
    double calls, time, bytes;
    /* Of one call, scaled to the least size of the class, whatever --region has chosen. The first
     * is INFINITY if all quickest calls found their bytes moved already. */
    double quickest, least_mean;
    double transfer; /* likewise: the estimate */
};

enum mpi_whom {
    WHOM_UNKNOWN,
    WHOM_RANKS,
    WHOM_MANY, /* too many to name */
    WHOM_EACH_IN_TURN,
};

enum { MPI_MOST_NAMED = 16 };

struct mpi_row {
    const char *call;
    enum mpi_kind kind;
    bool has_peers;    /* what it sends is point-to-point */
    const char *place; /* for people; null if it is unknown */
    const char *function, *file, *object;
    uint32_t line;
    struct value calls, empty_polls;
    struct total time;   /* a part for each process that has made the call */
    uint32_t unfinished; /* calls that never returned; `time` has them so far */
    int32_t slowest;     /* the rank that holds time.max */
    double poll_time;
    double aside;                /* of `time`: on threads that their rank has not waited for */
    struct site_awaited own;     /* calls that have only moved their own rank's data */
    bool packs;                  /* datatypes with gaps, or it ends requests that may have them */
    struct total sent, received; /* bytes */
    const char *unsized;         /* why the bytes of some calls are unknown, or null */
    struct site_sizes *sizes;    /* by class */
    struct mpi_class *classes;
    uint32_t size_count, class_count;

    struct value waiting; /* an estimate, summed over ranks; the rest of `time` is transfer */
    enum mpi_whom whom;
    int32_t culprits[MPI_MOST_NAMED]; /* with WHOM_RANKS; the most awaited first */
    uint32_t culprit_count;
    bool is_indirect; /* mostly, it waited for ranks that waited for those */
};

struct mpi_pair {
    int32_t from, to;
    double messages, bytes;
};

/* All MPI below a region. */
struct mpi_below {
    bool any;
    struct value time;
    struct total sent, received; /* bytes */
};

struct mpi_blame;

struct mpi_calls {
    const char *pattern; /* of --region, or null */
    struct keyset names, places, reasons;
    struct mpi_row *rows; /* by id in `names` */
    uint32_t row_count;
    uint32_t *order; /* of the rows that were chosen, most time first */
    uint32_t count;
    uint32_t processes;             /* that have MPI regions */
    struct value trust, size_trust; /* 0, with the marks of every sum over calls, or their sizes */
    struct total wall;              /* of those processes */
    struct mpi_pair *pairs;         /* the heaviest, most bytes first */
    uint32_t pair_count;
    uint64_t all_pairs;
    struct mpi_below *below; /* by path in the run's tree */
    uint32_t below_count;
    struct mpi_blame *blame;
};

void mpi_calls_add(struct mpi_calls *calls, const struct process *process);

/* `lacking` is why whole processes are missing, or null. */
void mpi_calls_finish(struct mpi_calls *calls, const char *lacking, bool is_one_host);

/* `value`, with a reason that lasts as long as `calls`. */
struct value mpi_lasting(struct mpi_calls *calls, struct value value);

/* New strings: "MPI_Recv at halo grid.c:42", and "rank 3" or null. */
char *mpi_row_phrase(const struct mpi_row *row);
char *mpi_row_whom(const struct mpi_row *row, uint32_t most_ranks);

/* ---- mpi_regions.c */

/* An array in `scratch`, by the thread's regions; null if none is a call of MPI. */
struct mpi_below *mpi_below_regions(const struct process *process, const struct thread *thread);

/* After call_tree_add(), with the thread as it was before it was flattened. */
void mpi_regions_add(struct mpi_calls *calls, struct call_tree *tree, const struct process *process,
                     const struct thread *thread, bool flat);
