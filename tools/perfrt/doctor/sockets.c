/* The check of `perfrt doctor` that reads the sockets' energy. */
#include "backends/sockets/reader.h"
#include "tools/perfrt/doctor/doctor.h"

enum verdict check_energy(struct diagnosis *diagnosis)
{
    static struct event_list list;
    struct problem problem;
    events_parse(&list, "energy-pkg", &problem);
    struct socket_reader *reader = socket_reader_open(&list, ALL_SOCKETS, READER_IN_OWN_PROCESS);
    if (!reader)
        return diagnose(diagnosis, VERDICT_MOOT, "there is no memory to try it");
    const uint32_t sockets = sockets_count();
    const bool wraps = socket_reader_needs_polling(reader);
    struct socket_reading value = {0};
    uint32_t socket = 0;
    while (socket < sockets && !(value = socket_reading(reader, 0, socket)).reason)
        socket++;
    socket_reader_close(reader);
    if (value.reason) {
        prescribe(diagnosis, "%s",
                  in_virtual_machine() ? "measure energy on the host, or on a bare-metal instance"
                                       : value.remedy);
        return diagnose(diagnosis, VERDICT_NO, "on socket %u, %s", socket, value.reason);
    }
    return diagnose(diagnosis, VERDICT_OK, "energy-pkg on %u socket%s%s", sockets,
                    sockets == 1 ? "" : "s", wraps ? "; it wraps, and perfrt run polls it" : "");
}
