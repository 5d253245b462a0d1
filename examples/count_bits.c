// clang -O2 -Xclang -disable-llvm-passes -fno-discard-value-names -fno-strict-aliasing -fno-ident -S -emit-llvm count_bits.c
int count_bits(unsigned x) {
    int count = 0;
    while (x != 0) {
        x &= x - 1;
        count++;
    }
    return count;
}
