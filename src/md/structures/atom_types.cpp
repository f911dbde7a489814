#include "md/structures/atom_types.hpp"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <functional>
#include <iterator>
#include <optional>
#include <set>

#include "md/structures/line_reader.hpp"
#include "md/structures/numbers.hpp"
#include "xp/detail/elements.hpp"

namespace xp::detail::md {
namespace {

using Source = TypeNote::Source;

constexpr const char* from_option = "from --types";
constexpr const char* from_model = "the model's order, since the input names no elements";

[[noreturn]] void ask_for_types(const std::string& place, const std::string& reason) {
  refuse_file(place, reason + "; name each type's element with --types");
}

std::set<std::int64_t> used_types(const InputTypes& types) {
  return {types.numbers.begin(), types.numbers.end()};
}

template <class Names>
std::string listed(const Names& names, const char* separator) {
  std::string text;
  for (const auto& name : names) text.append(text.empty() ? "" : separator).append(name);
  return text;
}

bool model_has(const Potential& model, std::string_view name) {
  return std::ranges::count(model.elements(), name) > 0;
}

std::string lacked_by(const Potential& model) {
  return ", and the model has only " + listed(model.elements(), " ");
}

/// `own` is the type's place among the input's. It settles a name that the model has twice.
int place_of(const Potential& model, const std::string& name, std::int64_t own) {
  return own < std::ssize(model.elements()) && model.elements()[own] == name ? static_cast<int>(own)
                                                                             : model.type_of(name);
}

TypeMapping by_names(const InputTypes& types, std::int64_t first,
                     const std::vector<std::string>& names, const std::string& source,
                     const Potential& model) {
  TypeMapping mapping{{}, source};
  const std::string origin = " (" + source + ")";
  const auto refuse = [&](std::int64_t type, const std::string& finding, const std::string& rest) {
    ask_for_types(types.file, "atom type " + std::to_string(type) + finding + origin + rest);
  };
  for (const std::int64_t type : used_types(types)) {
    if (type - first >= std::ssize(names))
      refuse(type, " has no element among " + listed(names, " "), "");
    const std::string& name = names[type - first];
    if (!model_has(model, name)) refuse(type, " is " + in_quotes(name), lacked_by(model));
    mapping.places[type] = place_of(model, name, type - first);
  }
  return mapping;
}

/// Weighs the labels, comments and masses of a data file.
class Notes {
 public:
  Notes(const std::string& file, const std::vector<TypeNote>& notes, const Potential& model)
      : file_(file),
        model_(model),
        names_elements_(std::ranges::any_of(model.elements(), may_stand_for_an_element)) {
    for (const TypeNote& note : notes) {
      by_type_[note.type].push_back(&note);
      if (!note.name.empty()) types_called_[note.name].insert(note.type);
      if (note.source != Source::masses) continue;
      if (note.type < 1 || !parse_real(note.mass)) fail(note, "expected an atom type and its mass");
      masses_.push_back(&note);
    }
    has_true_masses_ = names_elements_ && !are_placeholders();
  }

  /// The place in the model's elements that the file gives the type, if it gives one.
  std::optional<int> place_of_type(std::int64_t type) {
    const TypeNote* named = naming_note(type);
    std::optional<int> place;
    if (named != nullptr) {
      place = place_among({named->name}, *named, " is " + in_quotes(named->name));
      sources_.insert(named->source == Source::label ? "labels" : "comments");
    }
    for (const TypeNote* note : by_type_[type]) {
      if (note->source == Source::masses && has_true_masses_) weigh(*note, named, place);
    }
    if (!place) refuse_what_is_unclear(type);
    return place;
  }

  bool has_true_masses() const { return has_true_masses_; }
  std::string source() const { return "from the file's " + listed(sources_, " and "); }

 private:
  [[noreturn]] void fail(const TypeNote& note, const std::string& reason) const {
    ask_for_types(file_ + ":" + std::to_string(note.line), reason);
  }

  static std::string subject(const TypeNote& note) {
    return "atom type " + std::to_string(note.type);
  }
  static double mass_of(const TypeNote* note) { return *parse_real(note->mass); }
  static bool is_rounded(const TypeNote* note) {
    return mass_of(note) == std::round(mass_of(note));
  }

  /// LAMMPS wants masses even where they have no effect. People then give every type one whole
  /// number, or its own number.
  bool are_placeholders() const {
    const auto is_own_number = [](const TypeNote* note) {
      return mass_of(note) == static_cast<double>(note->type);
    };
    const auto is_the_first = [&](const TypeNote* note) {
      return is_rounded(note) && mass_of(note) == mass_of(masses_.front());
    };
    return std::ranges::all_of(masses_, is_own_number) ||
           (masses_.size() > 1 && std::ranges::all_of(masses_, is_the_first));
  }

  /// The first note that calls the type by a name of the model or of an element. All must agree.
  const TypeNote* naming_note(std::int64_t type) {
    const TypeNote* first = nullptr;
    for (const TypeNote* note : by_type_[type]) {
      if (!model_has(model_, note->name) && !(names_elements_ && is_element(note->name))) continue;
      if (first == nullptr) first = note;
      if (note->name != first->name)
        fail(*note, subject(*note) + " is " + in_quotes(note->name) + " here, but " +
                        in_quotes(first->name) + " on line " + std::to_string(first->line));
    }
    return first;
  }

  /// The one type of the model that has one of the names, or else that may stand for one. Among
  /// several types of one element, the model's order decides if it can.
  int place_among(const std::vector<std::string_view>& names, const TypeNote& note,
                  const std::string& finding) const {
    std::vector<int> places;
    std::set<std::string_view> matched;
    const auto collect = [&](const auto& fits) {
      for (int place = 0; place < std::ssize(model_.elements()); ++place) {
        for (const std::string_view name : names) {
          if (!fits(model_.elements()[place], name)) continue;
          places.push_back(place);
          matched.insert(name);
        }
      }
    };
    collect(std::equal_to<std::string_view>());
    if (places.empty()) collect(may_stand_for);
    if (places.empty()) fail(note, subject(note) + finding + lacked_by(model_));
    if (places.size() == 1) return places.front();
    if (matched.size() == 1 && std::ranges::count(places, note.type - 1) > 0)
      return static_cast<int>(note.type - 1);
    fail(note, subject(note) + finding + ", and the model has more than one such type");
  }

  /// Checks a name against the mass, or takes the place from it.
  void weigh(const TypeNote& note, const TypeNote* named, std::optional<int>& place) {
    std::vector<std::string_view> candidates = elements_of_mass(mass_of(&note));
    if (candidates.empty()) return;
    const std::string finding = " has the mass of " + listed(candidates, " or ");
    if (named != nullptr) {
      if (is_element(named->name) && std::ranges::count(candidates, named->name) == 0)
        fail(note, subject(note) + finding + ", but is called " + in_quotes(named->name));
      return;
    }
    // A model with its own type for deuterium means it to be used.
    if (candidates.back() == "H" && model_has(model_, candidates.front())) candidates.resize(1);
    place = place_among(candidates, note, finding);
    sources_.insert("masses");
    const TypeNote* other = first_weighed_.emplace(*place, &note).first->second;
    if (other->type != note.type && is_rounded(other) && is_rounded(&note))
      fail(note, subject(note) + " and " + subject(*other) + " would both be " +
                     model_.elements()[*place] + ", by masses that may be placeholders");
  }

  /// Called for a type that nothing has identified.
  void refuse_what_is_unclear(std::int64_t type) {
    for (const TypeNote* note : by_type_[type]) {
      // A force field's OW or HW shows that the types have a meaning, but not which. A word that
      // every type has is not a name.
      const bool is_name = !note->name.empty() &&
                           std::isalpha(static_cast<unsigned char>(note->name[0])) != 0 &&
                           types_called_[note->name].size() == 1 && types_called_.size() > 1;
      if (note->source == Source::label || (is_name && names_elements_))
        fail(*note, subject(*note) + " is called " + in_quotes(note->name) + lacked_by(model_));
    }
    if (masses_.size() == 1 && mass_of(masses_[0]) == 1 && model_has(model_, "H") &&
        model_.elements()[0] != "H")
      fail(*masses_[0], "the mass 1 may be that of H, or a placeholder");
  }

  const std::string& file_;
  const Potential& model_;
  /// A model may call its types Type_0 and Type_1, and then no symbol or mass tells them apart.
  bool names_elements_;
  bool has_true_masses_ = false;
  std::vector<const TypeNote*> masses_;
  std::map<std::int64_t, std::vector<const TypeNote*>> by_type_;
  std::map<std::string, std::set<std::int64_t>> types_called_;
  /// For each of the model's types, the first mass that led to it.
  std::map<int, const TypeNote*> first_weighed_;
  std::set<std::string> sources_;
};

/// ASE numbers the elements in alphabetical order unless told otherwise, and does not say which.
std::string warning_about_ase(const Description& description, std::size_t used,
                              const Potential& model) {
  if (description.title.find("written by ASE") == std::string::npos) return {};
  std::vector<std::string> sorted = model.elements();
  std::ranges::sort(sorted);
  const bool uses_all = used == sorted.size();
  if (uses_all && sorted == model.elements()) return {};
  return "this file of ASE's does not say which element a type is. Unless it was written with "
         "specorder, its types are in alphabetical order and these results are WRONG: pass "
         "--types" +
         (uses_all ? " " + listed(sorted, ",") : std::string()) + ", or write it with masses=True";
}

}  // namespace

TypeMapping map_folder_types(const InputTypes& types, const std::vector<std::string>& names,
                             const Potential& model) {
  if (!types.given_names.empty()) return by_names(types, 0, types.given_names, from_option, model);
  if (!names.empty()) return by_names(types, 0, names, "from type_map.raw", model);
  return by_names(types, 0, model.elements(), from_model, model);
}

TypeMapping map_species(const InputTypes& types, const std::vector<std::string>& species,
                        const Potential& model) {
  if (!types.given_names.empty()) return by_names(types, 0, types.given_names, from_option, model);
  std::vector<std::string> names = species;
  for (std::string& name : names) {
    std::vector<std::string> alike;
    std::ranges::copy_if(model.elements(), std::back_inserter(alike), [&](const std::string& own) {
      return is_element(name) ? may_stand_for(own, name)
                              : in_lower_case(own) == in_lower_case(name);
    });
    if (!model_has(model, name) && alike.size() == 1) name = alike.front();
  }
  return by_names(types, 0, names, "from the species", model);
}

TypeMapping map_data_file_types(const InputTypes& types, const Description& description,
                                const Potential& model) {
  if (!types.given_names.empty()) return by_names(types, 1, types.given_names, from_option, model);

  Notes notes(types.file, description.notes, model);
  TypeMapping told;
  std::optional<std::int64_t> untold;
  for (const std::int64_t type : used_types(types)) {
    if (const std::optional<int> place = notes.place_of_type(type)) {
      told.places[type] = *place;
    } else {
      untold = untold.value_or(type);
    }
  }
  told.source = notes.source();
  if (!untold) return told;

  if (std::ranges::any_of(told.places,
                          [](const auto& pair) { return pair.second != pair.first - 1; }))
    ask_for_types(types.file, "nothing says which element atom type " + std::to_string(*untold) +
                                  " is, and the other types are not in the model's order");
  TypeMapping mapping = by_names(types, 1, model.elements(), from_model, model);
  if (told.places.empty()) {
    mapping.warning =
        notes.has_true_masses()
            ? "the file's masses are those of no element; check the types above, or pass --types"
            : warning_about_ase(description, mapping.places.size(), model);
  } else {
    mapping.source = told.source + ", and for the rest the model's order";
  }
  return mapping;
}

}  // namespace xp::detail::md
