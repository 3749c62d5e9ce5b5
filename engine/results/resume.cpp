#include "engine/results/resume.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "engine/config/load.hpp"
#include "engine/support/strings.hpp"
#include "kernels/error.hpp"

namespace gpsr {
namespace {

constexpr const char* kWayOut = "or start afresh with --overwrite or another --output";

/// How the file is found and read may change, since the data's hash shows whether the numbers did.
bool may_change(const std::string& key) {
  return key.starts_with("stop.") || key.starts_with("checkpoint.") ||
         is_among(key,
                  "device runner threads output preset pick data.path data.separator data.decimal data.encoding "
                  "data.header data.missing data.date_order");
}

}  // namespace

Config resumed_config(const Checkpoint& checkpoint, const Configure& configure) {
  const Config alone = configure({});
  Config base = config_from_text(checkpoint.header.config, {checkpoint.file, {}});
  Json recorded = config_to_json(base);
  if (config_to_json(alone).at("stop") != config_to_json({}).at("stop")) base.stop = alone.stop;
  base.device = alone.device;
  base.runner = alone.runner;
  base.threads = alone.threads;

  const Config given = configure(base);
  Json merged = config_to_json(given);
  for (const std::string& key : config_keys()) {
    if (may_change(key)) continue;
    const Json& then = value_at(recorded, key);
    Json& now = value_at(merged, key);
    // Columns are found whatever their case.
    if (!now.is_null() && now != "auto" && fold(dump(now)) != fold(dump(then))) {
      throw InputError(fmt::format("{}: {} was {} in this run, and cannot become {}. Put it back, {}.", checkpoint.file,
                                   quote(key), excerpt(dump(then)), excerpt(dump(now)), kWayOut));
    }
    now = then;
  }
  Config config = make_config(merged, {checkpoint.file, {}});
  // As they were typed, for messages.
  config.data.path = given.data.path;
  config.output = given.output;
  return config;
}

void check_same_data(const Checkpoint& checkpoint, const LoadedSamples& data) {
  if (data.hash == checkpoint.header.data_hash) return;
  throw InputError(fmt::format("{}: the data have changed since {} was written (hash {}, then {}). Put them back, {}.",
                               data.config.path.string(), checkpoint.file, data.hash,
                               excerpt(checkpoint.header.data_hash), kWayOut));
}

}  // namespace gpsr
