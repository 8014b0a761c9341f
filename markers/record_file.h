/* The storage of this process's record. It starts in memory; publishing puts a shared mapping of a
 * file at the same addresses, after which it survives any end of the process. Whatever goes wrong
 * with the file, blocks stay where they are. Every call needs the lock. */
#pragma once

#include <stdbool.h>

#include "base/records/run.h"

/* After record_start(). */
void record_file_begin(const struct run *run);

/* Only the first call acts. Returns whether results can be expected. */
bool record_file_publish(void);
bool record_file_is_wanted(void);

/* As the process ends: seals the file, and moves it out of the spool, or writes it anew if it is
 * incomplete or gone. Later changes reach no file. */
void record_file_save(void);

/* After that: whether no file could be written at all. */
bool record_file_is_lost(void);

/* Undoes that after a failed exec. */
void record_file_resume(void);

/* Where it lies in the end, and where it is mapped from now. Either may be null. */
const char *record_file_destination(void);
const char *record_file_mapped_path(void);
