/*
 * A workload for `--workload`. No built-in workload calls umask(), so its tracepoint is `silent`.
 * Built in a few ratios to another call, this one tells calls of umask() from all system calls:
 *
 *     cc -O2 -shared -fPIC -I../../include -DUMASKS=1 -DOTHERS=0 -o one.so   umask.c
 *     cc -O2 -shared -fPIC -I../../include -DUMASKS=2 -DOTHERS=5 -o two.so   umask.c
 *     cc -O2 -shared -fPIC -I../../include -DUMASKS=3 -DOTHERS=1 -o three.so umask.c
 *     pmuscope run --pmu tracepoint --events syscalls:sys_enter_umask --out umask-run \
 *         --workload one.so --workload two.so --workload three.so
 */
#include <sys/stat.h>
#include <unistd.h>

#include "pmuscope.h"

static mode_t mask;

void setup(void) { mask = umask(0); }

void run(uint64_t n) {
    while (n--) {
        for (int call = 0; call < UMASKS; call++)
            umask(mask);
        for (int call = 0; call < OTHERS; call++)
            getppid();
    }
}

void pmuscope_describe(pmuscope_state *state) {
    state("umask_calls", UMASKS); /* A new behaviour. */
    state("syscalls", UMASKS + OTHERS);
    state("page_faults", 0);
    state("context_switches", 0);
}
