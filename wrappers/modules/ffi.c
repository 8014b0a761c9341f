/* Closures through libffi. */
#include <ffi.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/compiler.h"
#include "wrappers/closure.h"

/* For a libffi that is linked in: glibc has this only since 2.27. */
int old_memfd_create(const char *name, unsigned flags) __asm__("memfd_create");
int old_memfd_create(const char *name, unsigned flags)
{
    return (int)syscall(SYS_memfd_create, name, flags);
}

/* On x86-64 and arm64, at most this many of each kind travel in registers. */
enum { REGISTERS = 8, MAX_ARGUMENTS = 2 * PROTOTYPE_MAX_PARAMETERS, DIRECT_WORDS = 16 };

struct signature {
    ffi_cif cif; /* first, since libffi hands back its address */
    ffi_type *types[MAX_ARGUMENTS];
    bool is_direct;
};

/* Whole registers are passed on, so an int that is really a long, or a void function that does
 * return an integer, comes to no harm. */
static ffi_type *type_of(enum c_class class)
{
    switch (class) {
    case C_FLOAT:
        return &ffi_type_float;
    case C_DOUBLE:
        return &ffi_type_double;
    case C_LONG_DOUBLE:
        return &ffi_type_longdouble;
    case C_COMPLEX_FLOAT:
        return &ffi_type_complex_float;
    case C_COMPLEX_DOUBLE:
        return &ffi_type_complex_double;
    case C_COMPLEX_LONG_DOUBLE:
        return &ffi_type_complex_longdouble;
    default:
        return &ffi_type_uint64;
    }
}

static uint32_t list_types(const struct prototype *prototype, ffi_type **types)
{
    uint32_t count = 0;
    for (; count < prototype->count; count++)
        types[count] = type_of(prototype->parameters[count]);
    /* Fortran passes the lengths of strings last, and C headers often leave them out. */
    const bool is_fortran = prototype->name.at[prototype->name.length - 1] == '_';
    for (uint32_t i = 0; is_fortran && i < prototype->strings; i++)
        types[count++] = &ffi_type_uint64;
    for (uint32_t i = 0; prototype->is_unspecified && i < REGISTERS; i++) {
        types[count++] = &ffi_type_uint64;
        types[count++] = &ffi_type_double;
    }
    return count;
}

static bool can_call_directly(const ffi_cif *cif)
{
    uint32_t words = 0, doubles = 0;
    for (uint32_t i = 0; i < cif->nargs; i++) {
        words += cif->arg_types[i] == &ffi_type_uint64;
        doubles += cif->arg_types[i] == &ffi_type_double;
    }
    return words + doubles == cif->nargs && words <= DIRECT_WORDS && doubles <= REGISTERS &&
           (cif->rtype == &ffi_type_uint64 || cif->rtype == &ffi_type_double);
}

/* ffi_call() classifies the arguments anew each time. Words and doubles are assigned to registers
 * independently, and a function ignores spare ones, so one signature serves most prototypes. */
static void call_directly(void *target, const ffi_cif *cif, const struct closure_call *call)
{
    uint64_t w[DIRECT_WORDS];
    double d[REGISTERS];
    __asm__("" : "=m"(w), "=m"(d)); /* the spare ones may hold anything */
    for (uint32_t i = 0, words = 0, doubles = 0; i < cif->nargs; i++)
        if (cif->arg_types[i] == &ffi_type_double)
            d[doubles++] = *(const double *)call->arguments[i];
        else
            w[words++] = *(const uint64_t *)call->arguments[i];

#define EIGHT(type) type, type, type, type, type, type, type, type
#define FROM(a) (a)[0], (a)[1], (a)[2], (a)[3], (a)[4], (a)[5], (a)[6], (a)[7]
#define CALL(type)                                                                                 \
    ((type(*)(EIGHT(double), EIGHT(uint64_t), EIGHT(uint64_t)))target)(FROM(d), FROM(w),           \
                                                                       FROM(w + 8))
    if (cif->rtype == &ffi_type_double)
        *(double *)call->result = CALL(double);
    else
        *(uint64_t *)call->result = CALL(uint64_t);
}

static void forward(const struct closure *closure, const struct closure_call *call)
{
    struct signature *signature = call->signature;
    if (signature->is_direct)
        call_directly(closure->target, &signature->cif, call);
    else
        ffi_call(&signature->cif, FFI_FN(closure->target), call->result, call->arguments);
}

static void receive(ffi_cif *cif, void *result, void **arguments, void *context)
{
    const struct closure *closure = context;
    closure->receive(closure, &(struct closure_call){cif, result, arguments});
}

static void *make(const struct prototype *prototype, struct closure *closure)
{
    void *code = NULL;
    /* The runtime's allocator has thread-local data, with which musl would not load the module. */
    struct {
        ffi_closure closure;
        struct signature signature;
    } *made = ffi_closure_alloc(sizeof *made, &code);
    if (!made)
        return NULL;
    struct signature *signature = &made->signature;
    if (ffi_prep_cif(&signature->cif, FFI_DEFAULT_ABI, list_types(prototype, signature->types),
                     type_of(prototype->result), signature->types) != FFI_OK ||
        ffi_prep_closure_loc(&made->closure, &signature->cif, receive, closure, code) != FFI_OK)
        return NULL;
    signature->is_direct = can_call_directly(&signature->cif);
    return code;
}

EXPORT const struct closure_module perfrt_module_ffi = {make, forward, (const void *)ffi_call};
