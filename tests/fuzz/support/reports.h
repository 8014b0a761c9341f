/* For targets whose input goes through the report's formats. */
#pragma once

#include "tools/report/render/formats.h"

#define FUZZ_RECORD "input" RECORD_SUFFIX

/* A new string with the report of FUZZ_RECORD; null if no process was reported. */
char *fuzz_render(uint32_t (*format)(const struct report *report), bool all);

/* Valid UTF-8 without a control character, other than those in `allowed`. */
bool fuzz_is_safe_on_a_terminal(const char *text, const char *allowed);

bool fuzz_is_json(const char *text);

/* Requires the formats that show samples to be sound. False if the record is refused. */
bool fuzz_check_sampled_formats(void);
