/* A damaged record is noticed, and a sound one is not called damaged. */
#include "base/records/checksum.h"

#include <criterion/criterion.h>
#include <criterion/redirect.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "tests/unit/record_builder.h"
#include "tools/lib/memory.h"

static void setup(void)
{
    records_setup();
    cr_redirect_stderr();
}

TestSuite(report_checksum, .init = setup, .fini = records_teardown);

static bool is_readable(const char *path)
{
    struct problem problem;
    struct process *process = process_read(path, &problem);
    cr_assert(process || *problem.text);
    release(process);
    return process != NULL;
}

static void flip(int file, uint32_t bit)
{
    uint8_t byte = 0;
    cr_assert_eq(pread(file, &byte, 1, bit / 8), 1);
    byte ^= 1U << bit % 8;
    cr_assert_eq(pwrite(file, &byte, 1, bit / 8), 1);
}

Test(report_checksum, each_flipped_bit_is_noticed)
{
    struct record_header *header = build_record("run", 100);
    header->state = RECORD_KILLED;
    const struct record_thread *thread = build_thread(0);
    build_seen(thread, RECORD_SEEN_TO_END, 1);
    build_region(thread, NULL, "work", SECOND)->calls = 12345;
    record_seal(header);
    const char *path = save_record("a");
    const int file = open(path, O_RDWR);
    for (uint32_t bit = 0; bit < 8 * header->used; bit++) {
        flip(file, bit);
        if (is_readable(path))
            cr_assert_fail("bit %u of byte %u", bit % 8, bit / 8);
        flip(file, bit);
    }
    close(file);
    cr_expect(is_readable(path));
}

Test(report_checksum, the_observer_may_write_to_a_finished_record)
{
    struct record_header *header = build_record("run", 100);
    struct record_seen *seen = build_seen(build_thread(0), 0, 1);
    record_seal(header);
    memset(&seen->thread, 0xff, seen->block.size - sizeof seen->block);
    cr_expect(is_readable(save_record("a")));
    seen->block.type = RECORD_PADDING;
    cr_expect(!is_readable(save_record("a")));
}

Test(report_checksum, a_live_writer_may_change_its_record_after_a_failed_exec)
{
    struct record_header *header = build_record("run", 100);
    struct record_region *region = build_region(build_thread(0), NULL, "work", SECOND);
    record_seal(header);
    region->calls++;
    const char *path = save_record("a");
    const int file = open(path, O_RDWR);
    cr_assert_eq(flock(file, LOCK_EX), 0);
    cr_expect(is_readable(path));
    close(file);
    cr_expect(!is_readable(path));
}

Test(report_checksum, damage_does_not_move_a_long_record_out_of_its_run)
{
    build_record("run", 200);
    save_record("good");
    for (int damage = 0; damage < 3; damage++) {
        struct record_header *header = build_record("run", 100);
        const struct record_thread *thread = build_thread(0);
        while (header->used < 1 << 16)
            build_region(thread, NULL, "work", 1);
        record_seal(header);
        ((struct record_text *)(header + 1))->bytes[0] ^= damage == 1;
        header->flags ^= damage == 2 ? RECORD_NO_PROCESS : 0;
        save_record("bad");
        render(report_summary);
        cr_expect_eq(render_failed(), damage > 0, "damage %d", damage);
    }
}
