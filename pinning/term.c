#include "pinning/expression.h"

#include "base/text/ascii.h"

enum { MAX_FIELDS = 6 };

static bool parse_kind(struct span *text, enum domain_kind *kind)
{
    for (*kind = 0; *kind <= DOMAIN_GPU; ++*kind)
        if (span_skip(text, (const char[]){ALL_DOMAIN_LETTERS[*kind], '\0'}))
            return true;
    return false;
}

static bool parse_domain(struct span text, struct domain *domain, struct problem *problem)
{
    struct span rest = text;
    uint64_t index = 0;
    if (!parse_kind(&rest, &domain->kind) ||
        (domain->kind == DOMAIN_NODE ? rest.length > 0
                                     : !span_to_number(span_trim(rest), 10, &index)) ||
        index >= NO_DOMAIN)
        return problem_set(problem, "'%.*s' is no domain such as N, S0, D0, C0, M0 or G0",
                           SPAN_ARGS(text));
    domain->index = (uint32_t)index;
    return true;
}

static bool parse_number(struct span text, const char *what, uint32_t least, uint32_t *number,
                         struct problem *problem)
{
    uint64_t value;
    if (!span_to_number(text, 10, &value) || value < least || value > CPU_LIST_MAX)
        return problem_set(problem, "the %s '%.*s' is no number from %u to %d", what,
                           SPAN_ARGS(text), least, CPU_LIST_MAX);
    *number = (uint32_t)value;
    return true;
}

static bool parse_strided(struct term *term, const struct span *fields, uint32_t count,
                          struct problem *problem)
{
    term->form = TERM_STRIDED;
    if (count == 1 || count == 4 || count > 6)
        return problem_set(problem, "the form is E:DOMAIN[:COUNT[:CHUNK:STRIDE[:OFFSET]]]");
    return parse_domain(fields[1], &term->domain, problem) &&
           (count < 3 || parse_number(fields[2], "count", 1, &term->count, problem)) &&
           (count < 5 || (parse_number(fields[3], "chunk", 1, &term->chunk, problem) &&
                          parse_number(fields[4], "stride", 1, &term->stride, problem))) &&
           (count < 6 || parse_number(fields[5], "offset", 0, &term->offset, problem));
}

static bool starts_with_letter(struct span text)
{
    return text.length && ascii_is_letter(text.at[0]);
}

static bool parse_spread(struct term *term, const struct span *fields, uint32_t count,
                         struct problem *problem)
{
    if (span_is(fields[1], "scatter"))
        term->form = TERM_SCATTER;
    else if (span_is(fields[1], "balanced"))
        term->form = TERM_BALANCED;
    else if (span_is(fields[1], "cbalanced"))
        term->form = TERM_CBALANCED;
    else
        return problem_set(problem, "'%.*s' is not a list, scatter, balanced or cbalanced",
                           SPAN_ARGS(fields[1]));

    struct span kind = fields[0];
    if (!parse_kind(&kind, &term->domain.kind) || kind.length || count > 3)
        return problem_set(problem,
                           "the form is KIND:%.*s[:COUNT], where KIND is N, S, D, C, M or G alone",
                           SPAN_ARGS(fields[1]));
    return count < 3 || parse_number(fields[2], "count", 1, &term->count, problem);
}

static bool parse_indices(struct term *term, const struct span *fields, uint32_t count,
                          struct problem *problem)
{
    term->form = TERM_INDICES;
    if (count != 2)
        return problem_set(problem, "the form is [L:]DOMAIN:LIST, such as S0:0-3; join several "
                                    "with @");
    return parse_domain(fields[0], &term->domain, problem) &&
           cpu_list_parse(&term->numbers, fields[1], problem);
}

bool term_parse(struct term *term, struct span text, struct problem *problem)
{
    *term = (struct term){.chunk = 1, .stride = 1};
    if (!text.length)
        return problem_set(problem, "a part is empty; @ and _ need CPUs on both sides");
    if (span_is(text, "auto"))
        return problem_set(problem, "auto cannot be joined with @ or _");
    if (!starts_with_letter(text))
        return cpu_list_parse(&term->numbers, text, problem);

    struct span fields[MAX_FIELDS + 1] = {0};
    uint32_t count = 0;
    while (count < COUNT_OF(fields) && span_next(&text, ':', &fields[count]))
        count++;
    if (span_is(fields[0], "E"))
        return parse_strided(term, fields, count, problem);
    if (span_is(fields[0], "L"))
        return parse_indices(term, fields + 1, count - 1, problem);
    if (count == 1) {
        term->form = TERM_DOMAIN;
        return parse_domain(fields[0], &term->domain, problem);
    }
    return (starts_with_letter(fields[1]) ? parse_spread : parse_indices)(term, fields, count,
                                                                          problem);
}
