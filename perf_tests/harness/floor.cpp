#include "harness/floor.hpp"

#include <benchmark/benchmark.h>

#include <Kokkos_Core.hpp>
#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <stdexcept>

#include "harness/device.hpp"

namespace xp_perf {
namespace {

using Word = std::uint64_t;

constexpr std::size_t line_words = 8;
constexpr std::size_t step_lines = 8;
constexpr std::size_t prefetch_lines = 32;
constexpr std::size_t most_streams = 5;
constexpr std::size_t serial_lines = 512;  // Below this a launch costs more than the work.

// An ordinary number as a float or a double, so it slows nothing that later reads the result.
constexpr Word fill_pattern = 0x3F8000003F800000;

struct Stream {
  Word* words = nullptr;
  std::size_t lines = 0;
  bool written = false;
};

struct Streams {
  Kokkos::Array<Stream, most_streams> streams{};
  std::size_t count = 0;
  std::size_t longest = 0;

  void add(const Operand& operand, bool written) {
    if (count == most_streams) throw std::logic_error("the floor has too many operands");
    const std::size_t lines = operand.bytes / (line_words * sizeof(Word));
    streams[count++] = Stream{static_cast<Word*>(operand.device), lines, written};
    longest = std::max(longest, lines);
  }
};

/// One thread's part of a stream.
struct Cursor {
  std::size_t line = 0;
  std::size_t end = 0;
  std::size_t lines_per_step = 0;
};

using LineSums = std::array<Word, line_words>;

// Hardware prefetchers stop at each page boundary.
void prefetch_ahead(const Stream& stream, std::size_t line) {
  __builtin_prefetch(stream.words + std::min(line + prefetch_lines, stream.lines) * line_words);
}

LineSums read_lines(Stream stream, std::size_t begin, std::size_t end, LineSums sums) {
  for (std::size_t line = begin; line < end; ++line) {
    prefetch_ahead(stream, line);
    const Word* const words = stream.words + line * line_words;
    for (std::size_t lane = 0; lane < line_words; ++lane) {
      Word word = 0;
      std::memcpy(&word, words + lane, sizeof(Word));
      sums[lane] ^= word;
    }
  }
  return sums;
}

void write_lines(Stream stream, std::size_t begin, std::size_t end) {
  const Word word = fill_pattern;
  for (std::size_t line = begin; line < end; ++line) {
    prefetch_ahead(stream, line);
    Word* const words = stream.words + line * line_words;
    for (std::size_t lane = 0; lane < line_words; ++lane) {
      std::memcpy(words + lane, &word, sizeof(Word));
    }
  }
}

/// Advances all streams together in short steps, which keeps more memory requests in flight than
/// one stream after another would.
struct HostStreaming {
  Streams all;
  std::size_t parts;

  void operator()(std::size_t part) const {
    const std::size_t steps = all.longest / parts / step_lines + 1;
    std::array<Cursor, most_streams> cursors{};
    for (std::size_t s = 0; s < all.count; ++s) {
      const std::size_t begin = all.streams[s].lines * part / parts;
      const std::size_t end = all.streams[s].lines * (part + 1) / parts;
      cursors[s] = Cursor{begin, end, (end - begin + steps - 1) / steps};
    }
    LineSums sums{};
    for (std::size_t step = 0; step < steps; ++step) {
      for (std::size_t s = 0; s < all.count; ++s) {
        Cursor& cursor = cursors[s];
        const std::size_t stop = std::min(cursor.line + cursor.lines_per_step, cursor.end);
        if (all.streams[s].written) {
          write_lines(all.streams[s], cursor.line, stop);
        } else {
          sums = read_lines(all.streams[s], cursor.line, stop, sums);
        }
        cursor.line = stop;
      }
    }
    Word total = 0;
    for (const Word sum : sums) total ^= sum;
    benchmark::DoNotOptimize(total);
    benchmark::ClobberMemory();
  }
};

/// Two adjacent words of each stream for each thread, so that accesses coalesce.
struct DeviceStreaming {
  struct alignas(2 * sizeof(Word)) Pair {
    Word first;
    Word second;
  };

  Streams all;
  Kokkos::View<Word> sink;

  KOKKOS_FUNCTION void operator()(std::size_t pair) const {
    Word total = 0;
    for (std::size_t s = 0; s < most_streams; ++s) {
      const Stream stream = all.streams[s];
      if (2 * pair >= stream.lines * line_words) continue;
      Pair* const place = reinterpret_cast<Pair*>(stream.words) + pair;
      if (stream.written) {
        *place = Pair{fill_pattern, fill_pattern};
      } else {
        const Pair loaded = *place;
        total += loaded.first ^ loaded.second;
      }
    }
    if (total == ~fill_pattern) sink() = total;  // Keeps the loads alive, and all but never runs.
  }
};

Call stream_on_host(const Streams& all) {
  using Policy =
      Kokkos::RangePolicy<Kokkos::DefaultHostExecutionSpace, Kokkos::IndexType<std::size_t>>;
  if (all.longest < serial_lines) return [whole = HostStreaming{all, 1}] { whole(0); };
  const HostStreaming kernel{all, static_cast<std::size_t>(thread_count())};
  return [kernel] { Kokkos::parallel_for("floor", Policy(0, kernel.parts), kernel); };
}

Call stream_on_device(const Streams& all) {
  using Policy = Kokkos::RangePolicy<Kokkos::IndexType<std::size_t>>;
  const DeviceStreaming kernel{all, Kokkos::View<Word>("floor::sink")};
  const std::size_t pairs = all.longest * line_words / 2;
  return [kernel, pairs] { Kokkos::parallel_for("floor", Policy(0, pairs), kernel); };
}

Call stream_all(const Streams& all) {
  constexpr bool host_backend =
      Kokkos::SpaceAccessibility<Kokkos::DefaultExecutionSpace, Kokkos::HostSpace>::accessible;
  return host_backend ? stream_on_host(all) : stream_on_device(all);
}

}  // namespace

Call streaming_floor(const std::vector<Operand>& reads, const Operand& written) {
  Streams all;
  for (const Operand& operand : reads) all.add(operand, false);
  all.add(written, true);
  return stream_all(all);
}

Call checked_streaming_floor(const Operand& index, const std::vector<Operand>& reads,
                             const Operand& written) {
  Streams checked;
  checked.add(index, false);
  return [check = stream_all(checked), work = streaming_floor(reads, written)] {
    check();
    work();
  };
}

}  // namespace xp_perf
