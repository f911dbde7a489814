// The command line, and the bridge from interleaved measurements to Google Benchmark's reports.

#include <benchmark/benchmark.h>

#include <algorithm>
#include <cstdlib>
#include <exception>
#include <filesystem>
#include <iostream>
#include <map>
#include <memory>
#include <regex>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "harness/catalogue.hpp"
#include "harness/device.hpp"
#include "harness/export.hpp"
#include "harness/measure.hpp"

namespace xp_perf {
namespace {

constexpr const char* usage =
    "xp_benchmarks [--cliffs] [--small] [--workloads] [--export=FOLDER]\n"
    "  --cliffs         add the cliff shapes, which a --benchmark_filter also reaches\n"
    "  --small          check everything once, at a small size\n"
    "  --workloads      list each workload and its group\n"
    "  --export=FOLDER  write each workload's data to FOLDER/WORKLOAD\n"
    "Names are WORKLOAD/IMPLEMENTATION, as in --benchmark_filter='^add_at_force/'.\n"
    "Google Benchmark's --benchmark_* and Kokkos's --kokkos-* options apply too.\n";

struct Options {
  bool cliffs = false;
  bool small = false;
  bool list = false;
  bool help = false;
  std::string export_folder;
  std::string slowed_workload;
};

/// Removes the options that it knows from the command line.
Options take_options(int& argc, char** argv) {
  const std::string export_prefix = "--export=";
  Options options;
  int kept = 1;
  for (int position = 1; position < argc; ++position) {
    const std::string argument = argv[position];
    if (argument == "--cliffs") {
      options.cliffs = true;
    } else if (argument == "--small") {
      options.small = true;
    } else if (argument == "--workloads") {
      options.list = true;
    } else if (argument == "--help" || argument == "-h") {
      options.help = true;
    } else if (argument.starts_with(export_prefix)) {
      options.export_folder = argument.substr(export_prefix.size());
    } else {
      argv[kept++] = argv[position];
    }
  }
  argc = kept;
  argv[kept] = nullptr;
  if (const char* const slowed = std::getenv("XP_BENCHMARK_SLOWDOWN")) {
    options.slowed_workload = slowed;
  }
  return options;
}

std::string benchmark_name(const Entry& entry, const std::string& implementation) {
  return entry.name + "/" + implementation;
}

/// Applies Google Benchmark's filter here, because a workload's chosen implementations must be
/// known before the first of them runs.
std::vector<Entry> select_entries(const Options& options, const std::string& filter) {
  const bool filtered = !filter.empty() && filter != "all" && filter != ".";
  const bool negated = filter.starts_with('-');
  const std::regex pattern(filtered ? filter.substr(negated ? 1 : 0) : ".", std::regex::extended);
  const bool with_cliffs = options.cliffs || options.small || (filtered && !negated);

  std::vector<Entry> entries = catalogue();
  const auto is_slowed = [&](const Entry& entry) { return entry.name == options.slowed_workload; };
  if (!options.slowed_workload.empty() && std::none_of(entries.begin(), entries.end(), is_slowed)) {
    throw std::invalid_argument("XP_BENCHMARK_SLOWDOWN=" + options.slowed_workload +
                                " is not a workload; see --workloads");
  }
  for (Entry& entry : entries) {
    std::erase_if(entry.implementations, [&](const std::string& implementation) {
      return std::regex_search(benchmark_name(entry, implementation), pattern) == negated;
    });
  }
  std::erase_if(entries, [with_cliffs](const Entry& entry) {
    return entry.implementations.empty() || (entry.group >= Group::cliff && !with_cliffs);
  });
  if (entries.empty())
    throw std::invalid_argument("nothing matches " + filter + "; see --workloads");
  return entries;
}

/// Google Benchmark runs one name after another. The first name of a workload measures all of its
/// implementations together, and the others report what that found.
class WorkloadReport {
 public:
  WorkloadReport(Entry entry, Options options)
      : entry_(std::move(entry)), options_(std::move(options)) {}

  bool failed() const { return failed_; }

  void report(benchmark::State& state, const std::string& implementation) {
    if (!unreported_.contains(implementation)) measure_all();
    const Figure figure = unreported_.at(implementation);
    unreported_.erase(implementation);
    if (!figure.fault.empty()) {
      failed_ = true;
      state.SkipWithError(figure.fault.c_str());
      return;
    }
    while (state.KeepRunning()) state.SetIterationTime(figure.seconds);
    state.counters["spread_percent"] = 100 * figure.spread;
    if (is_xp(implementation)) {
      state.counters["scratch_bytes"] = static_cast<double>(figure.scratch_bytes);
      state.counters["input_bytes"] = input_bytes_;
    }
  }

 private:
  Size size() const {
    if (options_.small) return Size::small;
    return entry_.group == Group::tenfold ? Size::tenfold : Size::normal;
  }

  void measure_all() {
    try {
      const Workload workload = entry_.build(size());
      input_bytes_ = static_cast<double>(input_bytes(workload));
      unreported_ =
          measure(workload, entry_.implementations,
                  {.once = options_.small, .slow_xp = entry_.name == options_.slowed_workload});
      if (!options_.export_folder.empty()) {
        export_workload(workload, std::filesystem::path(options_.export_folder) / entry_.name);
      }
    } catch (const std::exception& error) {
      for (const std::string& name : entry_.implementations) unreported_[name].fault = error.what();
    }
    release_xp_memory();
  }

  Entry entry_;
  Options options_;
  std::map<std::string, Figure> unreported_;
  double input_bytes_ = 0;
  bool failed_ = false;
};

void register_benchmarks(const Entry& entry, WorkloadReport* report) {
  for (const std::string& implementation : entry.implementations) {
    const std::string name = benchmark_name(entry, implementation);
    const auto body = [report, implementation](benchmark::State& state) {
      report->report(state, implementation);
    };
    auto* const registered = benchmark::RegisterBenchmark(name.c_str(), body);
    registered->Iterations(1)->UseManualTime()->Unit(benchmark::kMicrosecond);
  }
}

int run(int argc, char** argv) {
  const Options options = take_options(argc, argv);
  if (options.help) {
    std::cout << usage;
    return EXIT_SUCCESS;
  }
  if (options.list) {
    for (const Entry& entry : catalogue()) {
      std::cout << entry.name << ' ' << group_name(entry.group) << '\n';
    }
    return EXIT_SUCCESS;
  }

  const KokkosScope kokkos(argc, argv);
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return EXIT_FAILURE;
  benchmark::AddCustomContext("xp_backend", backend_name());
  benchmark::AddCustomContext("xp_threads", std::to_string(thread_count()));

  std::vector<std::unique_ptr<WorkloadReport>> reports;
  for (const Entry& entry : select_entries(options, benchmark::GetBenchmarkFilter())) {
    reports.push_back(std::make_unique<WorkloadReport>(entry, options));
    register_benchmarks(entry, reports.back().get());
  }
  benchmark::RunSpecifiedBenchmarks(std::string("."));
  benchmark::Shutdown();

  const auto has_failed = [](const auto& report) { return report->failed(); };
  return std::any_of(reports.begin(), reports.end(), has_failed) ? EXIT_FAILURE : EXIT_SUCCESS;
}

}  // namespace
}  // namespace xp_perf

int main(int argc, char** argv) {
  try {
    return xp_perf::run(argc, argv);
  } catch (const std::exception& error) {
    std::cerr << "xp_benchmarks: " << error.what() << '\n';
    return EXIT_FAILURE;
  }
}
