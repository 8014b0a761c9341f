#include "base/prototypes/c_types.h"

#include "base/text/ascii.h"

static const struct {
    enum c_class base;
    uint8_t bytes;
    bool is_signed;
    const char *names;
} typedefs[] = {
    {C_INTEGER, 1, false, "bool _Bool uint8_t u_char"},
    {C_INTEGER, 1, true, "int8_t"},
    {C_INTEGER, 2, false, "uint16_t char16_t"},
    {C_INTEGER, 2, true, "int16_t"},
    {C_INTEGER, 4, false,
     "uint32_t char32_t uint u_int uInt wint_t mode_t uid_t gid_t socklen_t useconds_t"},
    /* The BLAS ones have 8 bytes in some builds, and then the first 4 hold the same size. */
    {C_INTEGER, 4, true,
     "int32_t wchar_t pid_t clockid_t herr_t MPI_Fint blasint lapack_int MKL_INT CBLAS_INT "
     "CBLAS_ORDER CBLAS_LAYOUT CBLAS_TRANSPOSE CBLAS_UPLO CBLAS_DIAG CBLAS_SIDE"},
    {C_INTEGER, 8, false,
     "size_t uint64_t uintptr_t uintmax_t ulong u_long uLong nfds_t pthread_t hsize_t "
     "CBLAS_INDEX"},
    {C_INTEGER, 8, true,
     "ssize_t int64_t intptr_t intmax_t ptrdiff_t off_t off64_t time_t clock_t hid_t BLASLONG "
     "MPI_Aint MPI_Count MPI_Offset"},
    /* Integers in one MPI library, and pointers in another. */
    {C_INTEGER, 0, false,
     "MPI_Comm MPI_Datatype MPI_Op MPI_Request MPI_Group MPI_Info MPI_Win MPI_File MPI_Message"},
    {C_POINTER, 0, false,
     "va_list __gnuc_va_list locale_t __compar_fn_t comparison_fn_t sighandler_t fftw_plan "
     "fftwf_plan"},
    {C_FLOAT, 0, false, "float"},
    {C_DOUBLE, 0, false, "double"},
    {C_VOID, 0, false, "void"},
    {C_UNKNOWN, 0, false, "__int128"},
};

static bool read_known_name(struct span word, struct c_type *type)
{
    struct span bare = word; /* glibc's headers say __off_t */
    span_skip(&bare, "__");
    for (size_t i = 0; i < COUNT_OF(typedefs); i++)
        if (c_token_in(word, typedefs[i].names) ||
            (bare.length > 2 && bare.at[bare.length - 2] == '_' &&
             c_token_in(bare, typedefs[i].names))) {
            *type = (struct c_type){typedefs[i].base, 0, typedefs[i].bytes, typedefs[i].is_signed,
                                    word};
            return true;
        }
    return false;
}

bool c_type_is_macro(struct span word)
{
    if (!c_token_is_name(word))
        return false;
    if (span_skip(&word, "__"))
        return true;
    for (size_t i = 0; i < word.length; i++)
        if (ascii_is_lower(word.at[i]))
            return false;
    return true;
}

bool c_type_skip_qualifier(struct c_tokens *tokens)
{
    if (c_tokens_take(tokens, "__attribute__ __attribute __declspec"))
        return c_token_in(tokens->token, "(") && c_tokens_skip_brackets(tokens);
    return c_tokens_take(tokens,
                         "const volatile restrict __restrict __restrict__ __const extern "
                         "\"C\" register inline __extension__ _Noreturn _Nullable _Nonnull");
}

void c_type_read_stars(struct c_tokens *tokens, struct c_type *type)
{
    for (;;)
        if (c_tokens_take(tokens, "* &"))
            type->stars++;
        else if (!c_type_skip_qualifier(tokens))
            return;
}

static const char modifiers[] = "char short int long signed unsigned _Complex complex __complex__";
static const char tags[] = "enum struct union";

/* As in "API_EXPORT int f(void)". */
static bool is_macro_before_type(struct c_tokens tokens)
{
    struct c_type ignored;
    while (c_type_is_macro(tokens.token)) {
        c_tokens_advance(&tokens);
        while (c_type_skip_qualifier(&tokens))
            continue;
        if (c_token_in(tokens.token, modifiers) || c_token_in(tokens.token, tags) ||
            read_known_name(tokens.token, &ignored))
            return true;
    }
    return false;
}

struct modifiers {
    uint8_t bytes;
    bool any, is_unsigned, is_complex;
};

static void apply(struct modifiers seen, struct c_type *type)
{
    if (!type->word.length)
        *type = (struct c_type){seen.is_complex ? C_DOUBLE : C_INTEGER, 0,
                                seen.bytes ? seen.bytes : sizeof(int), !seen.is_unsigned,
                                span_of("int")};
    if (type->base == C_DOUBLE && seen.bytes == sizeof(long))
        type->base = C_LONG_DOUBLE;
    if (seen.is_complex)
        type->base = type->base == C_FLOAT         ? C_COMPLEX_FLOAT
                     : type->base == C_DOUBLE      ? C_COMPLEX_DOUBLE
                     : type->base == C_LONG_DOUBLE ? C_COMPLEX_LONG_DOUBLE
                                                   : C_UNKNOWN;
}

bool c_type_read(struct c_tokens *tokens, struct c_type *type)
{
    struct modifiers seen = {0};
    *type = (struct c_type){0};
    for (;; c_tokens_advance(tokens)) {
        while (c_type_skip_qualifier(tokens))
            continue;
        const struct span word = tokens->token;
        if (c_token_in(word, modifiers)) {
            seen.any = true;
            seen.is_unsigned |= c_token_in(word, "unsigned");
            seen.is_complex |= c_token_in(word, "_Complex complex __complex__");
            seen.bytes = c_token_in(word, "char")    ? sizeof(char)
                         : c_token_in(word, "short") ? sizeof(short)
                         : c_token_in(word, "long")  ? sizeof(long)
                                                     : seen.bytes;
        } else if (type->word.length || !c_token_is_name(word) ||
                   (seen.any && !c_token_in(word, "float double __int128"))) {
            break;
        } else if (c_tokens_take(tokens, tags)) {
            if (!c_token_is_name(tokens->token))
                return false;
            *type = (struct c_type){c_token_in(word, "enum") ? C_INTEGER : C_STRUCT, 0, sizeof(int),
                                    true, tokens->token};
        } else if (!read_known_name(word, type) && !is_macro_before_type(*tokens)) {
            *type = (struct c_type){.base = C_UNKNOWN, .word = word};
        }
    }
    if (!seen.any && !type->word.length)
        return false;
    apply(seen, type);
    c_type_read_stars(tokens, type);
    return true;
}
