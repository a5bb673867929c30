/* Runs an exported model named `net` on an emulated Cortex-M, with no operating system.
 *
 * The host's file `in` holds pictures, each after its width, height and format as words. The file `out` gets
 * each result, and then the words of `Measures`. The build defines WIDEST, FORMAT and DEMOSAICS. */
#include "net.h"

#define REGISTER(address) (*(volatile uint32_t *)(address))
#define COPROCESSOR_ACCESS REGISTER(0xe000ed88)
#define SYSTICK_CONTROL REGISTER(0xe000e010)
#define SYSTICK_RELOAD REGISTER(0xe000e014)
#define SYSTICK REGISTER(0xe000e018)

enum { OPEN = 1, WRITE = 5, READ = 6, EXIT = 24 }; /* These are semihosting's calls. */
enum { READ_BINARY = 1, WRITE_BINARY = 5, FINISHED = 0x20026, FAILED = 0x20023 };
enum { MOST_TICKS = 0xffffff, PAINT = 0x5aa55aa5 };

typedef struct {
    uint32_t ticks, ticks_a_million, stack;
} Measures;

extern uint32_t stack_limit[], stack_top[];
static uint8_t buffer[NET_BUFFER_SIZE(WIDEST, FORMAT)], row[WIDEST * (FORMAT % 4)];

static uintptr_t ask_host(int call, uintptr_t argument) {
    register uintptr_t r0 __asm__("r0") = (uintptr_t)call, r1 __asm__("r1") = argument;
    __asm__ volatile("bkpt 0xab" : "+r"(r0) : "r"(r1) : "memory");
    return r0;
}

/* Reading and writing return the number of bytes left undone. */
static uintptr_t on_file(int call, uintptr_t a, uintptr_t b, uintptr_t c) {
    const uintptr_t arguments[] = {a, b, c};
    return ask_host(call, (uintptr_t)arguments);
}

static void fail(void) { ask_host(EXIT, FAILED); }

/* SysTick counts down, at a fixed number of the emulator's instructions a tick. */
static uint32_t ticks_since(uint32_t then) { return (then - SYSTICK) & MOST_TICKS; }

static uint32_t time_a_million_instructions(void) {
    uint32_t turns = 500000;
    const uint32_t began = SYSTICK;
    __asm__ volatile(".syntax unified\n1: subs %0, #1\nbne 1b" : "+l"(turns) : : "cc");
    return ticks_since(began);
}

/* Returns the ticks from the start to the last row. The host's work takes none. */
static uint32_t run(uintptr_t in, uintptr_t out, int width, int height, int format) {
    const int length = width * NET_SCALE * (DEMOSAICS ? 3 : format);
    uint32_t began = SYSTICK, ticks = 0;
    net_stream *stream = net_start(buffer, sizeof buffer, width, height, format);
    for (int y = 0; y < height; y++) {
        if (!stream || on_file(READ, in, (uintptr_t)row, (uintptr_t)(width * (format % 4))) ||
            !net_push(stream, row))
            fail();
        for (const uint8_t *made; (made = net_pull(stream)) != NULL;)
            on_file(WRITE, out, (uintptr_t)made, (uintptr_t)length);
        const uint32_t taken = ticks_since(began);
        ticks += taken, began -= taken;
    }
    return ticks;
}

static __attribute__((noinline)) void run_all(void) {
    const uintptr_t in = on_file(OPEN, (uintptr_t)"in", READ_BINARY, 2),
                    out = on_file(OPEN, (uintptr_t)"out", WRITE_BINARY, 3);
    Measures measures = {0, time_a_million_instructions(), 0};
    for (int picture[3] = {0}; !on_file(READ, in, (uintptr_t)picture, sizeof picture);)
        measures.ticks += run(in, out, picture[0], picture[1], picture[2]);
    const volatile uint32_t *deepest = stack_limit;
    while (*deepest == PAINT)
        deepest++;
    measures.stack = (uintptr_t)stack_top - (uintptr_t)deepest;
    on_file(WRITE, out, (uintptr_t)&measures, sizeof measures);
}

void reset(void) {
#ifdef __ARM_FEATURE_MVE
    COPROCESSOR_ACCESS |= 0xf << 20;
    __asm__ volatile("dsb\nisb" : : : "memory");
#endif
    SYSTICK_RELOAD = MOST_TICKS, SYSTICK_CONTROL = 5; /* It runs on the processor's clock. */
    for (volatile uint32_t *word = stack_limit; (uintptr_t)word < (uintptr_t)stack_top - 64; word++)
        *word = PAINT;
    run_all();
    ask_host(EXIT, FINISHED);
}

static const struct {
    uint32_t *stack;
    void (*reset)(void), (*interrupt)(void), (*fault)(void);
} vectors __attribute__((section(".vectors"), used)) = {stack_top, reset, fail, fail};
