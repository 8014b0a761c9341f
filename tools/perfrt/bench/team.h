/* Measures one figure on pinned threads. */
#pragma once

#include "tools/perfrt/bench/bench.h"

/* Sets the figure's value to that of the best of many short samples. */
bool team_measure(const struct bench *bench, struct figure *figure, struct problem *problem);
