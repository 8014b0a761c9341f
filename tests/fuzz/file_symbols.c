/* The symbol table in the file of a loaded object. The input follows sound ELF headers. */
#include "base/loading/file_symbols.h"

#include <stdlib.h>
#include <string.h>

#include "base/elf/objects.h"
#include "tests/fuzz/support/target.h"

static void run(struct span input)
{
    static const Elf64_Phdr data = {
        .p_type = PT_LOAD, .p_flags = PF_W, .p_vaddr = 64, .p_memsz = 4096};
    const struct {
        Elf64_Ehdr header;
        Elf64_Phdr segment;
    } start = {{.e_phoff = sizeof start.header, .e_shoff = sizeof start, .e_shnum = 2}, data};
    char *bytes = malloc(sizeof start + input.length);
    REQUIRE(bytes);
    memcpy(mempcpy(bytes, &start, sizeof start), input.at, input.length);

    struct file_symbol wanted = {.name = "a"};
    file_symbols_read(&(object){.dlpi_phdr = &data, .dlpi_phnum = 1}, bytes,
                      sizeof start + input.length, &wanted, 1);
    const uintptr_t address = (uintptr_t)wanted.address;
    REQUIRE(!address || (address >= data.p_vaddr && wanted.size <= data.p_memsz &&
                         address + wanted.size <= data.p_vaddr + data.p_memsz));
    free(bytes);
}

const struct fuzz_target fuzz_target = {.seeds = SEEDS("a", "a.0"), .run = run};
