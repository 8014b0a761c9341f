/* The benchmark's large job, of which scenarios take a few ranks. */
#include "tests/bench/many_records.c" /* NOLINT(bugprone-suspicious-include) */
