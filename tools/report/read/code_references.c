#include "tools/report/read/code_references.h"

#include <string.h>

struct code {
    const uint8_t *bytes;
    uint64_t start, size;
    bool is_arm64, has_fixed_address;
};

static uint32_t word_at(const struct code *code, uint64_t offset)
{
    uint32_t word = 0;
    if (offset + sizeof word <= code->size)
        memcpy(&word, code->bytes + offset, sizeof word);
    return word;
}

/* `lea function(%rip), REGISTER` or `mov $function, REGISTER` */
static bool x86_64_refers(const struct code *code, uint64_t offset, uint64_t function)
{
    const uint32_t first = word_at(code, offset);
    if ((first & 0xc7fffb) == 0x058d48)
        return code->start + offset + 7 + (uint64_t)(int32_t)word_at(code, offset + 3) == function;
    return code->has_fixed_address && (first & 0xf8) == 0xb8 &&
           word_at(code, offset + 1) == function;
}

/* `adr`, or `adrp` and soon an `add` to its register */
static bool arm64_refers(const struct code *code, uint64_t offset, uint64_t function)
{
    enum { MOST_BETWEEN = 16 };
    const uint32_t first = word_at(code, offset);
    if (offset % 4 || (first & 0x1f000000) != 0x10000000)
        return false;
    const uint32_t bits = (first >> 5 & 0x7ffff) << 2 | (first >> 29 & 3);
    const uint64_t distance = (uint64_t)(bits ^ 0x100000) - 0x100000, here = code->start + offset;
    if (!(first >> 31))
        return here + distance == function;
    const uint32_t add = 0x91000000 | (uint32_t)(function & 0xfff) << 10 | (first & 31) << 5;
    for (uint64_t i = 1; (here >> 12) + distance == function >> 12 && i <= MOST_BETWEEN; i++)
        if ((word_at(code, offset + 4 * i) & ~UINT32_C(31)) == add)
            return true;
    return false;
}

/* The section that holds the address. */
static bool find_code(struct code_file *file, uint64_t address, struct code *code)
{
    Dwarf_Addr inside = address, bias = 0;
    Elf *elf = file->module ? dwfl_module_getelf(file->module, &bias) : NULL;
    Elf_Scn *section = elf ? dwfl_module_address_section(file->module, &inside, &bias) : NULL;
    const Elf_Data *data = section ? elf_getdata(section, NULL) : NULL;
    GElf_Ehdr header;
    if (!data || !data->d_buf || inside >= data->d_size || !gelf_getehdr(elf, &header) ||
        (header.e_machine != EM_X86_64 && header.e_machine != EM_AARCH64))
        return false;
    *code = (struct code){data->d_buf, address - inside, data->d_size,
                          header.e_machine == EM_AARCH64, header.e_type == ET_EXEC};
    return true;
}

static uint64_t branch_target(const struct code *code, uint64_t end)
{
    if (end - code->start < 5)
        return 0;
    const uint32_t last = word_at(code, end - code->start - 4);
    if (code->is_arm64)
        return (last >> 26 & 31) == 5 ? end - 4 + (uint64_t)((int32_t)(last << 6) >> 4) : 0;
    return (code->bytes[end - code->start - 5] & 0xfe) == 0xe8 ? end + (uint64_t)(int32_t)last : 0;
}

uint64_t code_branch_target(struct code_file *file, uint64_t end)
{
    struct code code;
    return find_code(file, end - 1, &code) ? branch_target(&code, end) : 0;
}

uint64_t code_reference_to(struct code_file *file, uint64_t function)
{
    struct code code;
    if (!find_code(file, function, &code))
        return 0;
    const uint64_t inside = function - code.start;
    for (uint64_t i = 0; i < code.size; i++) {
        const uint64_t offset = i < inside ? inside - 1 - i : i;
        if ((code.is_arm64 ? arm64_refers : x86_64_refers)(&code, offset, function) ||
            branch_target(&code, code.start + offset + 1) == function)
            return code.start + offset;
    }
    return 0;
}
