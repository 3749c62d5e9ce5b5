#include <fmt/core.h>

#include "engine/formula/print/groups/code.hpp"
#include "engine/support/strings.hpp"

namespace gpsr {
namespace {

constexpr const char* kTableInMatlab = R"(
function rows = predict_group_table()
  % Each group's name in lower case, the number that it spells, and its {}.
  rows = {{
{}  }};
end
)";

constexpr std::string_view kLookUpInMatlab = R"(
function varargout = predict_group(names)
  % Each own constant, for numbers, logicals or text. It is NaN for an unknown group.
  rows = predict_group_table();
  if islogical(names)
    words = {'false', 'true'};
    names = reshape(words(names + 1), size(names));
  end
  if isnumeric(names)
    [~, place] = ismember(double(names), [rows{:, 2}]);
  else
    text = cellfun(@predict_group_fold, strtrim(cellstr(names)), 'UniformOutput', false);
    numbers = str2double(text);
    numbers(cellfun(@isempty, regexp(text, '^-?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$', 'once'))) = NaN;
    [~, by_number] = ismember(real(numbers), [rows{:, 2}]);
    [~, by_text] = ismember(text, rows(:, 1));
    place = max(by_number, by_text);
  end
  for k = 1:nargout
    values = [NaN, rows{:, 2 + k}];
    varargout{k} = reshape(values(place + 1), size(place));
  end
end

function text = predict_group_fold(text)
  % Only the letters A to Z match in either case.
  capitals = text >= 'A' & text <= 'Z';
  text(capitals) = lower(text(capitals));
end
)";

}  // namespace

GroupCode groups_in_matlab(const Equation& equation, const ColumnArguments& arguments, TextLiteral literal) {
  if (equation.own.empty()) return {};
  std::string rows;
  for (std::size_t group = 0; group < equation.groups.size(); ++group) {
    const std::optional<double> number = number_in_name(equation.groups[group]);
    rows += fmt::format("    {}, {}, {}\n", literal(fold(equation.groups[group])),
                        number ? real_number(*number) : "NaN", listed(values_in_group(equation, group, real_number)));
  }
  const std::string own = listed(std::span(arguments.input_names).last(equation.own.size()));
  return {.statements = fmt::format("  [{}] = predict_group({});\n", own, arguments.of_input.back()),
          .definitions = fmt::format(kTableInMatlab, own_names(equation), rows) + std::string(kLookUpInMatlab)};
}

}  // namespace gpsr
