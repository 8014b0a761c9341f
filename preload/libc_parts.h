/* Before glibc 2.34, threads and dlopen() are in libraries of their own. The preload names neither,
 * since an image that holds only what its program needs may lack them. It has hidden functions of
 * the same names, which call the real ones, and fail where there are none. */
#pragma once

/* Loads those libraries if the C library lacks their functions and they exist. */
void libc_parts_load(void);
