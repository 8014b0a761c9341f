/* Preloaded after the runtime, it marks a region in a destructor that runs after the runtime's. */
int perfrt_begin(const char *name) __attribute__((weak));
int perfrt_end(const char *name) __attribute__((weak));

static __attribute__((destructor)) void farewell(void)
{
    perfrt_begin("farewell");
    perfrt_end("farewell");
}
