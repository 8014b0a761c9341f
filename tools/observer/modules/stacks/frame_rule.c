/* libdw runs the entry's instructions. It gets an ELF file with that entry alone, since of a real
 * one it would load the whole table, unpack all debug sections, and keep every entry that it met.
 */
#include "tools/observer/modules/stacks/frame_rule.h"

#include <dwarf.h>

#include "base/compiler.h"

#define SECTION_NAMES "\0.eh_frame"

struct small_file {
    Elf64_Ehdr header;
    Elf64_Shdr sections[3];
    char names[16];
    uint8_t table[];
};

struct __attribute__((packed)) common_head {
    uint32_t length, id;
    uint8_t version, augmentation, code_factor, data_factor, return_register;
};

struct __attribute__((packed)) function_head {
    uint32_t length, common;
    uint64_t start, size;
};

static struct small_file *make_file(const struct frame_entry *entry, size_t *file_size)
{
    const Dwarf_CIE *common = &entry->common;
    /* So each takes one byte. */
    if (common->code_alignment_factor > 63 || common->return_address_register >= REGISTER_COUNT ||
        common->data_alignment_factor < -63 || common->data_alignment_factor > 63)
        return NULL;
    const size_t initial = common->initial_instructions_end - common->initial_instructions;
    const size_t own = entry->instructions_end - entry->instructions;
    const uint32_t first = (uint32_t)(sizeof(struct common_head) + initial);
    const uint32_t second = (uint32_t)(sizeof(struct function_head) + own);
    *file_size = sizeof(struct small_file) + first + second + 32;
    struct small_file *file = calloc(1, *file_size);
    if (!file)
        return NULL;
    file->header = (Elf64_Ehdr){
        .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
        .e_type = ET_DYN,
        .e_machine = MACHINE_ELF,
        .e_version = EV_CURRENT,
        .e_shoff = offsetof(struct small_file, sections),
        .e_ehsize = sizeof file->header,
        .e_shentsize = sizeof *file->sections,
        .e_shnum = COUNT_OF(file->sections),
        .e_shstrndx = 1,
    };
    file->sections[1] = (Elf64_Shdr){.sh_type = SHT_STRTAB,
                                     .sh_offset = offsetof(struct small_file, names),
                                     .sh_size = sizeof file->names};
    file->sections[2] = (Elf64_Shdr){.sh_name = 1,
                                     .sh_type = SHT_PROGBITS,
                                     .sh_offset = offsetof(struct small_file, table),
                                     .sh_size = first + second};
    memcpy(file->names, SECTION_NAMES, sizeof SECTION_NAMES);
    const struct common_head common_head = {.length = first - 4,
                                            .version = 1,
                                            .code_factor = (uint8_t)common->code_alignment_factor,
                                            .data_factor = common->data_alignment_factor & 0x7f,
                                            .return_register =
                                                (uint8_t)common->return_address_register};
    const struct function_head function_head = {second - 4, first + 4, entry->start,
                                                entry->end - entry->start};
    uint8_t *at = mempcpy(file->table, &common_head, sizeof common_head);
    at = mempcpy(at, common->initial_instructions, initial);
    at = mempcpy(at, &function_head, sizeof function_head);
    memcpy(at, entry->instructions, own);
    return file;
}

static struct operation from_register(uint64_t number, int64_t offset)
{
    const uint8_t base = number < UINT8_MAX && number != REGISTER_CFA ? (uint8_t)number : UINT8_MAX;
    return (struct operation){DW_OP_bregx, base, offset};
}

static struct operation simplified(const Dwarf_Op *given)
{
    const uint8_t code = given->atom;
    if (code >= DW_OP_lit0 && code <= DW_OP_lit31)
        return (struct operation){DW_OP_consts, 0, code - DW_OP_lit0};
    if (code >= DW_OP_const1u && code <= DW_OP_consts)
        return (struct operation){DW_OP_consts, 0, given->number};
    if (code >= DW_OP_breg0 && code <= DW_OP_breg31)
        return from_register(code - DW_OP_breg0, given->number);
    if (code == DW_OP_bregx || code == DW_OP_regx)
        return from_register(given->number, code == DW_OP_bregx ? given->number2 : 0);
    if (code == DW_OP_call_frame_cfa)
        return (struct operation){DW_OP_bregx, REGISTER_CFA, 0};
    return (struct operation){code, 0, given->number};
}

/* One that cannot be expressed leaves its target unknown. */
static struct step make_step(struct rule_draft *draft, uint8_t target, const Dwarf_Op *given,
                             size_t count)
{
    struct step step = {.target = target, .base = UINT8_MAX};
    const uint8_t last = count ? given[count - 1].atom : 0;
    step.loads = target != REGISTER_CFA && last != DW_OP_stack_value && last != DW_OP_regx;
    count -= last == DW_OP_stack_value;
    const uint32_t used = draft->rule.operation_count;
    if (!count || count > RULE_MOST_OPERATIONS - used)
        return step;
    struct operation *operations = draft->operations + used;
    for (size_t i = 0; i < count; i++)
        operations[i] = simplified(&given[i]);
    uint64_t offset = operations->number;
    const bool adds = count == 2 && operations[1].code == DW_OP_plus_uconst;
    offset += adds ? operations[1].number : 0;
    if (operations->code == DW_OP_bregx && (count == 1 || adds) &&
        (int64_t)offset == (int32_t)offset) {
        step.base = operations->base;
        step.offset = (int32_t)offset;
    } else {
        step.operations = (uint8_t)count;
        step.offset = used;
        draft->rule.operation_count += step.operations;
    }
    return step;
}

static bool convert(Dwarf_Frame *frame, const Dwarf_CIE *common, struct rule_draft *draft)
{
    Dwarf_Op room[3], *given;
    size_t count;
    if (dwarf_frame_cfa(frame, &given, &count) != 0)
        return false;
    rule_begin(draft, strchr(common->augmentation, 'S') ? RULE_SIGNAL : RULE_CALL, 0, 0);
    draft->steps[0] = make_step(draft, REGISTER_CFA, given, count);
    for (uint8_t target = 0; target < (uint8_t)REGISTER_COUNT; target++) {
        const uint8_t column =
            target == REGISTER_PC ? (uint8_t)common->return_address_register : target;
        if (dwarf_frame_register(frame, column, room, &given, &count) != 0)
            return false;
        /* Without operations it is unchanged or, if they are not null, undefined. libdw calls
         * preserved registers undefined too, so that counts only for the return address. */
        if (count)
            rule_add(draft, make_step(draft, target, given, count));
        else if (target == REGISTER_PC && given && column == REGISTER_RETURN)
            draft->rule.kind = RULE_OUTERMOST;
        else if (target == REGISTER_PC)
            rule_add(draft, (struct step){.target = target, .base = column});
    }
    return true;
}

bool frame_rule_at(const struct frame_entry *entry, uint64_t address, struct rule_draft *draft,
                   uint64_t *end)
{
    size_t size;
    struct small_file *file = make_file(entry, &size);
    elf_version(EV_CURRENT);
    Elf *elf = file ? elf_memory((char *)file, size) : NULL;
    Dwarf_CFI *table = elf ? dwarf_getcfi_elf(elf) : NULL;
    Dwarf_Frame *frame = NULL;
    const bool is_found = table && dwarf_cfi_addrframe(table, address, &frame) == 0 &&
                          dwarf_frame_info(frame, NULL, end, NULL) >= 0 &&
                          convert(frame, &entry->common, draft);
    free(frame);
    if (table)
        dwarf_cfi_end(table);
    elf_end(elf);
    free(file);
    return is_found;
}
