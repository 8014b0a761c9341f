#include "base/prototypes/c_tokens.h"

#include <string.h>

#include "base/text/ascii.h"

static bool is_word_character(char c)
{
    return c == '_' || c == '$' || ascii_is_digit(c) || ascii_is_letter(c);
}

/* The length of what starts with `open` and runs to `close` or the end; 0 if it starts otherwise.
 */
static size_t enclosed_length(struct span text, const char *open, const char *close)
{
    if (!span_skip(&text, open))
        return 0;
    const char *end = memmem(text.at, text.length, close, strlen(close));
    return strlen(open) + (end ? (size_t)(end - text.at) + strlen(close) : text.length);
}

static size_t gap_length(struct span text)
{
    if (text.length && ((uint8_t)text.at[0] <= ' ' || text.at[0] == '\\'))
        return 1;
    return enclosed_length(text, "/*", "*/") + enclosed_length(text, "//", "\n");
}

static size_t token_length(struct span text)
{
    size_t length = enclosed_length(text, "\"", "\"");
    if (length || !text.length)
        return length;
    while (length < text.length && is_word_character(text.at[length]))
        length++;
    if (length || span_skip(&text, "..."))
        return length ? length : 3;
    /* A whole character, so that a message can show it. */
    for (length = 1; length < text.length && (text.at[length] & 0xc0) == 0x80;)
        length++;
    return length;
}

static struct span cut(struct span *text, size_t length)
{
    const struct span front = {text->at, length};
    *text = (struct span){text->at + length, text->length - length};
    return front;
}

void c_tokens_advance(struct c_tokens *tokens)
{
    for (size_t gap; (gap = gap_length(tokens->rest));)
        cut(&tokens->rest, gap);
    tokens->token = cut(&tokens->rest, token_length(tokens->rest));
}

struct c_tokens c_tokens_of(struct span text)
{
    struct c_tokens tokens = {.rest = text.at ? text : span_of("")};
    c_tokens_advance(&tokens);
    return tokens;
}

bool c_tokens_take(struct c_tokens *tokens, const char *word)
{
    if (!c_token_in(tokens->token, word))
        return false;
    c_tokens_advance(tokens);
    return true;
}

bool c_tokens_skip_brackets(struct c_tokens *tokens)
{
    size_t depth = 0;
    do {
        if (!tokens->token.length || c_token_in(tokens->token, ";"))
            return false;
        depth += c_token_in(tokens->token, "( [");
        depth -= c_token_in(tokens->token, ") ]");
        c_tokens_advance(tokens);
    } while (depth);
    return true;
}

bool c_token_in(struct span token, const char *words)
{
    for (struct span rest = span_of(words), word; span_next(&rest, ' ', &word);)
        if (word.length == token.length && !memcmp(word.at, token.at, word.length))
            return true;
    return false;
}

bool c_token_is_name(struct span token)
{
    return token.length && is_word_character(token.at[0]) &&
           (token.at[0] < '0' || token.at[0] > '9');
}
