/* The bytes that the process has read and written. */
#pragma once

/* The C library may start threads whose end no hook sees. */
void process_io_expect_unseen_threads(void);
