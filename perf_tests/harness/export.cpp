#include "harness/export.hpp"

#include <cstddef>
#include <fstream>
#include <sstream>
#include <stdexcept>
#include <string>

namespace xp_perf {
namespace {

void write_file(const std::filesystem::path& path, const void* data, std::size_t bytes) {
  std::ofstream file(path, std::ios::binary);
  file.write(static_cast<const char*>(data), static_cast<std::streamsize>(bytes));
  file.close();
  if (!file) throw std::runtime_error("cannot write " + path.string());
}

std::string describe(const Operand& operand) {
  std::ostringstream json;
  json << R"({"name": ")" << operand.name << R"(", "dtype": ")" << operand.dtype
       << R"(", "order": ")" << (operand.column_major ? 'F' : 'C') << R"(", "shape": [)";
  for (std::size_t axis = 0; axis < operand.shape.size(); ++axis) {
    json << (axis > 0 ? ", " : "") << operand.shape[axis];
  }
  json << "]}";
  return json.str();
}

std::string manifest(const Workload& workload) {
  std::ostringstream json;
  json << std::boolalpha << R"({"operation": ")" << workload.operation << R"(", "axis": )"
       << workload.axis << R"(, "restore_between_calls": )" << workload.restore_between_calls
       << R"(, "random": )" << workload.expected.empty() << R"(, "relative_tolerance": )"
       << workload.relative_tolerance << R"(, "absolute_tolerance": )"
       << workload.absolute_tolerance << R"(, "result": )" << describe(workload.result)
       << R"(, "inputs": [)";
  for (std::size_t input = 0; input < workload.inputs.size(); ++input) {
    json << (input > 0 ? ", " : "") << describe(workload.inputs[input]);
  }
  json << "]}\n";
  return json.str();
}

}  // namespace

void export_workload(const Workload& workload, const std::filesystem::path& folder) {
  std::filesystem::create_directories(folder);
  restore_result(workload);  // An in-place destination is one of the inputs.
  for (const Operand& input : workload.inputs) {
    write_file(folder / (input.name + ".bin"), input.host, input.bytes);
  }
  write_file(folder / "expected.bin", workload.expected.data(),
             workload.expected.size() * sizeof(double));
  const std::string json = manifest(workload);
  write_file(folder / "manifest.json", json.data(), json.size());
}

}  // namespace xp_perf
