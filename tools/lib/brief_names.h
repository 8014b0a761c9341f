/* Shorter spellings of functions' and constructs' names, which keep what tells them apart. */
#pragma once

#include <stdint.h>

enum { BRIEF_STEPS = 9 };

/* A new string. Each step, from 0 on, takes what the one before has left. Texts that are no such
 * names stay as they are. */
char *name_made_briefer(const char *text, uint32_t step);
