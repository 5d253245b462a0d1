// clang -O2 -Xclang -disable-llvm-passes -fno-discard-value-names -fno-strict-aliasing -fno-ident -S -emit-llvm average.c
struct Pair { unsigned low, high; };

unsigned clamped_average(unsigned a, unsigned b, unsigned limit) {
    struct Pair pair = {a, b};
    unsigned average = (pair.low + pair.high) / 2;
    if (average > limit)
        average = limit;
    return average;
}
