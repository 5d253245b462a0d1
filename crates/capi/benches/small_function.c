// Times parsing a small module, running three passes and printing it, as a JIT would.
//
//     cargo build --profile library -p theriac-capi
//     cc -O2 crates/capi/benches/small_function.c -Icrates/capi/include -Ltarget/library -ltheriac
//     LD_LIBRARY_PATH=target/library ./a.out < examples/checksum.ll

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include <theriac.h>

enum { ROUNDS = 2000 };

static void check(TheriacError *error) {
    if (error) {
        fprintf(stderr, "%s\n", theriac_error_message(error));
        exit(1);
    }
}

static double milliseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1e3 + now.tv_nsec / 1e6;
}

static int compare(const void *first, const void *second) {
    double a = *(const double *)first, b = *(const double *)second;
    return (a > b) - (a < b);
}

static void optimize(const char *input, size_t size) {
    TheriacModule *module;
    TheriacPipeline *pipeline;
    TheriacBuffer *text;
    check(theriac_module_parse("<stdin>", input, size, &module));
    check(theriac_pipeline_parse("sroa,instcombine,simplifycfg", &pipeline));
    check(theriac_pipeline_run(pipeline, module, NULL));
    check(theriac_module_print(module, &text));
    theriac_buffer_free(text);
    theriac_pipeline_free(pipeline);
    theriac_module_free(module);
}

int main(void) {
    static char input[1 << 20];
    static double times[ROUNDS];
    size_t size = fread(input, 1, sizeof input, stdin);
    if (size == 0 || size == sizeof input) {
        fputs("give a module of less than 1 MiB on standard input\n", stderr);
        return 1;
    }
    for (int round = 0; round < ROUNDS; round++) {
        double start = milliseconds();
        optimize(input, size);
        times[round] = milliseconds() - start;
    }
    double first = times[0];
    qsort(times, ROUNDS, sizeof *times, compare);
    printf("first %.3f ms, median %.3f ms, 99th percentile %.3f ms\n", first, times[ROUNDS / 2],
           times[ROUNDS * 99 / 100]);
}
