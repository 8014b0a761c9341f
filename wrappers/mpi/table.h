/* The MPI calls that become regions, without their prefix. Each takes at most 12 arguments, all of
 * them integers or pointers, and returns an int. LARGE marks those that have a form NAME_c too. */
#pragma once

// clang-format off
#define MPI_CALLS(PLAIN, LARGE) \
    PLAIN(Init) PLAIN(Init_thread) PLAIN(Finalize) \
    \
    LARGE(Send) LARGE(Bsend) LARGE(Ssend) LARGE(Rsend) LARGE(Recv) LARGE(Mrecv) \
    LARGE(Isend) LARGE(Ibsend) LARGE(Issend) LARGE(Irsend) LARGE(Irecv) LARGE(Imrecv) \
    LARGE(Sendrecv) LARGE(Sendrecv_replace) LARGE(Isendrecv) LARGE(Isendrecv_replace) \
    PLAIN(Start) PLAIN(Startall) PLAIN(Cancel) LARGE(Buffer_detach) \
    PLAIN(Pready) PLAIN(Pready_range) PLAIN(Pready_list) PLAIN(Parrived) \
    \
    PLAIN(Wait) PLAIN(Waitall) PLAIN(Waitany) PLAIN(Waitsome) \
    PLAIN(Test) PLAIN(Testall) PLAIN(Testany) PLAIN(Testsome) PLAIN(Request_get_status) \
    PLAIN(Probe) PLAIN(Iprobe) PLAIN(Mprobe) PLAIN(Improbe) \
    \
    PLAIN(Barrier) PLAIN(Ibarrier) LARGE(Bcast) LARGE(Ibcast) \
    LARGE(Gather) LARGE(Igather) LARGE(Gatherv) LARGE(Igatherv) \
    LARGE(Scatter) LARGE(Iscatter) LARGE(Scatterv) LARGE(Iscatterv) \
    LARGE(Allgather) LARGE(Iallgather) LARGE(Allgatherv) LARGE(Iallgatherv) \
    LARGE(Alltoall) LARGE(Ialltoall) LARGE(Alltoallv) LARGE(Ialltoallv) \
    LARGE(Alltoallw) LARGE(Ialltoallw) \
    LARGE(Reduce) LARGE(Ireduce) LARGE(Allreduce) LARGE(Iallreduce) \
    LARGE(Reduce_scatter) LARGE(Ireduce_scatter) \
    LARGE(Reduce_scatter_block) LARGE(Ireduce_scatter_block) \
    LARGE(Scan) LARGE(Iscan) LARGE(Exscan) LARGE(Iexscan) \
    LARGE(Neighbor_allgather) LARGE(Ineighbor_allgather) \
    LARGE(Neighbor_allgatherv) LARGE(Ineighbor_allgatherv) \
    LARGE(Neighbor_alltoall) LARGE(Ineighbor_alltoall) \
    LARGE(Neighbor_alltoallv) LARGE(Ineighbor_alltoallv) \
    LARGE(Neighbor_alltoallw) LARGE(Ineighbor_alltoallw) \
    \
    PLAIN(Win_fence) PLAIN(Win_start) PLAIN(Win_complete) PLAIN(Win_post) PLAIN(Win_wait) \
    PLAIN(Win_test) PLAIN(Win_lock) PLAIN(Win_unlock) PLAIN(Win_lock_all) PLAIN(Win_unlock_all) \
    PLAIN(Win_flush) PLAIN(Win_flush_all) PLAIN(Win_flush_local) PLAIN(Win_flush_local_all) \
    PLAIN(Win_sync) LARGE(Put) LARGE(Get) LARGE(Accumulate) LARGE(Get_accumulate) \
    PLAIN(Fetch_and_op) PLAIN(Compare_and_swap) \
    LARGE(Win_create) LARGE(Win_allocate) LARGE(Win_allocate_shared) PLAIN(Win_create_dynamic) \
    PLAIN(Win_free) \
    \
    PLAIN(Comm_dup) PLAIN(Comm_split) PLAIN(Comm_split_type) PLAIN(Comm_create) \
    PLAIN(Comm_create_group) PLAIN(Cart_create) PLAIN(Cart_sub) \
    \
    PLAIN(File_open) PLAIN(File_close) PLAIN(File_sync) PLAIN(File_set_view) \
    LARGE(File_read) LARGE(File_read_at) LARGE(File_read_all) LARGE(File_read_at_all) \
    LARGE(File_write) LARGE(File_write_at) LARGE(File_write_all) LARGE(File_write_at_all)
// clang-format on
