#include "tests/fuzz/targets.hpp"

#include <sys/mman.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <set>
#include <sstream>
#include <stdexcept>

#include "engine/config/load.hpp"
#include "engine/data/load.hpp"
#include "engine/data/text_columns.hpp"
#include "engine/data/units/parse.hpp"
#include "engine/formula/definitions.hpp"
#include "engine/formula/parse.hpp"
#include "engine/formula/print/text.hpp"
#include "engine/formula/template.hpp"
#include "engine/results/checkpoint.hpp"
#include "engine/search/state.hpp"
#include "kernels/error.hpp"

namespace gpsr::fuzz {
namespace {

void require(bool holds, const char* promise) {
  if (!holds) throw std::logic_error(promise);
}

/// None if `read` refuses its input.
template <class Read>
auto attempt(Read read) -> std::optional<decltype(read())> {
  try {
    return read();
  } catch (const InputError&) {
    return std::nullopt;
  }
}

/// A file in memory, which the next call replaces.
std::string as_file(std::string_view bytes) {
  static const int file = memfd_create("fuzz", MFD_CLOEXEC);
  require(ftruncate(file, 0) == 0 && pwrite(file, bytes.data(), bytes.size(), 0) == std::ssize(bytes), "a file");
  return "/proc/self/fd/" + std::to_string(file);
}

/// With a checksum that holds, or no change would get past it.
std::string resealed(std::string_view bytes) {
  std::string body(bytes.substr(0, bytes.size() - std::min<std::size_t>(bytes.size(), 8)));
  const std::uint64_t sum = crc32_z(0, reinterpret_cast<const Bytef*>(body.data()), body.size());
  for (unsigned shift = 0; shift < 64; shift += 8) body += static_cast<char>(sum >> shift);
  return body;
}

void read_units_of_header(DataConfig choice) {
  choice.units.is_in_header = true;
  if (const std::optional<LoadedSamples> read = attempt([&] { return load_samples(choice); }))
    require(read->samples.units.size() == read->samples.inputs.size() + 1, "each column has a unit");
}

}  // namespace

bool table(std::string_view bytes) {
  DataConfig choice{.path = as_file(bytes), .missing = bytes.size() % 2 == 0 ? Missing::kError : Missing::kDrop};
  if (bytes.size() % 7 == 0) choice.format.header = static_cast<int>(bytes.size() % 3);
  if (bytes.size() % 5 == 0) read_units_of_header(choice);
  const std::optional<LoadedSamples> loaded = attempt([&] { return load_samples(choice); });
  if (!loaded) return false;
  Samples samples = loaded->samples;
  std::set<std::string> symbols;
  for (const Variable& variable : samples.variables) {
    symbols.insert(variable.symbol);
    require(parse(variable.symbol, {&variable.symbol, 1}) == Expression::variable(0), "a symbol is a variable");
  }
  require(symbols.size() == samples.inputs.size(), "each input has a symbol of its own");
  samples.inputs.push_back(samples.target);
  for (const std::vector<double>& column : samples.inputs) {
    require(!column.empty() && column.size() == samples.rows(), "every column has every row");
    require(std::ranges::all_of(column, [](double value) { return std::isfinite(value); }), "values are finite");
  }
  return true;
}

bool new_rows(std::string_view bytes) {
  const std::vector<Variable> variables{{"x", "x"},
                                        {"day", "day", CellKind::kDate, "2024-01-01"},
                                        {"at", "at", CellKind::kTime, "00:00:00"},
                                        {"lid", "lid", CellKind::kBoolean},
                                        {"kind", "kind_elm", CellKind::kCategory, "elm"}};
  const Wanted wanted{
      .names = {"x", "day", "at", "lid", "kind"}, .every_row = true, .text_names = {"day", "at", "lid", "kind"}};
  const auto read = [&] {
    Table table = read_table(as_file(bytes), {}, wanted);
    for (const Variable& variable : variables) {
      for (const std::size_t index : table.matches(variable.column)) {
        convert_as(table, table.columns[index], variable.column, variables, std::nullopt);
        const std::vector<double> values = values_of(variable, table.columns[index]);
        require(values.size() == table.rows(), "every column has every row");
        require(std::ranges::none_of(values, [](double value) { return std::isinf(value); }), "no value is infinite");
      }
    }
    return true;
  };
  return attempt(read).has_value();
}

bool formula(std::string_view bytes) {
  const std::vector<std::string> symbols{"x", "x1", "x10"};
  attempt([&] { return parse_with_parameters(bytes, name_variables(symbols)); });
  const std::optional<Expression> expression = attempt([&] { return parse(bytes, symbols); });
  if (!expression) return false;
  const std::string text = print(*expression, symbols);
  // Printing may pass the limits on length and nesting: a cube root shows its argument twice.
  if (text.size() < 200) require(print(parse(text, symbols), symbols) == text, "what is printed reads back");
  return true;
}

bool definitions(std::string_view bytes) {
  std::vector<std::pair<std::string, std::string>> typed;
  std::istringstream lines{std::string(bytes)};
  for (std::string head, text; std::getline(lines, head, '=') && std::getline(lines, text);)
    typed.emplace_back(head, text);
  const std::optional<Definitions> read = attempt([&] { return parse_definitions(typed); });
  if (!read) return false;
  for (const Definition& definition : *read) {
    require(definition.body.size() <= kMaxDefinitionNodes, "a body is within the limit");
    for (const Expression::Node& node : definition.body.nodes()) {
      require(!is_defined(node.op), "a body is written out");
      require(node.op != Op::kVariable || node.index < std::ssize(definition.arguments), "a body reads its arguments");
    }
  }
  return true;
}

bool outer_form(std::string_view bytes) {
  static const std::vector<Variable> variables = name_variables(std::vector<std::string>{"a", "b", "T (K)"});
  static const Definitions known = parse_definitions(
      std::vector<std::pair<std::string, std::string>>{{"bump(u)", "exp(-u**2)"}, {"mix(u, v, w)", "u*v + (1 - u)*w"}});
  const std::optional<Template> read = attempt([&] { return parse_template(bytes, variables, known); });
  if (!read) return false;
  require(read->functions.size() <= kMaxUnknownFunctions && read->constants.size() <= kMaxNamedConstants,
          "a template is within the limits");
  const std::optional<Expression> whole = read->filled(std::vector(read->functions.size(), Expression::variable(0)));
  require(whole && written_out(*whole, known), "the plainest parts give a tree");
  for (const Expression::Node& node : whole->nodes())
    require(node.op != Op::kVariable || node.index < read->inputs, "no call is left");
  return true;
}

bool unit(std::string_view bytes) {
  const std::optional<Unit> read = attempt([&] { return parse_unit(bytes); });
  if (!read) return false;
  require(std::isnormal(read->scale) && read->scale > 0 && std::isfinite(read->offset), "a unit has a size");
  require(std::ranges::all_of(read->dimension, [](double power) { return std::isfinite(power); }), "powers are finite");
  require(parse_unit(read->text).dimension == read->dimension, "its text reads back");
  return true;
}

bool config(std::string_view bytes) {
  const std::optional<Config> read = attempt([&] { return make_config(read_json(as_file(bytes)), {"c", {}}); });
  if (!read) return false;
  const Json resolved = config_to_json(*read);
  require(config_to_json(make_config(resolved, {"c", {}})) == resolved, "a resolved config reads back");
  return true;
}

bool checkpoint(std::string_view bytes) {
  const std::optional<Checkpoint> read = attempt([&] { return decode_checkpoint(resealed(bytes), "c"); });
  if (!read) return false;
  require(decode_checkpoint(encode_checkpoint(read->header, read->state), "c").state == read->state, "it reads back");
  const MemberLimits widest{.size = kMaxNodes, .complexity = kMaxNodes, .variables = 4, .may_be_empty = true};
  for (const auto& section : read->state) attempt([&] { return decode_members(read->state, section.first, widest); });
  return attempt([&] { return make_config(parse_json(read->header.config, "c"), {"c", {}}); }).has_value();
}

}  // namespace gpsr::fuzz
