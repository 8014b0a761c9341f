#include "tools/report/json_values.h"

#include <math.h>

#include "tools/lib/display.h"
#include "tools/lib/memory.h"

json_t *json_text(const char *bytes)
{
    if (!bytes)
        return json_null();
    SCOPED_STRING valid = display_valid(bytes);
    return json_string(valid);
}

json_t *json_measured(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}
