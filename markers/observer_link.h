#pragma once

/* Tells the observer that a library has been loaded, perhaps in the place of another. */
void observer_note_library(void);
