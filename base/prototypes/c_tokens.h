/* Splits C declarations into words and signs, leaving out spaces and comments. */
#pragma once

#include <stdbool.h>

#include "base/text/text.h"

struct c_tokens {
    struct span token; /* empty at the end */
    struct span rest;
};

struct c_tokens c_tokens_of(struct span text);
void c_tokens_advance(struct c_tokens *tokens);

/* Moves past the token if it is `word`. */
bool c_tokens_take(struct c_tokens *tokens, const char *word);

/* Moves past the bracket that is the token, and its contents. False if it is never closed. */
bool c_tokens_skip_brackets(struct c_tokens *tokens);

/* Whether the token is among `words`, which spaces separate. Letter case counts, as in C. */
bool c_token_in(struct span token, const char *words);
bool c_token_is_name(struct span token);
