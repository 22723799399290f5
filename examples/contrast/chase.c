/*
 * A pointer chase for `pmuscope contrast`. Built with a small and a large LINES, it executes the
 * same instructions, but hits or misses the L1 data cache:
 *
 *     cc -O2 -shared -fPIC -DLINES=64    -o hit.so  chase.c
 *     cc -O2 -shared -fPIC -DLINES=65536 -o miss.so chase.c
 *     pmuscope contrast hit.so miss.so
 */
#include <stdint.h>
#include <stdlib.h>

/* Indices, not pointers: some prefetchers follow values that look like pointers. */
static struct {
    _Alignas(64) uint32_t next;
} lines[LINES];
static uint32_t position;

/* Not counted. Links the lines into one random cycle, by Sattolo's shuffle. */
void setup(void) {
    for (uint32_t line = 0; line < LINES; line++)
        lines[line].next = line;
    for (uint32_t line = LINES - 1; line > 0; line--) {
        uint32_t other = (uint32_t)rand() % line;
        uint32_t next = lines[line].next;
        lines[line].next = lines[other].next;
        lines[other].next = next;
    }
}

/* Counted. It goes on where the last call stopped, or it would reread lines that are still cached. */
void run(uint64_t n) {
    uint32_t line = position;
    while (n--)
        line = lines[line].next;
    position = line;
}
