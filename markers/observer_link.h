#pragma once

/* Tells the observer that a library has been loaded, perhaps in the place of another. */
void observer_note_library(void);

/* These are for a vfork child, such as a shell's, of which the observer might never hear. */
void observer_note_exit(int status);
void observer_note_exec_without_runtime(void);
