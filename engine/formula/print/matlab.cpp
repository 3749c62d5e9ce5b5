#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "engine/formula/print/exports.hpp"
#include "engine/formula/print/source.hpp"
#include "engine/support/strings.hpp"

namespace gpsr {
namespace {

constexpr std::size_t kLongestMatlabName = 63;

/// The keywords of MATLAB and Octave, and the names that `predict` itself uses.
constexpr std::string_view kTakenInMatlab =
    "arguments break case catch char classdef continue do double else elseif end end_try_catch end_unwind_protect "
    "endarguments endclassdef endenumeration endevents endfor endfunction endif endmethods endparfor endproperties "
    "endspmd endswitch endwhile for function global if otherwise parfor persistent predict prediction return spmd "
    "switch try until unwind_protect unwind_protect_cleanup varargin varargout while";

constexpr std::array<HelperFunction, 10> kHelpersInMatlab{{
    {"within", R"(
function a = within(a, low, high)
  % NaN outside a function's domain, where its value would be complex.
  a(a < low | a > high) = NaN;
end
)"},
    {"predict_pow", R"(
function y = predict_pow(a, b)
  y = abs(a).^b.*(1 - 2*(a < 0 & mod(b, 2) == 1));
  y(isnan(a) | isnan(b) | (a < 0 & b ~= fix(b))) = NaN;
end
)"},
    {"predict_min", R"(
function y = predict_min(a, b)
  y = min(a, b);
  y(isnan(a) | isnan(b)) = NaN;
end
)"},
    {"predict_max", R"(
function y = predict_max(a, b)
  y = max(a, b);
  y(isnan(a) | isnan(b)) = NaN;
end
)"},
    {"predict_step", R"(
function y = predict_step(a)
  y = (sign(a) + 1)/2;
end
)"},
    {"predict_mod", R"(
function y = predict_mod(a, b)
  % NaN for a divisor of 0, where mod gives the dividend.
  y = mod(a, b) + 0./b;
end
)"},
    {"predict_days", R"(
function y = predict_days(dates, origin)
  % Of serial date numbers, datetimes, or text such as 2024-03-04 or 2024-03-04 09:30.
  if isnumeric(dates)
    y = double(dates);
  elseif isa(dates, 'datetime')
    y = datenum(dates);
  elseif any(cellfun(@isempty, regexp(cellstr(dates), '^\d{4}-\d\d-\d\d', 'once')))
    error('Write dates as 2024-03-04, since another order of day and month could be misread.');
  else
    y = cellfun(@datenum, regexprep(cellstr(dates), '(\d)T(\d)', '$1 $2'));
  end
  y = y - datenum(origin, 'yyyy-mm-dd');
end
)"},
    {"predict_seconds", R"(
function y = predict_seconds(clock)
  % Of seconds, durations, or text such as 14:30 or 14:30:05.
  if isnumeric(clock)
    y = double(clock);
  elseif isa(clock, 'duration')
    y = seconds(clock);
  else
    y = cellfun(@(text) [3600, 60, 1]*sscanf([strtrim(text), ':0'], '%f:', 3), cellstr(clock));
  end
end
)"},
    {"predict_truth", R"(
function y = predict_truth(flags)
  % Of logicals, numbers, or the words true, false, yes and no. Other text is NaN.
  if isnumeric(flags) || islogical(flags)
    y = double(flags);
  else
    words = lower(strtrim(cellstr(flags)));
    y = double(ismember(words, {'true', 'yes', '1'}));
    y(~y & ~ismember(words, {'false', 'no', '0'})) = NaN;
  end
end
)"},
    {"predict_indicator", R"(
function y = predict_indicator(values, category)
  y = double(strcmpi(strtrim(cellstr(values)), category));
end
)"},
}};

bool is_taken_in_matlab(std::string_view name) {
  return is_among(name, kTakenInMatlab) || std::ranges::count(kHelpersInMatlab, name, &HelperFunction::name) > 0;
}

/// Such a literal has no escapes, and cannot hold a line break.
std::string character_vector(std::string_view text) {
  std::string literal = "'";
  bool has_pieces = false;
  for (const unsigned char c : text) {
    has_pieces = has_pieces || c < ' ';
    literal += c < ' ' ? fmt::format("', char({}), '", c) : std::string(c == '\'' ? 2 : 1, static_cast<char>(c));
  }
  return has_pieces ? "[" + literal + "']" : literal + "'";
}

std::string numbers_in_matlab(const Variable& input, const std::string& argument) {
  switch (input.kind) {
    case CellKind::kDate:
      return fmt::format("predict_days({}, {})", argument, character_vector(input.reference));
    case CellKind::kTime:
      return fmt::format("predict_seconds({})", argument);
    case CellKind::kBoolean:
      return fmt::format("predict_truth({})", argument);
    case CellKind::kCategory:
      return fmt::format("predict_indicator({}, {})", argument, character_vector(input.reference));
    case CellKind::kNumber:
      break;
  }
  // Arithmetic on an integer type would round at each step.
  return fmt::format("double({})", argument);
}

}  // namespace

std::string matlab_source(const Equation& equation) {
  const ColumnArguments arguments = column_arguments(equation.inputs, {.functions = &Notations::matlab,
                                                                       .is_taken = is_taken_in_matlab,
                                                                       .starts_with_letter = true,
                                                                       .longest = kLongestMatlabName});
  std::string body;
  for (std::size_t i = 0; i < equation.inputs.size(); ++i) {
    body += fmt::format("  {} = {};\n", arguments.input_names[i],
                        numbers_in_matlab(equation.inputs[i], arguments.of_input[i]));
  }
  const Language matlab{&Notations::matlab, [](double size) { return format_number(size); }};
  body += "  prediction = " + print(equation.expression, arguments.input_names, matlab) + ";\n";
  return fmt::format("{}\nfunction prediction = predict({})\n{}end\n{}",
                     legend(equation.target, arguments.columns, "%"), listed(symbols_of(arguments.columns)), body,
                     helpers_for(body, kHelpersInMatlab));
}

}  // namespace gpsr
