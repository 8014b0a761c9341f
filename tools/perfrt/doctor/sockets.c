/* The check of `perfrt doctor` that reads the sockets' energy. */
#include "backends/node.h"
#include "tools/perfrt/doctor/doctor.h"

enum verdict check_energy(struct diagnosis *diagnosis)
{
    static struct event_list list;
    struct problem problem;
    events_parse(&list, "energy-pkg", &problem);
    struct node_reader *reader = node_open(&list, NODE_ALL_SOCKETS, NODE_OWN_PROCESS);
    if (!reader)
        return diagnose(diagnosis, VERDICT_MOOT, "there is no memory to try it");
    const uint32_t sockets = node_socket_count();
    const bool wraps = node_needs_polling(reader);
    struct node_value value = {0};
    uint32_t socket = 0;
    while (socket < sockets && !(value = node_value(reader, 0, socket)).reason)
        socket++;
    node_close(reader);
    if (value.reason) {
        prescribe(diagnosis, "%s",
                  in_virtual_machine() ? "measure energy on the host, or on a bare-metal instance"
                                       : value.remedy);
        return diagnose(diagnosis, VERDICT_NO, "on socket %u, %s", socket, value.reason);
    }
    return diagnose(diagnosis, VERDICT_OK, "energy-pkg on %u socket%s%s", sockets,
                    sockets == 1 ? "" : "s", wraps ? "; it wraps, and perfrt run polls it" : "");
}
