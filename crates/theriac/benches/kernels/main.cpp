// Hot loops behind the usual abstractions of C++, and the driver for those in `kernels.rs` too.
// Each line that it prints has a kernel's name, its checksum and its time in seconds.

#include <algorithm>
#include <array>
#include <chrono>
#include <cinttypes>
#include <cstdint>
#include <cstdio>
#include <functional>
#include <map>
#include <numeric>
#include <optional>
#include <queue>
#include <string>
#include <string_view>
#include <vector>

extern "C" {
uint64_t adler_chunks(uint32_t size);
uint64_t edit_distance(uint32_t size);
uint64_t histogram(uint32_t size);
uint64_t life(uint32_t size);
uint64_t tree_walk(uint32_t size);
}

namespace {

class Noise {
public:
  uint32_t operator()() {
    state ^= state << 13;
    state ^= state >> 17;
    return state ^= state << 5;
  }

private:
  uint32_t state = 88172645;
};

std::vector<uint32_t> noise(uint32_t size) {
  std::vector<uint32_t> values(size);
  std::generate(values.begin(), values.end(), Noise{});
  return values;
}

uint64_t blur(uint32_t size) {
  std::vector<float> from(size), to(size);
  std::iota(from.begin(), from.end(), 0.0F);
  for (int pass = 0; pass < 4000; pass++) {
    for (size_t i = 1; i + 1 < from.size(); i++)
      to[i] = 0.25F * (from[i - 1] + from[i + 1]) + 0.5F * from[i];
    from.swap(to);
  }
  return static_cast<uint64_t>(from[size - 50]);
}

uint64_t clamped_sum(uint32_t size) {
  const std::vector<uint32_t> values = noise(size);
  uint64_t total = 0;
  for (int limit = 1; limit <= 3000; limit++) {
    auto clamped = [limit](uint32_t value) {
      return std::clamp(static_cast<int>(value) >> 18, -limit, limit);
    };
    total += std::transform_reduce(values.begin(), values.end(), 0, std::plus{}, clamped);
  }
  return total;
}

uint64_t shortest_paths(uint32_t size) {
  using Entry = std::pair<uint64_t, uint32_t>;
  const std::vector<uint32_t> edges = noise(4 * size);
  std::vector<std::optional<uint64_t>> lengths(size);
  std::priority_queue<Entry, std::vector<Entry>, std::greater<>> open;
  for (open.emplace(0, 0); !open.empty();) {
    const auto [length, node] = open.top();
    open.pop();
    if (lengths[node])
      continue;
    lengths[node] = length;
    for (uint32_t edge = 4 * node; edge < 4 * node + 4; edge++)
      open.emplace(length + (edges[edge] >> 24), edges[edge] % size);
  }
  auto add = [](uint64_t sum, const auto &length) { return sum + length.value_or(0); };
  return std::accumulate(lengths.begin(), lengths.end(), uint64_t{0}, add);
}

uint64_t count_tokens(uint32_t size) {
  std::string text;
  for (uint32_t value : noise(size))
    text.append(1 + value % 5, static_cast<char>('a' + (value >> 8) % 26)).push_back(' ');
  std::map<std::string_view, uint64_t> counts;
  for (std::string_view rest = text; !rest.empty();) {
    const size_t end = rest.find(' ');
    counts[rest.substr(0, end)]++;
    rest.remove_prefix(end + 1);
  }
  uint64_t hash = 0;
  for (const auto &[token, count] : counts)
    hash = hash * 31 + count * token.size();
  return hash;
}

template <size_t Side> struct Square {
  std::array<std::array<uint32_t, Side>, Side> rows{};

  Square operator*(const Square &other) const {
    Square product;
    for (size_t row = 0; row < Side; row++)
      for (size_t column = 0; column < Side; column++)
        for (size_t step = 0; step < Side; step++)
          product.rows[row][column] += rows[row][step] * other.rows[step][column];
    return product;
  }
};

uint64_t small_matrices(uint32_t size) {
  Square<3> factor, power;
  Noise next;
  for (auto &row : factor.rows)
    std::generate(row.begin(), row.end(), std::ref(next));
  for (uint32_t round = 0; round < size; round++) {
    power = power * factor;
    power.rows[1][1] += round;
  }
  return power.rows[0][0] + uint64_t{power.rows[1][2]};
}

struct Kernel {
  const char *name;
  uint64_t (*run)(uint32_t);
  // It is volatile so that no optimizer sees the size.
  volatile uint32_t size;
};

} // namespace

int main() {
  const std::array<Kernel, 10> kernels{{
      {"adler-chunks", adler_chunks, 60000},
      {"blur", blur, 8000},
      {"clamped-sum", clamped_sum, 6000},
      {"count-tokens", count_tokens, 200000},
      {"edit-distance", edit_distance, 2500},
      {"histogram", histogram, 40000},
      {"life", life, 160},
      {"shortest-paths", shortest_paths, 40000},
      {"small-matrices", small_matrices, 2000000},
      {"tree-walk", tree_walk, 15},
  }};
  for (const Kernel &kernel : kernels) {
    const auto start = std::chrono::steady_clock::now();
    const uint64_t checksum = kernel.run(kernel.size);
    const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
    std::printf("%s %" PRIx64 " %f\n", kernel.name, checksum, time.count());
  }
}
