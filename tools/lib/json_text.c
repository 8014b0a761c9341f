#include "tools/lib/json_text.h"

void json_print_text(struct span text, FILE *out)
{
    fputc('"', out);
    for (size_t i = 0; i < text.length; i++) {
        const unsigned char c = (unsigned char)text.at[i];
        fprintf(out, c < ' ' || c > '~' || c == '"' || c == '\\' ? "\\u%04x" : "%c", c);
    }
    fputc('"', out);
}
