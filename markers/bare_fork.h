/* _Fork() is fork() without its handlers, meant for signal handlers. The shared libraries export a
 * hook of that name. The static one cannot: in a static program it would displace the C library's,
 * on which fork() rests. So it points the import of the object that it is part of at the hook. */
#pragma once

/* While that object is being loaded. */
void bare_fork_redirect_own_import(void);
