#include <fmt/format.h>

#include "engine/formula/print/groups/code.hpp"
#include "engine/support/strings.hpp"

namespace gpsr {
namespace {

/// A statement for each group, since one array would pass the limit of 255 continuation lines.
constexpr const char* kTableInFortran = R"(
  ! The group's own constant number k, or NaN for an unknown group.
  elemental double precision function predict_group(name, k)
    character(*), intent(in) :: name
    integer, intent(in) :: k
    character(len(name)) :: text
    double precision :: number, own({})
    call predict_group_key(name, text, number)
    own = ieee_value(0d0, ieee_quiet_nan)
{}    predict_group = own(k)
  end function predict_group
)";

/// Fortran alone would read 1-2 as the number 0.01.
constexpr std::string_view kKeyInFortran = R"(
  ! The letters A to Z match in either case, and numbers by their value. A name that is no number gets a huge one.
  pure subroutine predict_group_key(name, text, number)
    character(*), intent(in) :: name
    character(*), intent(out) :: text
    double precision, intent(out) :: number
    integer :: i, status
    text = adjustl(name)
    do i = 1, len(text)
      if (lge(text(i:i), "A") .and. lle(text(i:i), "Z")) text(i:i) = achar(iachar(text(i:i)) + 32)
    end do
    number = huge(number)
    i = scan(text, "0123456789")
    if (i == 0 .or. verify(trim(text), "0123456789.e+-") > 0) return
    if (scan(text(:i), "+e") > 0 .or. scan(text(len_trim(text):), "e+-") > 0) return
    do i = 2, len(text)
      if (scan(text(i:i), "+-") > 0 .and. text(i - 1:i - 1) /= "e") return
    end do
    read (text, *, iostat=status) number
    if (status /= 0) number = huge(number)
  end subroutine predict_group_key
)";

/// In pieces that fit a line. A literal holds no control character, nor a backslash, which some compilers interpret.
std::string fortran_string(std::string_view text) {
  constexpr std::size_t kBytesOfPiece = 60;
  constexpr std::string_view kJoint = " // &\n        ";
  std::string literal = "\"";
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    if (literal.size() - (literal.rfind('\n') + 1) > kBytesOfPiece && (byte & 0xC0) != 0x80)
      literal += fmt::format("\"{}\"", kJoint);
    const bool is_plain = byte >= ' ' && byte != 0x7F && c != '"' && c != '\\';
    literal += is_plain ? std::string(1, c) : fmt::format("\" // achar({}) // \"", byte);
  }
  return literal + "\"";
}

std::string table_in_fortran(const Equation& equation, std::string (*literal)(double), StatementLines lines) {
  std::string rows;
  for (std::size_t group = 0; group < equation.groups.size(); ++group) {
    const std::optional<double> number = number_in_name(equation.groups[group]);
    // Compilers warn of == between reals.
    const std::string test = number ? fmt::format("number >= {0} .and. number <= {0}", literal(*number))
                                    : "text == " + fortran_string(fold(equation.groups[group]));
    rows += fmt::format("    if ({}) &\n", test) +
            lines("own = [" + listed(values_in_group(equation, group, literal)) + "]", "      ");
  }
  return fmt::format(kTableInFortran, equation.own.size(), rows);
}

}  // namespace

GroupCode groups_in_fortran(const Equation& equation, std::span<const std::string> names,
                            std::string (*literal)(double), StatementLines lines) {
  const std::string inputs = listed(names.first(equation.inputs.size()));
  GroupCode code{.parameters = inputs};
  if (equation.own.empty()) return code;
  const std::string& group = names.back();
  const auto own = names.subspan(equation.inputs.size(), equation.own.size());
  code.parameters += (inputs.empty() ? "" : ", ") + group;
  code.statements += lines("character(*), intent(in) :: " + group, "    ");
  code.statements += lines("double precision :: " + listed(own), "    ");
  for (std::size_t k = 0; k < own.size(); ++k)
    code.statements += lines(fmt::format("{} = predict_group({}, {})", own[k], group, k + 1), "    ");
  code.definitions = table_in_fortran(equation, literal, lines) + std::string(kKeyInFortran);
  return code;
}

}  // namespace gpsr
