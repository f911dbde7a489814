// A potential's file is that of its energy's program, with one more entry in the metadata.

#include "io/json.hpp"
#include "md/definition.hpp"
#include "program/file.hpp"
#include "program/file_format.hpp"

namespace xp::detail::md {
namespace {

constexpr int potential_version = 1;

// Every entry must be there, and no other, so that nothing that changes the results goes unread.
class SettingsReader {
 public:
  SettingsReader(const char* context, Json document)
      : context_(context), unread_(std::move(document)) {}

  void operator()(const char* key, double& number) { number = real_in(key, take(key)); }
  void operator()(const char* key, int64_t& count) { count = integer_in(context_, key, take(key)); }
  void operator()(const char* key, std::string& text) { text = text_in(context_, key, take(key)); }
  void operator()(const char* key, int& count) {
    const int64_t found = integer_in(context_, key, take(key));
    if (!std::in_range<int>(found)) fail<ValueError>(context_, key, " is out of range");
    count = static_cast<int>(found);
  }
  void operator()(const char* key, bool& flag) {
    const Json value = take(key);
    if (!value.is_boolean()) fail<ValueError>(context_, key, " must be true or false");
    flag = value.get<bool>();
  }
  void operator()(const char* key, DType& dtype) {
    const Json value = take(key);
    if (value != "float32" && value != "float64")
      fail<ValueError>(context_, key, " must be float32 or float64");
    dtype = value == "float32" ? float32 : float64;
  }
  void operator()(const char* key, std::vector<std::string>& names) {
    const Json list = take(key);
    for (const Json& entry : list_in(context_, key, list, most_elements))
      names.push_back(text_in(context_, key, entry));
  }
  void operator()(const char* key, std::vector<double>& numbers) {
    const Json list = take(key);
    for (const Json& entry : list_in(context_, key, list, most_parameters_of_a_kind))
      numbers.push_back(real_in(key, entry));
  }
  void operator()(const char* key, std::optional<TableOptions>& tables) {
    const Json value = take(key);
    if (value.is_null()) return;
    SettingsReader inner(context_, value);
    tables = {0.0, 0.0};
    inner("tolerance", *tables->tolerance);
    inner("shortest", *tables->shortest);
    inner.require_all_read();
  }

  void require_all_read() const {
    if (!unread_.empty())
      fail<ValueError>(context_, "the potential's entry '", unread_.begin().key(), "' is unknown");
  }

 private:
  Json take(const char* key) {
    Json value = member_of(context_, unread_, key);
    unread_.erase(key);
    return value;
  }
  double real_in(const char* key, const Json& value) const {
    if (!value.is_number()) fail<ValueError>(context_, key, " must be a number");
    return value.get<double>();
  }

  const char* context_;
  Json unread_;
};

struct SettingsWriter {
  void operator()(const char* key, const auto& value) { document[key] = value; }
  void operator()(const char* key, DType dtype) { document[key] = name(dtype); }
  void operator()(const char* key, const std::optional<TableOptions>& tables) {
    document[key] =
        tables ? Json{{"tolerance", *tables->tolerance}, {"shortest", *tables->shortest}} : Json();
  }

  Json document{{"version", potential_version}};
};

// The reader and the writer go through this one list.
void for_each_setting(auto& definition, auto& visit) {
  visit("cutoff", definition.cutoff);
  visit("search_radius", definition.search_radius);
  visit("elements", definition.elements);
  visit("dtype", definition.dtype);
  visit("canonical", definition.canonical);
  visit("frame_parameters", definition.frame_parameters);
  visit("default_frame_parameters", definition.default_frame_parameters);
  visit("atom_parameters", definition.atom_parameters);
  visit("takes_first_type", definition.takes_first_type);
  visit("kind", definition.kind);
  visit("remark", definition.remark);
  visit("doubt", definition.doubt);
  visit("refuses", definition.refuses);
  visit("edges_per_chunk", definition.edges_per_chunk);
  visit("tables", definition.tables);
}

}  // namespace

void save_definition(const std::string& path, const Definition& definition) {
  const std::string context = join({"xp::Potential::save: ", path});
  SettingsWriter writer;
  for_each_setting(definition, writer);
  std::string text;
  try {
    text = writer.document.dump();
  } catch (const Json::type_error&) {
    fail<ValueError>(context.c_str(), "the name of an element is not valid UTF-8");
  }
  program::save_program(
      context, path,
      {definition.energy,
       definition.energy.outputs.size() == 1,
       {{"potential", text}, {"potential_checksum", program::checksum_of(text)}}});
}

Definition load_definition(const std::string& path) {
  const std::string place = join({"xp::Potential::load: ", path});
  const char* context = place.c_str();
  program::Captured stored = program::load_program(place, path);
  const auto settings = stored.notes.find("potential");
  if (settings == stored.notes.end()) {
    fail<ValueError>(context,
                     "this is a plain program, with no cutoff or elements; make the file with "
                     "Potential.capture and its save");
  }
  const auto checksum = stored.notes.find("potential_checksum");
  if (checksum != stored.notes.end() && checksum->second != program::checksum_of(settings->second))
    fail<ValueError>(context, "the potential's settings are damaged: their checksum differs");

  SettingsReader reader(context, parse_json(context, "the potential", settings->second));
  int64_t version = 0;
  reader("version", version);
  if (version != potential_version) {
    fail<ValueError>(context, "the potential has format version ", version,
                     ", and this release reads version ", potential_version,
                     "; a newer file needs a newer xp");
  }
  Definition definition{std::move(stored.graph)};
  for_each_setting(definition, reader);
  reader.require_all_read();
  definition.check_settings(context);
  try {
    definition.check_energy(context);
  } catch (const Error& error) {
    // Whatever kind of error a function would get, here the fault lies in the file.
    throw ValueError(error.what());
  }
  return definition;
}

}  // namespace xp::detail::md
