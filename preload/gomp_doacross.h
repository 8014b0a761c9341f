/* GCC's doacross loops wait in a call that has an argument for each loop of the nest. C cannot pass
 * on a number of arguments that it does not know, so these stand-ins leave them where they are. */
#pragma once

/* One that calls `target` as a wait. Null if none is left. Needs the lock. */
void *gomp_doacross_stand_in(void *target);
