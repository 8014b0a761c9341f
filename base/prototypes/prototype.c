#include "base/prototypes/prototype.h"

#include <string.h>

static const struct {
    const char *reason, *names;
} unwrappable[] = {
    {"it returns twice or on another stack",
     "setjmp _setjmp sigsetjmp __sigsetjmp vfork __vfork clone getcontext swapcontext"},
    {"it never returns",
     "longjmp _longjmp siglongjmp __longjmp_chk setcontext __cxa_throw __cxa_rethrow "
     "_Unwind_Resume _Unwind_RaiseException __libc_start_main"},
    {"what it does depends on who calls it",
     "dlopen dlmopen dlsym dlvsym dl_iterate_phdr backtrace _Unwind_Backtrace mcount _mcount "
     "__fentry__ sched_getaffinity sched_setaffinity pthread_getaffinity_np "
     "pthread_setaffinity_np"},
    {"the compiler or the loader calls it in a special way", "__tls_get_addr __gmon_start__"},
    {"it is variadic",
     "printf fprintf sprintf snprintf dprintf asprintf scanf fscanf sscanf syslog execl execle "
     "execlp syscall open open64 openat fcntl ioctl prctl mremap"},
};

struct parser {
    struct c_tokens tokens;
    struct prototype prototype;
    struct span text; /* of this prototype, and what follows */
    struct problem *problem;
};

struct parameter {
    struct c_type type;
    struct span name;
};

static bool expected(const struct parser *parser, const char *what)
{
    const struct span token = parser->tokens.token;
    const size_t shown = 60, length = (size_t)(token.at + token.length - parser->text.at);
    char text[64] = "";
    for (size_t i = length > shown ? length - shown : 0, n = 0; i < length; i++)
        if ((uint8_t)parser->text.at[i] > ' ')
            text[n++] = parser->text.at[i];
        else if (n && text[n - 1] != ' ')
            text[n++] = ' ';
    return problem_set(parser->problem,
                       "PERFRT_WRAP needs %s %s '%s'; give C prototypes with ; between, such as "
                       "'double cbrt(double x)'",
                       what, token.length ? "at the end of" : "after", text);
}

#define REFUSE(parser, reason, ...)                                                                \
    problem_set((parser)->problem, "PERFRT_WRAP cannot wrap %.*s: " reason,                        \
                SPAN_ARGS((parser)->prototype.name), ##__VA_ARGS__)

static bool check_passable(const struct parser *parser, const struct c_type *type)
{
    if (c_type_class(type) == C_STRUCT)
        return REFUSE(parser,
                      "the struct or union %.*s is passed by value, and its layout is not known; "
                      "wrap a function around or below it",
                      SPAN_ARGS(type->word));
    if (c_type_class(type) == C_UNKNOWN)
        return REFUSE(parser,
                      "the type %.*s is passed by value and is not known; write what it stands "
                      "for, such as int, double or void *, unless that is a struct",
                      SPAN_ARGS(type->word));
    return true;
}

static struct span take_name(struct c_tokens *tokens)
{
    const struct span name = tokens->token;
    if (!c_token_is_name(name))
        return (struct span){0};
    c_tokens_advance(tokens);
    return name;
}

static bool read_parameter(struct parser *parser, struct parameter *parameter)
{
    struct c_tokens *tokens = &parser->tokens;
    if (c_token_in(tokens->token, "..."))
        return REFUSE(parser, "it is variadic, so its arguments cannot be passed on; wrap a "
                              "function that it calls, such as its va_list form");
    if (!c_type_read(tokens, &parameter->type))
        return expected(parser, "a parameter's type");
    parameter->name = take_name(tokens);
    for (;;) {
        if (c_token_in(tokens->token, "("))
            parameter->type.base = C_UNKNOWN;
        else if (c_type_skip_qualifier(tokens))
            continue;
        else if (!c_token_in(tokens->token, "["))
            return check_passable(parser, &parameter->type);
        /* "double (x)" is a double; all else in brackets makes a pointer. */
        struct c_tokens inside = *tokens;
        if (!parameter->name.length && !parameter->type.stars && c_tokens_take(&inside, "(") &&
            !c_token_in(inside.token, "* &"))
            return expected(parser, "a parameter without brackets");
        if (!parameter->name.length && c_tokens_take(&inside, "* &"))
            parameter->name = take_name(&inside);
        parameter->type.stars++;
        if (!c_tokens_skip_brackets(tokens))
            return expected(parser, "a closing bracket");
    }
}

/* With a name in the prototype's split, notes the parameter that it or its number stands for. */
static bool read_parameters(struct parser *parser)
{
    struct prototype *prototype = &parser->prototype;
    uint64_t position = 0;
    span_to_number(prototype->split.name, 10, &position);
    prototype->count = prototype->strings = 0;
    prototype->is_unspecified = c_tokens_take(&parser->tokens, ")");
    if (prototype->is_unspecified)
        return true;
    do {
        struct parameter parameter = {0};
        if (!read_parameter(parser, &parameter))
            return false;
        const enum c_class class = c_type_class(&parameter.type);
        if (class == C_VOID && !prototype->count && !parameter.name.length)
            break;
        if (class == C_VOID)
            return expected(parser, "a parameter that is not void");
        if (prototype->count == PROTOTYPE_MAX_PARAMETERS)
            return REFUSE(parser, "it has more than %d parameters; wrap a function that it calls",
                          PROTOTYPE_MAX_PARAMETERS);
        const struct span wanted = prototype->split.name;
        const bool is_exact = wanted.length && wanted.length == parameter.name.length &&
                              !memcmp(wanted.at, parameter.name.at, wanted.length);
        if (is_exact || position == prototype->count + 1 ||
            (wanted.length && !prototype->split.type.word.length &&
             spans_match(wanted, parameter.name))) {
            prototype->split.index = prototype->count;
            prototype->split.type = parameter.type;
        }
        prototype->strings += parameter.type.stars == 1 && parameter.type.bytes == 1;
        prototype->parameters[prototype->count++] = (uint8_t) class;
    } while (c_tokens_take(&parser->tokens, ","));
    return c_tokens_take(&parser->tokens, ")") || expected(parser, "a comma or )");
}

static bool read_split(struct parser *parser, struct c_tokens parameters)
{
    struct split *split = &parser->prototype.split;
    c_tokens_advance(&parser->tokens);
    c_tokens_take(&parser->tokens, "*");
    split->name = parser->tokens.token;
    if (!split->name.length || c_token_in(split->name, ";"))
        return expected(parser, "a parameter's name or number");
    c_tokens_advance(&parser->tokens);

    const struct c_tokens after = parser->tokens;
    parser->tokens = parameters;
    read_parameters(parser);
    parser->tokens = after;
    if (!split->type.word.length)
        return REFUSE(parser,
                      "it has no parameter %.*s; after 'by', give a name or a number from 1",
                      SPAN_ARGS(split->name));
    if (split->type.base != C_INTEGER || !split->type.bytes || split->type.stars > 1)
        return REFUSE(parser,
                      "its parameter %.*s cannot split the region; choose an integer or a pointer "
                      "to one, and write its type as int, long or the like",
                      SPAN_ARGS(split->name));
    return true;
}

/* What headers put after the parameters: __THROW, __nonnull ((1)), noexcept. */
static bool skip_attributes(struct parser *parser)
{
    struct c_tokens *tokens = &parser->tokens;
    while (!span_is(tokens->token, "by") &&
           (c_type_is_macro(tokens->token) || c_token_in(tokens->token, "noexcept throw"))) {
        c_tokens_advance(tokens);
        if (c_token_in(tokens->token, "(") && !c_tokens_skip_brackets(tokens))
            return expected(parser, "a closing bracket");
    }
    return true;
}

static bool check_name(const struct parser *parser)
{
    const struct span name = parser->prototype.name;
    for (size_t i = 0; i < COUNT_OF(unwrappable); i++)
        if (c_token_in(name, unwrappable[i].names))
            return REFUSE(parser, "%s; leave it out", unwrappable[i].reason);
    if (name.length > PROTOTYPE_MAX_NAME)
        return REFUSE(parser, "its name has more than %d bytes; leave it out", PROTOTYPE_MAX_NAME);
    return true;
}

static bool read_prototype(struct parser *parser)
{
    struct c_tokens *tokens = &parser->tokens;
    struct prototype *prototype = &parser->prototype;
    struct c_type result;
    *prototype = (struct prototype){0};
    if (!c_type_read(tokens, &result))
        return expected(parser, "a result type");

    /* "int (name)(int)", or "void (*name(int))(int)", which returns a pointer to a function. */
    const bool is_bracketed = c_tokens_take(tokens, "(");
    c_type_read_stars(tokens, &result);
    prototype->name = take_name(tokens);
    if (c_type_is_macro(prototype->name) && c_token_is_name(tokens->token) &&
        result.base == C_INTEGER)
        prototype->name = take_name(tokens); /* as in "int ZEXPORT deflate" */
    const bool is_closed = is_bracketed && !result.stars && c_tokens_take(tokens, ")");
    if (!prototype->name.length || !c_tokens_take(tokens, "("))
        return expected(parser, "a result type, a name and parameters");
    prototype->result = c_type_class(&result);

    const struct c_tokens parameters = *tokens;
    if (!check_name(parser) || !check_passable(parser, &result) || !read_parameters(parser))
        return false;
    if (is_bracketed && !is_closed &&
        !(c_tokens_take(tokens, ")") && c_token_in(tokens->token, "( [") &&
          c_tokens_skip_brackets(tokens)))
        return expected(parser, "a closing bracket");
    if (!skip_attributes(parser))
        return false;

    /* A pasted line brings its semicolon along. */
    struct c_tokens ahead = *tokens;
    if (c_tokens_take(&ahead, ";") && span_is(ahead.token, "by"))
        *tokens = ahead;
    if (span_is(tokens->token, "by") && !read_split(parser, parameters))
        return false;
    return !tokens->token.length || c_token_in(tokens->token, ";") ||
           expected(parser, "a semicolon, or 'by' and a parameter,");
}

static bool start_next(struct parser *parser)
{
    while (c_tokens_take(&parser->tokens, ";"))
        continue;
    parser->text = parser->tokens.token;
    return parser->tokens.token.length;
}

static bool was_named_before(struct span text, const struct parser *later)
{
    const struct span name = later->prototype.name;
    const char *first = memmem(text.at, (size_t)(name.at - text.at), name.at, name.length);
    struct parser parser = {.tokens = c_tokens_of(text), .problem = later->problem};
    while (first && start_next(&parser) && read_prototype(&parser) &&
           parser.prototype.name.at != name.at)
        if (parser.prototype.name.length == name.length &&
            !memcmp(parser.prototype.name.at, name.at, name.length))
            return true;
    return false;
}

bool prototypes_read(struct span text, prototype_visitor *visit, void *context,
                     struct problem *problem)
{
    struct parser parser = {.tokens = c_tokens_of(text), .problem = problem};
    while (start_next(&parser)) {
        if (!read_prototype(&parser))
            return false;
        if (was_named_before(text, &parser))
            return REFUSE(&parser, "it is given twice; leave one out");
        if (visit)
            visit(&parser.prototype, context);
    }
    return true;
}
