/* A trail is a call path by its names alone, so that one thread can hand it to another: the members
 * of a team enter their construct under the path that the master has open. On the way there a
 * member has placeholders, regions that it has never called. */
#pragma once

#include <stdint.h>

enum { TRAIL_BITS = 19 };

/* The number of the trail under which the calling thread would enter the region now. It is the
 * same for the same names, on any thread; 0 is the root. */
uint32_t trail_to(int32_t region);

/* As perfrt_enter(), but under that trail. A thread that has regions open which are not on the
 * trail stays under those. perfrt_leave() ends the call. */
int trail_enter(uint32_t trail, int32_t region);
