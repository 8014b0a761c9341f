/* What a program may ask of the simulated machine, through a system call that no kernel has. */
#pragma once

enum { SIMULATOR_CALL = 0x5117 };

enum request {
    REQUEST_INSTRUCTIONS, /* returns how many the thread has run */
    REQUEST_WORK,         /* runs so many that raise the raw events too; returns the sum so far */
    REQUEST_NEAR_WRAP,    /* works until a counter is so far from wrapping */
    REQUEST_DISTURB,      /* the disturbance, now */
    REQUEST_STEP,         /* the disturbance, after so many instructions; 0 is after each one */
    REQUEST_RUN,          /* ends that, and returns whether the disturbance came */
    REQUEST_USER_READS,   /* returns how often the thread has executed rdpmc */
};

enum disturbance {
    DISTURB_NOTHING,
    DISTURB_SWITCH,
    DISTURB_MIGRATE,  /* a switch to the other kind of core */
    DISTURB_REASSIGN, /* no switch, but the events move to other counters */
    DISTURB_OVERFLOW, /* the interrupt of a counter that has wrapped, which waits until then */
    DISTURB_SIGNAL,   /* SIGUSR1 */
};
