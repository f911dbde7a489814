#pragma once

// A program's file; docs/program_file.md gives the format.

#include <string>

#include "program/graph.hpp"

namespace xp::detail::program {

/// What a file holds. It is the graph as it was captured, before any pass.
struct Captured {
  Graph graph;
  bool returns_lone_array = false;
};

void save_program(const std::string& path, const Captured& program);
Captured load_program(const std::string& path);

}  // namespace xp::detail::program
