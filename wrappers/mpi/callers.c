#include "wrappers/mpi/callers.h"

#include <string.h>
#include <unwind.h>

#include "wrappers/mpi/spellings.h"

enum { LONGEST_BRANCH = 6, LONGEST_LINKAGE = 16, REACH_OF_LAST = 4096 };
enum { MOST_CHAINED = 16, MOST_SEARCHED = 4 << 20 };

struct owner {
    const void *address;
    object loaded;
};

static int take_if_owner(object *loaded, size_t size, void *context)
{
    (void)size;
    struct owner *owner = context;
    if (!object_holds(loaded, owner->address))
        return 0;
    owner->loaded = (object){.dlpi_addr = loaded->dlpi_addr,
                             .dlpi_name = loaded->dlpi_name,
                             .dlpi_phdr = loaded->dlpi_phdr,
                             .dlpi_phnum = loaded->dlpi_phnum};
    return 1;
}

/* Without segments if there is none. Whatever a call in progress has come through stays loaded. */
static object owner_of(const void *address)
{
    struct owner owner = {.address = address};
    dl_iterate_phdr(take_if_owner, &owner);
    return owner.loaded;
}

static bool lies_in(const object *loaded, uintptr_t at, size_t size, uint32_t rights)
{
    for (uint32_t i = 0; i < loaded->dlpi_phnum; i++) {
        const Elf64_Phdr *segment = &loaded->dlpi_phdr[i];
        const uintptr_t offset = at - (loaded->dlpi_addr + segment->p_vaddr);
        if (segment->p_type == PT_LOAD && (segment->p_flags & rights) == rights &&
            offset < segment->p_memsz && size <= segment->p_memsz - offset)
            return true;
    }
    return false;
}

static bool is_code(const object *loaded, uintptr_t at, size_t size)
{
    return lies_in(loaded, at, size, PF_R | PF_X);
}

static int32_t word_at(uintptr_t at)
{
    int32_t word;
    memcpy(&word, (const void *)at, sizeof word);
    return word;
}

/* The address may come from bytes that only look like an instruction. */
__attribute__((no_sanitize("address", "thread"))) static uintptr_t import_at(const object *loaded,
                                                                             uintptr_t at)
{
    return at % sizeof at == 0 && lies_in(loaded, at, sizeof at, PF_R) ? *(const uintptr_t *)at : 0;
}

#if defined(__x86_64__)
enum { LINKAGE_JUMP = 6 }; /* the bytes with which a linkage table's entry jumps */

static uintptr_t past_linkage(const object *loaded, uintptr_t at)
{
    if (!is_code(loaded, at, LONGEST_LINKAGE))
        return is_code(loaded, at, 1) ? at : 0;
    const uint8_t *code = (const uint8_t *)at;
    code += memcmp(code, "\xf3\x0f\x1e\xfa", 4) ? 0 : 4; /* endbr64 */
    code += *code == 0xf2;                               /* bnd */
    const uintptr_t end = (uintptr_t)code + 6;
    return memcmp(code, "\xff\x25", 2) ? at : import_at(loaded, end + word_at(end - 4));
}

static uintptr_t branch_ending_at(const object *loaded, uintptr_t end, bool is_call)
{
    const uint8_t *code = (const uint8_t *)end;
    const uintptr_t to = end + word_at(end - 4);
    if (code[-6] == 0xff && code[-5] == (is_call ? 0x15 : 0x25))
        return import_at(loaded, to);
    const bool is_conditional = code[-6] == 0x0f && (code[-5] & 0xf0) == 0x80;
    return (is_call ? code[-5] == 0xe8 : code[-5] == 0xe9 || is_conditional)
               ? past_linkage(loaded, to)
               : 0;
}

static uintptr_t short_jump(uintptr_t end)
{
    const uint8_t *code = (const uint8_t *)end;
    return code[-2] == 0xeb || (code[-2] & 0xf0) == 0x70 ? end + (int8_t)code[-1] : 0;
}

/* Through %rax, as compilers make them. */
static bool is_computed_jump(uintptr_t end)
{
    const uint8_t *code = (const uint8_t *)end;
    return code[-2] == 0xff && (code[-1] & 0x3f) == 0x20;
}
#else
enum { LINKAGE_JUMP = 16 };

/* What the ldr `load` reads from the page that the adrp at `at` gives. */
static uintptr_t import_in_page(const object *loaded, uintptr_t at, uint32_t load)
{
    const uint32_t page = (uint32_t)word_at(at);
    const int64_t pages = (int64_t)((int32_t)(page << 8) >> 13) * 4 + (page >> 29 & 3);
    return import_at(loaded, (at & ~0xfffUL) + pages * 4096 + (load >> 10 & 0xfff) * 8UL);
}

/* With -fno-plt, an adrp, an ldr and perhaps a mov fill the register, somewhere in the epilogue. */
static uintptr_t import_in_register(const object *loaded, uintptr_t at, uint32_t number)
{
    enum { LONGEST_EPILOGUE = 16 };
    uint32_t load = 0;
    for (int left = LONGEST_EPILOGUE; left && is_code(loaded, at -= 4, 4); left--) {
        const uint32_t code = (uint32_t)word_at(at);
        if ((code & 31) != number)
            continue;
        if ((code & 0xffe0ffe0) == 0xaa0003e0)
            number = code >> 16 & 31;
        else if (!load && (code & 0xffc00000) == 0xf9400000)
            load = code, number = code >> 5 & 31;
        else if ((code & 0x9f000000) == 0x90000000)
            return load ? import_in_page(loaded, at, load) : 0;
    }
    return 0;
}

static uintptr_t past_linkage(const object *loaded, uintptr_t at)
{
    if (!is_code(loaded, at, LONGEST_LINKAGE))
        return is_code(loaded, at, 1) ? at : 0;
    const uintptr_t code = at + ((uint32_t)word_at(at) == 0xd503245f ? 4 : 0); /* bti c */
    const uint32_t page = (uint32_t)word_at(code), load = (uint32_t)word_at(code + 4);
    /* adrp x16, and ldr x17 from there */
    if ((page & 0x9f00001f) != 0x90000010 || (load & 0xffc003ff) != 0xf9400211)
        return at;
    return import_in_page(loaded, code, load);
}

static uintptr_t branch_ending_at(const object *loaded, uintptr_t end, bool is_call)
{
    const uint32_t branch = (uint32_t)word_at(end - 4);
    if (end % 4 == 0 && !is_call && (branch & 0xfffffc1f) == 0xd61f0000) /* br */
        return import_in_register(loaded, end - 4, branch >> 5 & 31);
    if (end % 4 || branch >> 26 != (is_call ? 0x25 : 0x05))
        return 0;
    return past_linkage(loaded, end - 4 + ((int32_t)(branch << 6) >> 4));
}

static uintptr_t short_jump(uintptr_t end)
{
    (void)end;
    return 0;
}

static bool is_computed_jump(uintptr_t end)
{
    return end % 4 == 0 && ((uint32_t)word_at(end - 4) & 0xfffffc1f) == 0xd61f0000; /* br */
}
#endif

/* Where the call, or else the jump, that ends there leads; 0 if it is none, or is computed. */
static uintptr_t destination(const object *loaded, uintptr_t end, bool is_call)
{
    return is_code(loaded, end - LONGEST_BRANCH, LONGEST_BRANCH)
               ? branch_ending_at(loaded, end, is_call)
               : 0;
}

static bool is_stub_of(uintptr_t address, const struct mpi_function *function)
{
    const struct mpi_entry *entry = mpi_entry_of((const void *)address);
    return entry && entry->function == function;
}

/* By the sorted table of .eh_frame_hdr, in the one encoding that linkers write; else 0. */
static uintptr_t next_function(const object *loaded, uintptr_t after)
{
    for (uint32_t i = 0; i < loaded->dlpi_phnum; i++) {
        const Elf64_Phdr *segment = &loaded->dlpi_phdr[i];
        const uintptr_t header = loaded->dlpi_addr + segment->p_vaddr;
        if (segment->p_type != PT_GNU_EH_FRAME || segment->p_memsz < 12 ||
            !lies_in(loaded, header, segment->p_memsz, PF_R) ||
            memcmp((const void *)header, "\x01\x1b\x03\x3b", 4) != 0)
            continue;
        const uintptr_t end = header + segment->p_memsz;
        for (size_t low = 0, high = (segment->p_memsz - 12) / 8; low < high;) {
            const size_t middle = (low + high) / 2;
            const uintptr_t row = header + 12 + 8 * middle, start = header + word_at(row);
            if (start == after)
                return row + 16 <= end ? header + word_at(row + 8) : after + REACH_OF_LAST;
            if (start < after)
                low = middle + 1;
            else
                high = middle;
        }
    }
    return 0;
}

/* The jumps to one MPI call that a function can end with, also by way of other functions. */
struct exits {
    const struct mpi_function *function;
    uintptr_t found, visited[MOST_CHAINED];
    uint32_t visited_count;
    bool is_unsure;
};

static void visit_later(struct exits *exits, uintptr_t function)
{
    for (uint32_t i = 0; i < exits->visited_count; i++)
        if (exits->visited[i] == function)
            return;
    if (exits->visited_count < MOST_CHAINED)
        exits->visited[exits->visited_count++] = function;
    else
        exits->is_unsure = true;
}

/* Bytes that only look like a jump hardly ever lead to the beginning of a function. */
static void find_exits(struct exits *exits, uintptr_t start)
{
    const object loaded = owner_of((const void *)start);
    const uintptr_t limit = next_function(&loaded, start);
    for (uintptr_t end = start + 1; end <= limit && is_code(&loaded, end - 2, 2); end++) {
        const uintptr_t far = destination(&loaded, end, false), to = far ? far : short_jump(end);
        exits->is_unsure |= is_computed_jump(end) && !mpi_entry_of((const void *)far);
        if (is_stub_of(to, exits->function)) {
            exits->is_unsure |= exits->found != 0;
            exits->found = end - 1;
        } else if (to && !mpi_entry_of((const void *)to) &&
                   (object_holds(&loaded, (const void *)to) ? next_function(&loaded, to) : far)) {
            visit_later(exits, to);
        }
    }
}

/* The one such jump, or else the function's beginning, which stands for no line. */
static uintptr_t tail_call_in(uintptr_t start, const struct mpi_function *function)
{
    struct exits exits = {function, .visited = {start}, .visited_count = 1};
    for (uint32_t i = 0; i < exits.visited_count && !exits.is_unsure; i++)
        find_exits(&exits, exits.visited[i]);
    return exits.found && !exits.is_unsure ? exits.found : start;
}

/* Whether a function in there may end with a jump to the call. Its linkage table does not count. */
static bool may_jump_to(const object *loaded, const struct mpi_function *function)
{
    for (uint32_t i = 0; i < loaded->dlpi_phnum; i++) {
        const Elf64_Phdr *segment = &loaded->dlpi_phdr[i];
        const uintptr_t start = loaded->dlpi_addr + segment->p_vaddr;
        if (segment->p_type != PT_LOAD || (~segment->p_flags & (PF_R | PF_X)))
            continue;
        if (segment->p_memsz > MOST_SEARCHED)
            return true;
        for (uintptr_t end = start + LONGEST_BRANCH; end <= start + segment->p_memsz; end++) {
            const uintptr_t to = branch_ending_at(loaded, end, false);
            if (to && is_stub_of(to, function) && past_linkage(loaded, end - LINKAGE_JUMP) != to)
                return true;
        }
    }
    return false;
}

struct import_search {
    const struct mpi_function *function;
    bool is_found;
};

static void note_if_same(const struct import *import, void *context)
{
    struct import_search *search = context;
    search->is_found |= mpi_spelling_of(import->name).function == search->function;
}

static bool imports(const object *loaded, const struct mpi_function *function)
{
    struct import_search search = {function, false};
    symbols_each_reference(loaded, note_if_same, &search);
    return search.is_found;
}

const void *mpi_calling_instruction(const void *caller, const struct mpi_function *function)
{
    const char *const call = (const char *)caller - 1;
    const object loaded = owner_of(call);
    if (!loaded.dlpi_phnum)
        return NULL;
    const uintptr_t callee = destination(&loaded, (uintptr_t)caller, true);
    /* The pointer may have led to a function that has ended with the call. */
    if (!callee)
        return imports(&loaded, function) && !may_jump_to(&loaded, function) ? call : NULL;
    const object callees = owner_of((const void *)callee);
    if (object_holds(&callees, (const void *)mpi_calling_instruction) ||
        (uintptr_t)symbols_function_in(&callees, function->name, NULL) == callee ||
        (callees.dlpi_phdr != loaded.dlpi_phdr && mpi_is_binding(&callees, function)))
        return call;
    return (const void *)tail_call_in(callee, function);
}

/* perfrt, a binding or a tool. */
static bool passes_on(const void *caller, const struct mpi_function *function)
{
    const object loaded = owner_of((const char *)caller - 1);
    return loaded.dlpi_name && loaded.dlpi_name[0] &&
           (symbols_entry_in(&loaded, function->name) || mpi_is_binding(&loaded, function));
}

struct walk {
    _Unwind_Ptr (*address_of)(struct _Unwind_Context *);
    const struct mpi_function *function;
    const void *found;
};

static _Unwind_Reason_Code look_at_frame(struct _Unwind_Context *frame, void *context)
{
    struct walk *walk = context;
    const void *caller = (const void *)walk->address_of(frame);
    if (caller && passes_on(caller, walk->function))
        return _URC_NO_REASON;
    walk->found = caller;
    return _URC_END_OF_STACK;
}

/* MPI's start comes before any stub. Fortran's runtime has brought an unwinder. */
const void *mpi_caller_of_hook(const void *caller, const struct mpi_function *function)
{
    if (!passes_on(caller, function))
        return caller;
    __typeof__(_Unwind_Backtrace) *backtrace = symbols_find("_Unwind_Backtrace", NULL);
    struct walk walk = {backtrace ? symbols_find_within("_Unwind_GetIP", backtrace) : NULL,
                        function, NULL};
    if (walk.address_of)
        backtrace(look_at_frame, &walk);
    return walk.found;
}
