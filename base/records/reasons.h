/* Reasons in a record that its reader knows more about. */
#pragma once

/* Of a tally that is read at the process's end, until then. */
#define TALLY_AWAITS_END "the process has not ended normally"
