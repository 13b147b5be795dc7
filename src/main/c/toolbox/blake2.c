// BLAKE2b with 256 bits, as in RFC 7693. In plain C it is three times as quick as SHA-256.
#include "toolbox.h"

static const unsigned long START[8] = {0x6a09e667f3bcc908, 0xbb67ae8584caa73b, 0x3c6ef372fe94f82b,
                                       0xa54ff53a5f1d36f1, 0x510e527fade682d1, 0x9b05688c2b3e6c1f,
                                       0x1f83d9abfb41bd6b, 0x5be0cd19137e2179};

// The order in which each round takes the words of a block, a digit for each.
static const unsigned long ORDER[10] = {0x0123456789abcdef, 0xea489fd61c02b753, 0xb8c052fdae367194,
                                        0x7931dcbe265a40f8, 0x905724afe1bc683d, 0x2c6a0b834d75fe19,
                                        0xc51fed4a0763928b, 0xdb7ec13950f4862a, 0x6fe9b308c2d714a5,
                                        0xa2847615fb9e3cd0};

#define ROTATE(word, bits) ((word) >> (bits) | (word) << (64 - (bits)))
#define HALF(a, b, c, d, index, first, second)                        \
  v[a] += v[b] + block[ORDER[round % 10] >> (60 - 4 * (index)) & 15], \
      v[d] = ROTATE(v[d] ^ v[a], first), v[c] += v[d], v[b] = ROTATE(v[b] ^ v[c], second)
#define MIX(a, b, c, d, step) \
  HALF(a, b, c, d, 2 * (step), 32, 24), HALF(a, b, c, d, 2 * (step) + 1, 16, 63)

static void compress(unsigned long *state, const unsigned long *block, size_t total, int last) {
  unsigned long v[16];
  for (int i = 0; i < 8; i++) {
    v[i] = state[i], v[i + 8] = START[i];
  }
  v[12] ^= total;
  v[14] ^= last ? ~0UL : 0;
#pragma GCC unroll 12
  for (int round = 0; round < 12; round++) {
    MIX(0, 4, 8, 12, 0), MIX(1, 5, 9, 13, 1), MIX(2, 6, 10, 14, 2), MIX(3, 7, 11, 15, 3);
    MIX(0, 5, 10, 15, 4), MIX(1, 6, 11, 12, 5), MIX(2, 7, 8, 13, 6), MIX(3, 4, 9, 14, 7);
  }
  for (int i = 0; i < 8; i++) {
    state[i] ^= v[i] ^ v[i + 8];
  }
}

struct digest digest_of(const void *bytes, size_t count) {
  unsigned long state[8], block[16];
  __builtin_memcpy(state, START, sizeof state);
  state[0] ^= 0x01010000 | sizeof(struct digest);
  size_t done = 0;
  for (; count - done > sizeof block; done += sizeof block) {
    __builtin_memcpy(block, (const char *)bytes + done, sizeof block);
    compress(state, block, done + sizeof block, 0);
  }
  __builtin_memset(block, 0, sizeof block);
  __builtin_memcpy(block, (const char *)bytes + done, count - done);
  compress(state, block, count, 1);
  return (struct digest){{state[0], state[1], state[2], state[3]}};
}

int same_digest(struct digest one, struct digest other) {
  return !((one.words[0] ^ other.words[0]) | (one.words[1] ^ other.words[1]) |
           (one.words[2] ^ other.words[2]) | (one.words[3] ^ other.words[3]));
}
