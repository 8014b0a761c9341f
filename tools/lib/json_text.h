/* JSON strings for the command, which links no JSON library. */
#pragma once

#include <stdio.h>

#include "base/text.h"

/* With its quotes. For the system's names: a byte beyond ASCII counts as Latin-1. */
void json_print_text(struct span text, FILE *out);
