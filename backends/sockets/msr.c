/* Source: RAPL energy from /dev/cpu/N/msr or msr_safe, which are opened for reading only. */
#include <fcntl.h>
#include <string.h>

#include "backends/sockets/source.h"
#include "base/machine/machine.h"
#include "base/system/file.h"
#include "base/system/private_table.h"

#define INTEL(model) "GenuineIntel-6-" #model

/* The first row that fits counts. */
static const struct rapl_register {
    const char *models, *zone; /* a null zone stands for all */
    uint32_t unit, energy;     /* addresses; without a unit register, a count is 2^-16 J */
} registers[] = {
    /* The unit register of these Atoms means something else, so they are not read. */
    {INTEL(37) " " INTEL(4A) " " INTEL(4C) " " INTEL(5A), NULL, 0, 0},
    {"GenuineIntel-", "package", 0x606, 0x611},
    {"GenuineIntel-", "core", 0x606, 0x639},
    /* Nothing tells the DRAM unit. These are the servers on which Linux's two drivers agree. */
    {INTEL(3F) " " INTEL(4F) " " INTEL(55) " " INTEL(57) " " INTEL(85), "dram", 0, 0x619},
    {INTEL(6A) " " INTEL(6C), "dram", 0, 0x619},
    {INTEL(8F) " " INTEL(CF), "dram", 0x606, 0x619},
    {AMD_MODELS, "package", 0xc0010299, 0xc001029b},
};

static const struct socket_trouble forbidden = {
    "reading /dev/cpu/N/msr needs CAP_SYS_RAWIO, and msr_safe a permission",
    "as root: sysctl kernel.perf_event_paranoid=0 and modprobe rapl, or allow the RAPL registers "
    "in "
    "msr-safe"};
static const struct socket_trouble not_counting = {
    "the CPU's energy register is missing or stays 0",
    "measure on the host if this is a virtual machine; otherwise choose another event"};

struct register_reading {
    const char *path;
    uint64_t address, value;
};

static int read_device(void *context)
{
    struct register_reading *reading = context;
    const int fd = file_open(reading->path, O_RDONLY);
    if (fd < 0)
        return fd;
    const long size = sys(pread64, fd, &reading->value, sizeof reading->value, reading->address);
    file_close(fd);
    return (int)size;
}

static const struct socket_trouble *read_register(const char *path, uint64_t address,
                                                  uint64_t *value)
{
    struct register_reading reading = {path, address, 0};
    const int size = with_private_table(read_device, &reading);
    *value = reading.value;
    if (size == sizeof *value)
        return NULL;
    if (size == -EACCES || size == -EPERM)
        return &forbidden;
    return size == -EIO || size >= 0 ? &not_counting : socket_trouble_of(size);
}

static const struct socket_trouble *read_energy(const struct socket_probe *probe,
                                                struct socket_sample *sample)
{
    const struct socket_trouble *trouble = read_register(probe->path, probe->address, &sample->raw);
    sample->raw &= UINT32_MAX;
    return trouble;
}

static const struct socket_trouble *add_device(struct socket_search *search, const char *path,
                                               const struct rapl_register *rapl)
{
    uint64_t unit = 16 << 8, energy = 0;
    const struct socket_trouble *trouble =
        rapl->unit ? read_register(path, rapl->unit, &unit) : NULL;
    if (trouble || (trouble = read_register(path, rapl->energy, &energy)))
        return trouble;
    if (!unit || !(energy & UINT32_MAX))
        return &not_counting;
    const double per_joule = (double)(UINT64_C(1) << (unit >> 8 & 0x1f));
    search->scale = 1 / per_joule;
    socket_add_probe(search,
                     &(struct socket_probe){.read = read_energy,
                                            .path = path,
                                            .address = rapl->energy,
                                            .modulus = UINT64_C(1) << 32,
                                            .most_per_second = SOCKET_MOST_WATTS * per_joule},
                     1);
    return search->trouble;
}

static const struct rapl_register *register_of(const char *zone)
{
    for (const struct rapl_register *rapl = registers; rapl < registers + COUNT_OF(registers);
         rapl++)
        if ((!rapl->zone || !strcmp(rapl->zone, zone)) && cpu_model_is_among(rapl->models))
            return rapl->energy ? rapl : NULL;
    return NULL;
}

/* False if the CPU has no device that can be read. */
static bool add_cpu(struct socket_search *search, uint32_t cpu, const struct rapl_register *rapl)
{
    static const char *const devices[] = {"msr", "msr_safe"};
    for (size_t i = 0; i < COUNT_OF(devices); i++) {
        char path[SYSROOT_PATH_SIZE];
        if (!sysroot_path(path, "/dev/cpu/%u/%s", cpu, devices[i]) ||
            sys(faccessat, AT_FDCWD, path, F_OK) < 0)
            continue;
        search->trouble = NULL;
        if (!(search->trouble = add_device(search, path, rapl)))
            return true;
    }
    return false;
}

void socket_find_msr(struct socket_search *search, const struct socket_way *way)
{
    const struct rapl_register *rapl = register_of(way->where);
    uint32_t cpu = 0;
    while (cpu < SOCKET_MOST_CPUS && !cpu_is_on_socket(search, cpu))
        cpu++;
    /* Each die of Cascade Lake-AP has its own counters. */
    if (!rapl || !add_cpu(search, cpu, rapl) || !cpu_model_is_among(INTEL(55)))
        return;
    while (++cpu < SOCKET_MOST_CPUS && !search->trouble)
        if (cpu_is_on_socket(search, cpu) && cpu_leads_die(cpu) && !add_cpu(search, cpu, rapl) &&
            !search->trouble)
            search->trouble = &not_counting;
}
