#include "tools/report/findings/flaw.h"

#include "tools/lib/memory.h"

char *run_flaw(const struct results *run)
{
    const struct overview *overview = &run->overview;
    if (((overview->all.incomplete || overview->all.time.unknown) &&
         !ending_is_good(&overview->ending)) ||
        overview->ending.wait_status || rank_roll_missing(&run->findings.roll).count)
        return new_string("is incomplete: it failed, or a process was killed, still runs or left "
                          "no record; repeat the run");
    return NULL;
}
