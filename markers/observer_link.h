#pragma once

/* Tells the observer that a library has been loaded, perhaps in the place of another. */
void observer_note_library(void);

/* At _exit(). Tells the observer if this is a shell's vfork child that could not start its program.
 */
void observer_note_exit(int status);
