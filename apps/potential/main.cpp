#include "run.hpp"

int main(int argc, char* argv[]) {
  return xp_apps::run_program(XP_PROGRAM_NAME, {argv, static_cast<std::size_t>(argc)});
}
