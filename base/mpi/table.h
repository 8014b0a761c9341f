/* The MPI calls that are wrapped, without their prefix, and their shapes (base/mpi/shape.h).
 * Each takes at most MPI_MOST_ARGUMENTS, all of them integers or pointers, and returns an int.
 * LARGE marks those that have a form NAME_c too. Any call that may block or communicate belongs
 * here, or its time would pass for the program's own work. So does any that gives a request, or
 * the wait for that could take another thread's with the same handle for its own. */
#pragma once

#include "base/mpi/shape.h"

// clang-format off
#define MPI_SEND_FORMS(LARGE, name, posted) \
    LARGE(name, BLOCKING(SEND, 5)) LARGE(posted, POSTED(SEND, 5)) \
    LARGE(name##_init, PERSISTENT(SEND, 5))

/* A persistent one has an info between its communicator and its request. */
#define MPI_COLLECTIVE_FORMS(FORMS, name, posted, step, comm_at) \
    FORMS(name, BLOCKING(step, comm_at)) FORMS(posted, POSTED(step, comm_at)) \
    FORMS(name##_init, PERSISTENT(step, (comm_at) + 1))

#define MPI_FILE_FORMS(PLAIN, LARGE, verb, step, end) \
    LARGE(File_##verb, BLOCKING(step, 3)) LARGE(File_i##verb, POSTED(step, 3)) \
    LARGE(File_##verb##_at, BLOCKING(step, 4)) LARGE(File_i##verb##_at, POSTED(step, 4)) \
    LARGE(File_##verb##_shared, BLOCKING(step, 3)) LARGE(File_i##verb##_shared, POSTED(step, 3)) \
    LARGE(File_##verb##_all, BLOCKING(step##_ALL, 3)) \
    LARGE(File_i##verb##_all, POSTED(step##_ALL, 3)) \
    LARGE(File_##verb##_at_all, BLOCKING(step##_ALL, 4)) \
    LARGE(File_i##verb##_at_all, POSTED(step##_ALL, 4)) \
    LARGE(File_##verb##_ordered, BLOCKING(step##_ALL, 3)) \
    LARGE(File_##verb##_all_begin, BLOCKING(step##_BEGIN, 3)) \
    LARGE(File_##verb##_at_all_begin, BLOCKING(step##_BEGIN, 4)) \
    LARGE(File_##verb##_ordered_begin, BLOCKING(step##_BEGIN, 3)) \
    PLAIN(File_##verb##_all_end, BLOCKING(end, 1)) \
    PLAIN(File_##verb##_at_all_end, BLOCKING(end, 1)) \
    PLAIN(File_##verb##_ordered_end, BLOCKING(end, 1))

#define MPI_CALLS(PLAIN, LARGE) \
    PLAIN(Init, BLOCKING(INIT, 0)) PLAIN(Init_thread, BLOCKING(INIT, 0)) \
    PLAIN(Finalize, BLOCKING(FINALIZE, 0)) \
    PLAIN(Session_init, BLOCKING(SESSION_INIT, 2)) \
    PLAIN(Session_finalize, BLOCKING(SESSION_FINALIZE, 0)) \
    PLAIN(Session_get_num_psets, ONLY_TIMED) PLAIN(Session_get_nth_pset, ONLY_TIMED) \
    PLAIN(Session_get_pset_info, ONLY_TIMED) PLAIN(Group_from_session_pset, ONLY_TIMED) \
    \
    MPI_SEND_FORMS(LARGE, Send, Isend) MPI_SEND_FORMS(LARGE, Bsend, Ibsend) \
    MPI_SEND_FORMS(LARGE, Ssend, Issend) MPI_SEND_FORMS(LARGE, Rsend, Irsend) \
    LARGE(Recv, BLOCKING(RECV, 5)) LARGE(Irecv, POSTED(RECV, 5)) \
    LARGE(Recv_init, PERSISTENT(RECV, 5)) \
    LARGE(Mrecv, BLOCKING(MRECV, 3)) LARGE(Imrecv, POSTED(MRECV, 3)) \
    LARGE(Sendrecv, BLOCKING(SENDRECV, 10)) LARGE(Isendrecv, POSTED(SENDRECV, 10)) \
    LARGE(Sendrecv_replace, BLOCKING(SENDRECV_REPLACE, 7)) \
    LARGE(Isendrecv_replace, POSTED(SENDRECV_REPLACE, 7)) \
    LARGE(Psend_init, PERSISTENT(PSEND, 7)) LARGE(Precv_init, PERSISTENT(PRECV, 7)) \
    PLAIN(Start, BLOCKING(START, 0)) PLAIN(Startall, BLOCKING(STARTALL, 1)) \
    PLAIN(Cancel, ONLY_TIMED) PLAIN(Request_free, BLOCKING(REQUEST_FREE, 0)) \
    PLAIN(Pready, ONLY_TIMED) PLAIN(Pready_range, ONLY_TIMED) PLAIN(Pready_list, ONLY_TIMED) \
    PLAIN(Parrived, POLLING(FLAG, 2)) \
    LARGE(Buffer_detach, ONLY_TIMED) PLAIN(Buffer_flush, ONLY_TIMED) \
    LARGE(Comm_detach_buffer, ONLY_TIMED) PLAIN(Comm_flush_buffer, ONLY_TIMED) \
    LARGE(Session_detach_buffer, ONLY_TIMED) PLAIN(Session_flush_buffer, ONLY_TIMED) \
    PLAIN(Buffer_iflush, BLOCKING(REQUEST, 0)) PLAIN(Comm_iflush_buffer, BLOCKING(REQUEST, 1)) \
    PLAIN(Session_iflush_buffer, BLOCKING(REQUEST, 1)) PLAIN(Grequest_start, BLOCKING(REQUEST, 4)) \
    \
    PLAIN(Wait, BLOCKING(ONE, 0)) PLAIN(Test, POLLING(ONE, 1)) \
    PLAIN(Waitany, BLOCKING(ANY, 2)) PLAIN(Testany, POLLING(ANY, 3)) \
    PLAIN(Waitall, BLOCKING(ALL, 1)) PLAIN(Testall, POLLING(ALL, 2)) \
    PLAIN(Waitsome, BLOCKING(SOME, 3)) PLAIN(Testsome, POLLING(SOME, 3)) \
    PLAIN(Request_get_status, PEEKING(ONE, 1)) PLAIN(Request_get_status_any, PEEKING(ANY, 3)) \
    PLAIN(Request_get_status_all, PEEKING(ALL, 2)) \
    PLAIN(Request_get_status_some, PEEKING(SOME, 3)) \
    PLAIN(Probe, BLOCKING(PROBE, 2)) PLAIN(Iprobe, POLLING(FLAG, 3)) \
    PLAIN(Mprobe, BLOCKING(MPROBE, 3)) PLAIN(Improbe, POLLING(MPROBE, 4)) \
    \
    MPI_COLLECTIVE_FORMS(PLAIN, Barrier, Ibarrier, AMONG, 0) \
    MPI_COLLECTIVE_FORMS(LARGE, Bcast, Ibcast, BCAST, 4) \
    MPI_COLLECTIVE_FORMS(LARGE, Gather, Igather, GATHER, 7) \
    MPI_COLLECTIVE_FORMS(LARGE, Gatherv, Igatherv, GATHERV, 8) \
    MPI_COLLECTIVE_FORMS(LARGE, Scatter, Iscatter, SCATTER, 7) \
    MPI_COLLECTIVE_FORMS(LARGE, Scatterv, Iscatterv, SCATTERV, 8) \
    MPI_COLLECTIVE_FORMS(LARGE, Allgather, Iallgather, ALLGATHER, 6) \
    MPI_COLLECTIVE_FORMS(LARGE, Allgatherv, Iallgatherv, ALLGATHERV, 7) \
    MPI_COLLECTIVE_FORMS(LARGE, Alltoall, Ialltoall, ALLTOALL, 6) \
    MPI_COLLECTIVE_FORMS(LARGE, Alltoallv, Ialltoallv, ALLTOALLV, 8) \
    MPI_COLLECTIVE_FORMS(LARGE, Alltoallw, Ialltoallw, ALLTOALLW, 8) \
    MPI_COLLECTIVE_FORMS(LARGE, Reduce, Ireduce, REDUCE, 6) \
    MPI_COLLECTIVE_FORMS(LARGE, Allreduce, Iallreduce, ALLREDUCE, 5) \
    MPI_COLLECTIVE_FORMS(LARGE, Reduce_scatter, Ireduce_scatter, REDUCE_SCATTER, 5) \
    MPI_COLLECTIVE_FORMS(LARGE, Reduce_scatter_block, Ireduce_scatter_block, REDUCE_BLOCKS, 5) \
    MPI_COLLECTIVE_FORMS(LARGE, Scan, Iscan, ALLREDUCE, 5) \
    MPI_COLLECTIVE_FORMS(LARGE, Exscan, Iexscan, EXSCAN, 5) \
    MPI_COLLECTIVE_FORMS(LARGE, Neighbor_allgather, Ineighbor_allgather, NEAR_GATHER, 6) \
    MPI_COLLECTIVE_FORMS(LARGE, Neighbor_allgatherv, Ineighbor_allgatherv, NEAR_GATHERV, 7) \
    MPI_COLLECTIVE_FORMS(LARGE, Neighbor_alltoall, Ineighbor_alltoall, NEAR_ALLTOALL, 6) \
    MPI_COLLECTIVE_FORMS(LARGE, Neighbor_alltoallv, Ineighbor_alltoallv, NEAR_ALLTOALLV, 8) \
    MPI_COLLECTIVE_FORMS(LARGE, Neighbor_alltoallw, Ineighbor_alltoallw, NEAR_ALLTOALLW, 8) \
    \
    LARGE(Put, BLOCKING(PUT, 7)) LARGE(Rput, POSTED(PUT, 7)) \
    LARGE(Get, BLOCKING(GET, 7)) LARGE(Rget, POSTED(GET, 7)) \
    LARGE(Accumulate, BLOCKING(PUT, 8)) LARGE(Raccumulate, POSTED(PUT, 8)) \
    LARGE(Get_accumulate, BLOCKING(GET_ACCUMULATE, 11)) \
    LARGE(Rget_accumulate, POSTED(GET_ACCUMULATE, 11)) \
    PLAIN(Fetch_and_op, BLOCKING(FETCH_AND_OP, 6)) \
    PLAIN(Compare_and_swap, BLOCKING(COMPARE_AND_SWAP, 6)) \
    PLAIN(Win_start, ONLY_TIMED) PLAIN(Win_complete, ONLY_TIMED) PLAIN(Win_post, ONLY_TIMED) \
    PLAIN(Win_wait, ONLY_TIMED) PLAIN(Win_test, POLLING(FLAG, 1)) \
    PLAIN(Win_lock, ONLY_TIMED) PLAIN(Win_unlock, ONLY_TIMED) PLAIN(Win_lock_all, ONLY_TIMED) \
    PLAIN(Win_unlock_all, ONLY_TIMED) PLAIN(Win_flush, ONLY_TIMED) \
    PLAIN(Win_flush_all, ONLY_TIMED) PLAIN(Win_flush_local, ONLY_TIMED) \
    PLAIN(Win_flush_local_all, ONLY_TIMED) PLAIN(Win_sync, ONLY_TIMED) \
    PLAIN(Win_attach, ONLY_TIMED) PLAIN(Win_detach, ONLY_TIMED) \
    LARGE(Win_create, BLOCKING(WIN_CREATE, 4)) LARGE(Win_allocate, BLOCKING(WIN_ALLOCATE, 3)) \
    LARGE(Win_allocate_shared, BLOCKING(WIN_ALLOCATE, 3)) \
    PLAIN(Win_create_dynamic, BLOCKING(WIN_CREATE, 1)) PLAIN(Win_free, BLOCKING(WIN_FREE, 0)) \
    PLAIN(Win_fence, BLOCKING(AMONG_WIN, 1)) PLAIN(Win_set_info, BLOCKING(AMONG_WIN, 0)) \
    \
    PLAIN(Comm_dup, BLOCKING(AMONG, 0)) PLAIN(Comm_dup_with_info, BLOCKING(AMONG, 0)) \
    PLAIN(Comm_idup, BLOCKING(REQUEST_AMONG, 2)) \
    PLAIN(Comm_idup_with_info, BLOCKING(REQUEST_AMONG, 3)) \
    PLAIN(Comm_split, BLOCKING(AMONG, 0)) PLAIN(Comm_split_type, BLOCKING(AMONG, 0)) \
    PLAIN(Comm_create, BLOCKING(AMONG, 0)) PLAIN(Comm_set_info, BLOCKING(AMONG, 0)) \
    PLAIN(Comm_create_group, ONLY_TIMED) PLAIN(Comm_create_from_group, ONLY_TIMED) \
    PLAIN(Cart_create, BLOCKING(AMONG, 0)) PLAIN(Cart_sub, BLOCKING(AMONG, 0)) \
    PLAIN(Graph_create, BLOCKING(AMONG, 0)) \
    PLAIN(Dist_graph_create, TAKING(9, BLOCKING(AMONG, 0))) \
    PLAIN(Dist_graph_create_adjacent, TAKING(10, BLOCKING(AMONG, 0))) \
    PLAIN(Intercomm_create, ONLY_TIMED) \
    PLAIN(Intercomm_create_from_groups, TAKING(8, ONLY_TIMED)) \
    PLAIN(Intercomm_merge, BLOCKING(AMONG, 0)) \
    PLAIN(Comm_spawn, TAKING(8, ONLY_TIMED)) \
    PLAIN(Comm_spawn_multiple, TAKING(9, ONLY_TIMED)) \
    PLAIN(Comm_accept, ONLY_TIMED) PLAIN(Comm_connect, ONLY_TIMED) PLAIN(Comm_join, ONLY_TIMED) \
    PLAIN(Open_port, ONLY_TIMED) PLAIN(Close_port, ONLY_TIMED) PLAIN(Lookup_name, ONLY_TIMED) \
    PLAIN(Publish_name, ONLY_TIMED) PLAIN(Unpublish_name, ONLY_TIMED) \
    PLAIN(Comm_free, BLOCKING(COMM_FREE, 0)) PLAIN(Comm_disconnect, BLOCKING(COMM_FREE, 0)) \
    PLAIN(Type_free, BLOCKING(TYPE_FREE, 0)) \
    \
    MPI_FILE_FORMS(PLAIN, LARGE, read, READ, READ_END) \
    MPI_FILE_FORMS(PLAIN, LARGE, write, WRITE, AMONG_FILE) \
    PLAIN(File_open, BLOCKING(FILE_OPEN, 0)) PLAIN(File_close, BLOCKING(FILE_CLOSE, 0)) \
    PLAIN(File_sync, BLOCKING(AMONG_FILE, 0)) PLAIN(File_set_view, BLOCKING(AMONG_FILE, 0)) \
    PLAIN(File_set_size, BLOCKING(AMONG_FILE, 0)) PLAIN(File_set_info, BLOCKING(AMONG_FILE, 0)) \
    PLAIN(File_preallocate, BLOCKING(AMONG_FILE, 0)) \
    PLAIN(File_set_atomicity, BLOCKING(AMONG_FILE, 0)) \
    PLAIN(File_seek_shared, BLOCKING(AMONG_FILE, 0)) PLAIN(File_seek, ONLY_TIMED) \
    PLAIN(File_delete, ONLY_TIMED) PLAIN(File_get_size, ONLY_TIMED) \
    PLAIN(File_get_position_shared, ONLY_TIMED)
// clang-format on
