#include "engine/data/units/database.hpp"

#include <sys/mman.h>
#include <udunits2.h>
#include <unistd.h>

#include <algorithm>
#include <clocale>
#include <memory>
#include <mutex>
#include <stdexcept>
#include <string_view>
#include <udunits_database.hpp>

namespace gpsr {
namespace {

using UdunitsUnit = std::unique_ptr<ut_unit, decltype(&ut_free)>;

/// Held around every use of UDUNITS, which has global state, prints its errors, and reads numbers by the locale.
class UdunitsLock {
 public:
  UdunitsLock() : lock_(mutex()), handler_(ut_set_error_message_handler(ut_ignore)), locale_(uselocale(c_locale())) {}
  UdunitsLock(const UdunitsLock&) = delete;
  UdunitsLock& operator=(const UdunitsLock&) = delete;
  ~UdunitsLock() {
    uselocale(locale_);
    ut_set_error_message_handler(handler_);
  }

 private:
  static std::mutex& mutex() {
    static std::mutex shared;
    return shared;
  }

  static locale_t c_locale() {
    static auto* const locale = newlocale(LC_ALL_MASK, "C", nullptr);
    return locale;
  }

  std::scoped_lock<std::mutex> lock_;
  ut_error_message_handler handler_;
  locale_t locale_;
};

/// UDUNITS reads only from a path, so it gets that of a file in memory.
const ut_system* load_udunits() {
  const std::string_view xml = kUdunitsDatabase;
  const int file = memfd_create("udunits", MFD_CLOEXEC);
  const bool is_written = file >= 0 && write(file, xml.data(), xml.size()) == std::ssize(xml);
  const ut_system* system = is_written ? ut_read_xml(("/proc/self/fd/" + std::to_string(file)).c_str()) : nullptr;
  if (file >= 0) close(file);
  if (system == nullptr) throw std::runtime_error("the database of units could not be loaded. It needs /proc.");
  return system;
}

const ut_system* udunits(const UdunitsLock& /*held*/) {
  static const ut_system* const system = load_udunits();
  return system;
}

/// The radian is a base unit to UDUNITS, and a pure number here.
void add_base_unit(const ut_unit* base, int power, Unit& unit) {
  const char* const symbol = ut_get_symbol(base, UT_ASCII);
  const auto* const place = std::ranges::find(kBaseUnits, std::string_view(symbol != nullptr ? symbol : ""));
  if (place != kBaseUnits.end()) unit.dimension[place - kBaseUnits.begin()] += power;
}

/// Its argument is the Unit to fill in.
const ut_visitor kUnitVisitor{
    .visit_basic =
        [](const ut_unit* base, void* unit) {
          add_base_unit(base, 1, *static_cast<Unit*>(unit));
          return UT_SUCCESS;
        },
    .visit_product =
        [](const ut_unit*, int count, const ut_unit* const* bases, const int* powers, void* unit) {
          for (int i = 0; i < count; ++i) add_base_unit(bases[i], powers[i], *static_cast<Unit*>(unit));
          return UT_SUCCESS;
        },
    .visit_galilean =
        [](const ut_unit*, double scale, const ut_unit* product, double origin, void* unit) {
          static_cast<Unit*>(unit)->scale = scale;
          static_cast<Unit*>(unit)->offset = scale * origin;
          return ut_accept_visitor(product, &kUnitVisitor, unit);
        },
    .visit_timestamp = [](const ut_unit*, const ut_unit*, double, void*) { return UT_VISIT_ERROR; },
    .visit_logarithmic = [](const ut_unit*, double, const ut_unit*, void*) { return UT_VISIT_ERROR; },
};

}  // namespace

bool is_in_udunits(const std::string& name) {
  const UdunitsLock lock;
  return UdunitsUnit(ut_get_unit_by_symbol(udunits(lock), name.c_str()), ut_free) ||
         UdunitsUnit(ut_get_unit_by_name(udunits(lock), name.c_str()), ut_free);
}

std::optional<Unit> read_with_udunits(const std::string& text) {
  const UdunitsLock lock;
  const UdunitsUnit parsed(ut_parse(udunits(lock), text.c_str(), UT_UTF8), ut_free);
  Unit unit{.text = text};
  if (!parsed || ut_accept_visitor(parsed.get(), &kUnitVisitor, &unit) != UT_SUCCESS) return std::nullopt;
  return unit;
}

}  // namespace gpsr
