/* Words of a command line, as the user meant them. */
#pragma once

#include "base/text/text.h"

/* Lets ~USER be looked up, and loads the settings. */
void typed_start(void);

/* What an option's value is, and so what is done to it, follows from its `argument` in the table:
 * a FILE or DIR is a path, a PATTERN stays as it is, and most become plain. Null on failure. */
const char *typed_value(const char *argument, const char *value, struct problem *problem);

/* A word that may be a path. One that names no user after its ~ stays. */
const char *typed_operand(const char *word);
