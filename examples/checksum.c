// clang -O2 -Xclang -disable-llvm-passes -fno-discard-value-names -fno-strict-aliasing -fno-ident -S -emit-llvm checksum.c
unsigned checksum(const unsigned char *bytes, unsigned count, unsigned seed) {
    unsigned low = seed, high = 0;
    for (unsigned i = 0; i < count; i++) {
        low = (low + bytes[i]) % 65521;
        high = (high + low) % 65521;
    }
    return high * 65536 + low;
}
