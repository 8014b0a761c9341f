/* What a call would take if no rank were late. */
#include <string.h>

#include "tools/report/read/choice.h"
#include "tools/report/reduce/mpi_waits.h"

/* What any real machine needs for a message, in seconds and bytes a second. */
static const double LEAST_LATENCY = 2e-6, MOST_LATENCY_IN_HOST = 10e-6, MOST_LATENCY = 100e-6;
static const double LEAST_BANDWIDTH = 100e6, USUAL_BANDWIDTH = 2e9, MOST_BANDWIDTH = 100e9;
static const double LEAST_PACKING_BANDWIDTH = 2e6; /* of single bytes with gaps between them */
/* How much slower than the quickest a call may be without having waited. */
static const double SLACK = 2;

enum mpi_kind mpi_kind_of(const char *call)
{
    static const struct {
        const char *patterns;
        enum mpi_kind kind;
    } kinds[] = {
        {"MPI_Init*,MPI_Session_*,MPI_File_*,MPI_Win_*,*_spawn*,*connect,*_accept", MPI_KIND_OTHER},
        {"MPI_Iprobe,MPI_Improbe", MPI_KIND_POINT_TO_POINT},
        {"MPI_Intercomm_*,MPI_Comm_dup*,MPI_Comm_split*,MPI_Comm_create*,MPI_Cart_create,"
         "MPI_Cart_sub,MPI_*graph_create*",
         MPI_KIND_MANAGING},
        {"MPI_I*,*_init,*_init_c,MPI_Start*,MPI_Bsend*,MPI_Pready*,MPI_Put*,MPI_Get,MPI_Get_c,"
         "MPI_Rput*,MPI_Rget*,MPI_*accumulate*,MPI_Reduce_local*",
         MPI_KIND_LOCAL},
        {"MPI_Send*,MPI_Ssend*,MPI_Rsend*,MPI_Recv*,MPI_Mrecv*,MPI_Probe,MPI_Mprobe,MPI_Wait*,"
         "MPI_Test*,MPI_Parrived,MPI_Request_get_status*",
         MPI_KIND_POINT_TO_POINT},
        {"MPI_Barrier,MPI_All*,MPI_Reduce_scatter*", MPI_KIND_ALL_TO_ALL},
        {"MPI_Bcast*,MPI_Reduce*,MPI_Gather*,MPI_Scatter*,MPI_Scan*,MPI_Exscan*,MPI_Neighbor_*",
         MPI_KIND_ROOTED},
    };
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (pattern_matches(kinds[i].patterns, call))
            return kinds[i].kind;
    return MPI_KIND_OTHER;
}

/* How much longer than its class's smallest a message takes: no longer while latency decides. */
static double scale_of(uint32_t size_class, double bytes)
{
    const double as_bytes = LEAST_LATENCY * USUAL_BANDWIDTH;
    return fmin(fmax((as_bytes + bytes) / (as_bytes + mpi_least_bytes(size_class)), 1), 2);
}

void mpi_transfer_add(struct mpi_row *row, uint32_t group_size, const struct site_times *times,
                      bool chosen)
{
    if (times->empty_polls)
        return;
    uint32_t c = 0;
    while (c < row->class_count && (row->classes[c].size_class != times->size_class ||
                                    row->classes[c].group_size != group_size))
        c++;
    if (c == row->class_count)
        *APPEND(row->classes, row->class_count) = (struct mpi_class){
            times->size_class, group_size, .quickest = INFINITY, .least_mean = INFINITY};
    struct mpi_class *class = &row->classes[c];
    if (times->quickest_time >= times->quickest_bytes / MOST_BANDWIDTH)
        class->quickest =
            fmin(class->quickest,
                 times->quickest_time / scale_of(class->size_class, times->quickest_bytes));
    class->least_mean =
        fmin(class->least_mean,
             times->time / times->calls / scale_of(class->size_class, times->bytes / times->calls));
    if (!chosen)
        return;
    class->calls += times->calls;
    class->time += times->time;
    class->bytes += times->bytes;
}

/* The quickest call of each size class, among all sites that do the same. */
struct speeds {
    struct keyset families;
    struct family {
        double quickest[MPI_SIZE_CLASSES];
    } * items; /* by id in `families` */
    uint32_t count;
};

static double *quickest_among_like(struct speeds *speeds, const struct mpi_row *row,
                                   const struct mpi_class *class)
{
    const struct key *key = keyset_add(&speeds->families, class->group_size,
                                       row->kind == MPI_KIND_POINT_TO_POINT ? "" : row->call);
    struct family *family = ELEMENT(speeds->items, speeds->count, key->id);
    for (uint32_t c = 0; key->uses == 1 && c < MPI_SIZE_CLASSES; c++)
        family->quickest[c] = INFINITY;
    return family->quickest;
}

/* A larger message takes no less time, and one of twice the size no more than twice as long, once
 * it is too large to be buffered. */
static double shown_elsewhere(const double quickest[], uint32_t size_class)
{
    enum { LEAST_UNBUFFERED_CLASS = 21 };
    double time = INFINITY;
    for (uint32_t c = 0; c < MPI_SIZE_CLASSES; c++)
        if (c >= size_class)
            time = fmin(time, quickest[c]);
        else if (c >= LEAST_UNBUFFERED_CLASS)
            time = fmin(time, SLACK * ldexp(quickest[c], (int)(size_class - c)));
    return time;
}

static double estimate(const struct mpi_row *row, const struct mpi_class *class,
                       const double quickest[], double most_latency)
{
    const double steps = class->group_size > 2 ? ceil(log2(class->group_size)) + 1 : 1;
    const double bytes = mpi_least_bytes(class->size_class);
    const double elsewhere = shown_elsewhere(quickest, class->size_class);
    double own = class->quickest;
    if (isinf(own))
        own = isinf(elsewhere) ? bytes / USUAL_BANDWIDTH : elsewhere;
    double time = fmin(SLACK * own, class->least_mean);
    if (row->kind == MPI_KIND_MANAGING)
        return time;
    /* No other call shows how long its datatypes take to pack, and they may differ much. */
    if (row->packs)
        return fmax(fmin(time, steps * (most_latency + bytes / LEAST_PACKING_BANDWIDTH)),
                    fmin(class->least_mean, steps * (most_latency + bytes / LEAST_BANDWIDTH)));
    /* Even the quickest call may have waited. */
    time = fmin(time, steps * most_latency + SLACK * elsewhere);
    time = fmin(time, steps * (most_latency + bytes / LEAST_BANDWIDTH));
    return fmax(time, steps * LEAST_LATENCY);
}

static struct value waiting_of(const struct mpi_row *row)
{
    if (row->kind == MPI_KIND_OTHER || row->kind == MPI_KIND_LOCAL || !row->time.known)
        return VALUE_MEANINGLESS;
    /* Without its bytes, a long transfer would pass for a wait. */
    const bool needs_bytes =
        row->kind != MPI_KIND_MANAGING && strcmp(row->call, "MPI_Barrier") != 0;
    if (needs_bytes && row->unsized)
        return value_unavailable((struct excuse){.reason = row->unsized});
    struct value waiting = {row->poll_time, .estimated = true};
    for (uint32_t c = 0; c < row->class_count; c++) {
        const struct mpi_class *class = &row->classes[c];
        if (class->calls > 0 && class->group_size != 1)
            waiting.number +=
                fmax(0, class->time - class->calls * class->transfer *
                                          scale_of(class->size_class, class->bytes / class->calls));
    }
    const struct site_awaited *own = &row->own;
    if (own->calls > 0) {
        const double transfer = own->calls * mpi_transfer_time(row, own->bytes / own->calls);
        waiting.number = fmax(0, waiting.number - fmax(0, own->time - transfer));
    }
    value_limit(&waiting, row->time.sum);
    return waiting;
}

void mpi_transfer_settle(struct mpi_calls *calls, bool is_one_host)
{
    struct speeds speeds = {0};
    for (int pass = 0; pass < 2; pass++)
        for (uint32_t r = 0; r < calls->row_count; r++) {
            struct mpi_row *row = &calls->rows[r];
            if (row->kind == MPI_KIND_OTHER || row->kind == MPI_KIND_LOCAL)
                continue;
            for (uint32_t c = 0; c < row->class_count; c++) {
                struct mpi_class *class = &row->classes[c];
                double *quickest = quickest_among_like(&speeds, row, class);
                quickest[class->size_class] = fmin(quickest[class->size_class], class->quickest);
                if (pass)
                    class->transfer = estimate(row, class, quickest,
                                               is_one_host ? MOST_LATENCY_IN_HOST : MOST_LATENCY);
            }
        }
    for (uint32_t r = 0; r < calls->row_count; r++)
        calls->rows[r].waiting = waiting_of(&calls->rows[r]);
}

double mpi_transfer_time(const struct mpi_row *row, double bytes)
{
    const struct mpi_class *nearest = NULL;
    for (uint32_t c = 0; c < row->class_count; c++) {
        const struct mpi_class *class = &row->classes[c];
        if (mpi_least_bytes(class->size_class) <= bytes &&
            (!nearest || class->size_class > nearest->size_class))
            nearest = class;
    }
    return nearest ? nearest->transfer * scale_of(nearest->size_class, bytes) : 0;
}
