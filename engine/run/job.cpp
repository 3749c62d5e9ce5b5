#include "engine/run/job.hpp"

#include <new>
#include <stdexcept>
#include <vector>

#include "engine/config/load.hpp"
#include "kernels/error.hpp"

namespace gpsr {
namespace {

Message encode_samples(const Samples& samples) {
  Message message{{"target", encode<double>(samples.target)}, {"weights", encode<double>(samples.weights)}};
  for (std::size_t i = 0; i < samples.inputs.size(); ++i) {
    message["name" + std::to_string(i)] = encode<char>(samples.variables[i].column);
    message["symbol" + std::to_string(i)] = encode<char>(samples.variables[i].symbol);
    message["input" + std::to_string(i)] = encode<double>(samples.inputs[i]);
  }
  if (samples.groups.is_set()) message["groups"] = encode<int>(samples.groups.of_row);
  for (std::size_t i = 0; i < samples.units.size(); ++i) {
    const Unit& unit = samples.units[i];
    std::vector<double> numbers(unit.dimension.begin(), unit.dimension.end());
    numbers.insert(numbers.end(), {unit.scale, unit.offset});
    message["unit" + std::to_string(i)] = encode<double>(numbers);
  }
  if (samples.has_error_bars) message["error_bars"] = {};
  return message;
}

Samples decode_samples(const Message& message) {
  Samples samples{.target = decode<double>(message, "target"), .weights = decode<double>(message, "weights")};
  for (int i = 0; message.contains("name" + std::to_string(i)); ++i) {
    samples.variables.push_back(
        {text_in(message, "name" + std::to_string(i)), text_in(message, "symbol" + std::to_string(i))});
    samples.inputs.push_back(decode<double>(message, "input" + std::to_string(i)));
  }
  // A helper prints nothing, so it needs no names for these.
  if (message.contains("groups")) {
    samples.groups.of_row = decode<int>(message, "groups");
    samples.groups.names.resize(std::ranges::max(samples.groups.of_row) + 1);
  }
  for (int i = 0; message.contains("unit" + std::to_string(i)); ++i) {
    const std::vector<double> numbers = decode<double>(message, "unit" + std::to_string(i), kBaseUnits.size() + 2);
    Unit& unit = samples.units.emplace_back(Unit{.scale = numbers[kBaseUnits.size()], .offset = numbers.back()});
    std::copy_n(numbers.begin(), kBaseUnits.size(), unit.dimension.begin());
  }
  samples.has_error_bars = message.contains("error_bars");
  return samples;
}

SearchState part_of(const SearchState& state, int helper) {
  const std::string prefix = section_prefix(helper);
  SearchState part;
  for (const auto& [name, section] : state) {
    if (name.starts_with(prefix)) part[name.substr(prefix.size())] = section;
  }
  return part;
}

}  // namespace

void send_job(Peers& peers, const Config& config, const Samples& samples, const SearchState* resume, double seconds) {
  Message common = encode_samples(samples);
  common["config"] = encode<char>(config_text(config));
  common["seconds"] = encode<double>({&seconds, 1});
  for (int helper = 1; helper < peers.size(); ++helper) {
    hear_from(peers, helper);
    peers.answer(helper, common);
    hear_from(peers, helper);
    peers.answer(helper, resume != nullptr ? part_of(*resume, helper) : Message());
  }
}

SearchJob await_job(Peers& peers) {
  const Message common = peers.ask({});
  SearchJob job{.config = config_from_text(text_in(common, "config"), {"the config of rank 0", {}}),
                .samples = decode_samples(common),
                .seconds = decode<double>(common, "seconds", 1)[0]};
  if (Message state = peers.ask({}); !state.empty()) job.resume = std::move(state);
  return job;
}

void report_failure(Peers& peers, const std::exception& failure) {
  const bool is_input = dynamic_cast<const InputError*>(&failure) != nullptr;
  const bool is_memory = dynamic_cast<const std::bad_alloc*>(&failure) != nullptr;
  try {
    peers.ask(
        {{is_input ? "refusal" : "failure", encode<char>(std::string(is_memory ? "out of memory" : failure.what()))}});
  } catch (const Dismissed&) {  // NOLINT(bugprone-empty-catch): it is the only answer.
  }
}

Message hear_from(Peers& peers, int helper) {
  Message message = peers.hear(helper);
  const std::string place = "rank " + std::to_string(helper) + ": ";
  if (message.contains("refusal")) throw InputError(place + text_in(message, "refusal"));
  if (message.contains("failure")) throw std::runtime_error(place + text_in(message, "failure"));
  return message;
}

std::string section_prefix(int helper) { return "rank" + std::to_string(helper) + "."; }

}  // namespace gpsr
