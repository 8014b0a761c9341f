/* The bytes that the process has read and written. */
#pragma once

#include "base/system/own_io.h"

/* What is not this program's in the sum of its threads' bytes so far, but for the record's file. */
struct io_bytes process_io_foreign_bytes(void);

/* The C library may start threads whose end no hook sees. */
void process_io_expect_unseen_threads(void);
