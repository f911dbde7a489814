#include "ghost_rows.hpp"

#include "transfers.hpp"

namespace xp_lammps {
namespace {

// The lists are LAMMPS's own, and checking them would make a device wait.
constexpr xp::IndexOptions trusted{xp::Indices::unchecked};

}  // namespace

xp::Array GhostRows::rows_in(const xp::Array& buffer, std::int64_t count) const {
  return xp::reshape(buffer(xp::slice(count * width())), {count, width()});
}

int GhostRows::pack(const xp::Array& rows, const xp::Array& buffer) const {
  rows_in(buffer, rows.extent(0)).set({xp::ellipsis}, beside(buffer, rows));
  return static_cast<int>(rows.size());
}

int GhostRows::pack_owners(const xp::Array& atoms, const xp::Array& buffer) const {
  return pack(xp::take(rows_, beside(rows_, atoms), 0, trusted), buffer);
}

void GhostRows::unpack_ghosts(int first, int count, const xp::Array& buffer) const {
  const xp::Array given = beside(rows_, rows_in(buffer, count));
  rows_.set({xp::slice(first, first + count)}, xp::astype(given, rows_.dtype(), {.copy = false}));
}

int GhostRows::pack_ghosts(int first, int count, const xp::Array& buffer) const {
  return pack(rows_(xp::slice(first, first + count)), buffer);
}

void GhostRows::add_to_owners(const xp::Array& atoms, const xp::Array& buffer) const {
  const xp::Array given = beside(rows_, rows_in(buffer, atoms.size()));
  xp::add_at(rows_, beside(rows_, atoms), xp::astype(given, rows_.dtype(), {.copy = false}),
             trusted);
}

}  // namespace xp_lammps
