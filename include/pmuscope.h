/*
 * Your own code for pmuscope: a workload of a sweep (`--workload FILE.so`), or one side of
 * `pmuscope contrast`. There is nothing to link with:
 *
 *     cc -O2 -shared -fPIC -o mine.so mine.c
 *
 * The object is loaded afresh in many processes. Its standard input and output are /dev/null.
 */
#ifndef PMUSCOPE_H
#define PMUSCOPE_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* Required, and not counted. Called once in each process, before run(). */
void setup(void);

/*
 * Required. Does n iterations. It is called many times, with various n, and only the calling
 * thread is counted. A sweep stores the counts of run(2n) less those of run(n), so what a call
 * does outside its loop cancels.
 */
void run(uint64_t n);

/*
 * Optional, for a sweep. States what one iteration does, by calling state() once for each behaviour.
 * It is called without setup(), and must say the same every time.
 *
 * A behaviour is one of pmuscope's, such as "syscalls", or a new name of your own, made of
 * lower-case letters, digits and '_'. A new behaviour is taken never to happen in the built-in
 * workloads. Whatever you do not state is unknown, so state a 0 where you know it.
 */
typedef void pmuscope_state(const char *behaviour, double count);
void pmuscope_describe(pmuscope_state *state);

/*
 * Optional, for a sweep. The n to measure with; aim for a run(n) of about 100 microseconds.
 * The default is 256, or the power of two at which each stated behaviour happens 64 times.
 */
uint64_t pmuscope_iterations(void);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
