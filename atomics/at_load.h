/* AT_LOAD makes a function one of the core's constructors. */
#ifndef ATOMICS_AT_LOAD_H
#define ATOMICS_AT_LOAD_H

/* The stages run in this order: read sections and pins, the writer lock, and all the rest. */
#define STAGE_READS "00091"
#define STAGE_LOCKS "00092"
#define STAGE_SERVICES "00093"

/*
 * A host that links the archive may call us from a constructor of its own. So ours have priorities
 * below 101, which the constructor attribute does not offer.
 */
#define AT_LOAD(stage, function)                                                                 \
    __attribute__((used, section(".init_array." stage))) static void (*function##_entry)(void) = \
        function

#endif
