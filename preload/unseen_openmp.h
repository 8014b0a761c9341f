/* Tells from the threads of an OpenMP runtime that its constructs pass no hook. */
#pragma once

/* As a thread is created with attributes, which every runtime gives. Needs process_ready(), and may
 * take the loader's lock. */
void unseen_openmp_check(const void *start_routine);

/* Looks for calls that are bound past the hooks, in the object that holds `code`, or in all if that
 * is null. Takes the loader's lock. */
void unseen_openmp_check_bindings(const void *code);

void unseen_openmp_note(const char *reason);
