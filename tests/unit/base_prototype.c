/* Prototypes as people paste them. */
#include <criterion/criterion.h>
#include <string.h>

#include "base/prototypes/prototype.h"

/* As "name:result(parameters)", with a letter for each class. */
static void describe(const struct prototype *prototype, void *text)
{
    const char *letters = "vipfdlFDL";
    text_append(text, 256, "%.*s:%c(", SPAN_ARGS(prototype->name), letters[prototype->result]);
    for (uint32_t i = 0; i < prototype->count; i++)
        text_append(text, 256, "%c", letters[prototype->parameters[i]]);
    text_append(text, 256, ")");
    if (prototype->split.name.length)
        text_append(text, 256, "%u%s%c%u", prototype->split.index,
                    prototype->split.type.stars ? "*" : "",
                    prototype->split.type.is_signed ? 's' : 'u', prototype->split.type.bytes);
}

Test(base_prototype, accepts_what_headers_hold)
{
    static const char *const cases[][2] = {
        {" ;\r\n", ""},
        {"double cblas_ddot(int n, const double *x, int incx)", "cblas_ddot:d(ipi)"},
        {"int f(void);;\r\n float g(float , long\tdouble);\r\n", "f:i()g:f(fl)"},
        {"extern \"C\" unsigned long long int f(unsigned, signed char c, short int) noexcept",
         "f:i(iii)"},
        {"extern void qsort (void *__base, size_t __n, __compar_fn_t __c) __nonnull ((1, 4));",
         "qsort:v(pip)"},
        {"void f(int (*compare)(const void *, ...), double a[static 3][3], char *const argv[])",
         "f:v(ppp)"},
        {"void (*signal(int sig, void (*handler)(int)))(int)", "signal:p(ip)"},
        {"int (isalpha)(int c)", "isalpha:i(i)"},
        {"struct tm *f(FILE *, const struct stat *s, enum colour c, double &r)", "f:p(ppip)"},
        {"void f(OPENBLAS_CONST enum CBLAS_ORDER o, OPENBLAS_CONST blasint M) by m", "f:v(ii)1s4"},
        {"OMPI_DECLSPEC int MPI_Send(const void *b, int count, MPI_Comm c) by count",
         "MPI_Send:i(pii)1s4"},
        {"int f(int a /* one; two) */, // three\n __off_t b)", "f:i(ii)"},
        {"double complex f(float _Complex, long double complex z)", "f:D(FL)"},
        {"__attribute__((visibility(\"default\"))) int f(int x __attribute__((unused)))", "f:i(i)"},
        {"void dgemm_(char *, const int *m); BY *m; void *malloc(size_t) by 1",
         "dgemm_:v(pp)1*s4malloc:p(i)0u8"},
        {"void f(short N, long n) by n", "f:v(ii)1s8"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char text[256] = "";
        struct problem problem;
        cr_assert(prototypes_read(span_of(cases[i][0]), describe, text, &problem), "%s",
                  problem.text);
        cr_expect_str_eq(text, cases[i][1]);
    }
}

Test(base_prototype, refuses_with_the_reason)
{
    static const char *const cases[][2] = {
        {"int f(const char *, ...)", "variadic"},
        {"int printf(const char *)", "variadic"},
        {"int f(struct point p)", "struct or union point"},
        {"union cell f(int)", "struct or union cell"},
        {"int f(real_t)", "type real_t"},
        {"int f(REAL x)", "type REAL"},
        {"int f(unsigned __int128)", "type __int128"},
        {"int setjmp(jmp_buf env)", "returns twice"},
        {"pid_t vfork(void)", "returns twice"},
        {"void *dlsym(void *, const char *)", "who calls it"},
        {"dgemm_", "a result type, a name and parameters after 'dgemm_'"},
        {"sin(double)", "a result type, a name and parameters"},
        {"int f(int", "a comma or )"},
        {"int f(int, void)", "not void"},
        {"int f(double (x))", "without brackets"},
        {"int f(int)\nint g(int)", "a semicolon"},
        {"int f(int); long f(long)", "given twice"},
        {"int f(int n) by k", "no parameter k"},
        {"int f(int n) by 2", "no parameter 2"},
        {"int f(double x) by x", "cannot split"},
        {"int f(index_t *n) by n", "cannot split"},
        {"int f(int (*n)(void)) by n", "cannot split"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct problem problem = {0};
        cr_expect_not(prototypes_read(span_of(cases[i][0]), NULL, NULL, &problem), "%s",
                      cases[i][0]);
        cr_expect(strstr(problem.text, cases[i][1]), "%s: %s", cases[i][0], problem.text);
    }
}
