/* history STEP...: changes its own code, samples itself, and unwinds later.
 *
 *   load:PATH  close    a library that has enter()
 *   generate            makes enter() a function with a frame pointer, and sets $CODE and $PID
 *   open  tell  reread  forget    the space's calls; `tell` is of the library
 *   sample  unwind  print   the last two take all samples so far; `print` drops them
 *   run:COMMAND  pause  the second outlasts a tick of the file system's clock
 *   files               prints how many more descriptors it has than at its start */
#include <dlfcn.h>
#include <inttypes.h>
#include <link.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <ucontext.h>
#include <unistd.h>

#include "base/system/file.h"
#include "tests/programs/stacks/printing.h"

static struct {
    struct stack_sample sample;
    uint64_t registers[33];
    char stack[32768];
} taken[8];
static size_t taken_count;
static const char *stack_end;
static struct code_space *space;
static void *library;
static int (*enter)(void (*)(void));
static uint64_t loaded_ns, read_ns;

static NOINLINE __attribute__((no_sanitize("address"))) void take_sample(void)
{
    ucontext_t context;
    getcontext(&context);
    uint64_t *registers = taken[taken_count].registers;
#if defined(__x86_64__)
    static const int order[] = {REG_RAX, REG_RBX, REG_RCX, REG_RDX, REG_RSI, REG_RDI,
                                REG_RBP, REG_RSP, REG_RIP, REG_R8,  REG_R9,  REG_R10,
                                REG_R11, REG_R12, REG_R13, REG_R14, REG_R15};
    for (size_t i = 0; i < COUNT_OF(order); i++)
        registers[i] = context.uc_mcontext.gregs[order[i]];
    const volatile char *top = (const char *)registers[7];
#else
    memcpy(registers, (const char *)&context.uc_mcontext + 8, sizeof taken->registers);
    const volatile char *top = (const char *)registers[31];
#endif
    size_t size = 0;
    for (; size < sizeof taken->stack && top + size < stack_end; size++)
        taken[taken_count].stack[size] = top[size];
    taken[taken_count].sample =
        (struct stack_sample){ns_now(CLOCK_REALTIME), registers, taken[taken_count].stack, size};
    taken_count++;
}

static void generate(void)
{
#if defined(__x86_64__)
    /* push %rbp; mov %rsp, %rbp; push %rax; push %rax; call *%rdi; leave; ret */
    static const uint8_t code[] = {0x55, 0x48, 0x89, 0xe5, 0x50, 0x50, 0xff, 0xd7, 0xc9, 0xc3};
#else
    /* stp x29, x30, [sp, -16]!; mov x29, sp; blr x0; ldp x29, x30, [sp], 16; ret */
    static const uint32_t code[] = {0xa9bf7bfd, 0x910003fd, 0xd63f0000, 0xa8c17bfd, 0xd65f03c0};
#endif
    char *page = mmap(NULL, sizeof code, PROT_READ | PROT_WRITE | PROT_EXEC,
                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(page, code, sizeof code);
    __builtin___clear_cache(page, page + sizeof code);
    enter = (int (*)(void (*)(void)))page;
    char text[32];
    snprintf(text, sizeof text, "%" PRIxPTR, (uintptr_t)page);
    setenv("CODE", text, 1);
    snprintf(text, sizeof text, "%d", (int)getpid());
    setenv("PID", text, 1);
}

static int tell(struct dl_phdr_info *info, size_t size, void *context)
{
    struct stat status;
    for (const Elf64_Phdr *at = info->dlpi_phdr; at < info->dlpi_phdr + info->dlpi_phnum; at++) {
        const uint64_t start = info->dlpi_addr + at->p_vaddr;
        if (at->p_type == PT_LOAD && (uintptr_t)enter - start < at->p_memsz &&
            stat(info->dlpi_name, &status) == 0)
            stacks->space_add(space,
                              &(struct code_mapping){start, at->p_memsz, at->p_offset,
                                                     status.st_ino, info->dlpi_name, loaded_ns});
    }
    return !size && context;
}

static void count_one(const char *name, void *count)
{
    *(int *)count += name != NULL;
}

static int open_files(void)
{
    int count = 0;
    directory_each("/proc/self/fd", count_one, &count);
    return count;
}

static bool take_step(const char *step, int files_at_start)
{
    const uint64_t now = ns_now(CLOCK_REALTIME);
    if (strncmp(step, "load:", 5) == 0) {
        library = dlopen(step + 5, RTLD_NOW);
        loaded_ns = ns_now(CLOCK_REALTIME);
        return library && (enter = dlsym(library, "enter"));
    }
    if (strncmp(step, "run:", 4) == 0)
        return fflush(stdout) == 0 && system(step + 4) == 0;
    if (strcmp(step, "close") == 0)
        return dlclose(library) == 0;
    if (strcmp(step, "open") == 0) {
        read_ns = now;
        return (space = stacks->space_open(getpid(), getpid()));
    }
    if (strcmp(step, "generate") == 0) {
        generate();
    } else if (strcmp(step, "tell") == 0) {
        dl_iterate_phdr(tell, NULL);
    } else if (strcmp(step, "reread") == 0) {
        stacks->space_reread(space, read_ns, now);
        read_ns = now;
    } else if (strcmp(step, "forget") == 0) {
        stacks->space_forget(space, now);
    } else if (strcmp(step, "pause") == 0) {
        usleep(25000);
    } else if (strcmp(step, "files") == 0) {
        printf("%d files\n", open_files() - files_at_start);
    } else if (strcmp(step, "unwind") == 0) {
        struct code_frame frames[PROFILE_MOST_FRAMES];
        for (size_t i = 0; i < taken_count; i++)
            stacks->unwind(space, &taken[i].sample, frames, &(bool){false});
    } else if (strcmp(step, "print") == 0) {
        for (size_t i = 0; i < taken_count; i++)
            print_stack(space, &taken[i].sample);
        taken_count = 0;
    } else {
        return false;
    }
    return true;
}

int main(int count, char **words)
{
    const int files_at_start = open_files();
    stack_end = (const char *)words;
    for (int i = 1; i < count; i++) {
        if (strcmp(words[i], "sample") == 0 && enter) {
            enter(take_sample);
        } else if (!take_step(words[i], files_at_start)) {
            fprintf(stderr, "failed: %s\n", words[i]);
            return 1;
        }
    }
    stacks->space_close(space);
    return 0;
}
