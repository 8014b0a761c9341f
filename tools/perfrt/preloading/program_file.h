/* Tells from a program's file whether the loader will preload into it. */
#pragma once

/* Why it will not, as a sentence with the remedy; null if nothing speaks against it. `root` is the
 * directory of the container that `command` will run in, or null. */
const char *program_refuses_preload(const char *root, const char *command);
