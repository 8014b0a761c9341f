/* A shell leaves ~ alone after "--output=", in quotes and in files of variables. */
#pragma once

#include "base/text/text.h"

/* Gives a user's home directory, or with "" the caller's; null if there is none. The runtime has no
 * such function, as the name service loads libraries and takes locks; it reads /etc/passwd. */
void home_look_up_with(const char *(*look_up)(const char *user));

/* Replaces ~ or ~USER at the start of each path between `separator`s; with 0 there is one path.
 * Returns `paths` itself if none has that, else text that lasts; null on failure. */
const char *home_expand(const char *paths, char separator, struct problem *problem);
