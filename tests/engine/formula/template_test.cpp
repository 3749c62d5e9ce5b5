// Templates and definitions as users type them.
#include "engine/formula/template.hpp"

#include <gmock/gmock.h>

#include "engine/formula/print/text.hpp"
#include "kernels/error.hpp"

namespace gpsr {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

using Typed = std::vector<std::pair<std::string, std::string>>;

const std::vector<std::string> kColumns{"a", "b", "speed"};

Template template_of(const std::string& text, const Typed& definitions = {}) {
  return parse_template(text, name_variables(kColumns), parse_definitions(definitions));
}

std::string repeated(const std::string& text, int times) {
  std::string all;
  for (int i = 0; i < times; ++i) all += text;
  return all;
}

TEST(Template, FillsEachCallWithItsOwnArguments) {
  const Template form = template_of("F(a) - F(G(b, 2*a))");
  ASSERT_EQ(form.functions.size(), 2);
  EXPECT_THAT(form.functions[1].arguments, ElementsAre("b", "u2"));
  const std::vector<std::string> arguments{"u", "v"};
  const std::vector<Expression> parts{parse("sin(u)", arguments), parse("u/v", arguments)};
  EXPECT_EQ(print(form.filled(parts).value(), kColumns), "sin(a) - sin(b/(2*a))");
}

TEST(Template, AnyOtherUnknownNameIsOneConstantWhereverItStands) {
  EXPECT_THAT(template_of("k*F(a - c) + exp(-k*b) + pi").constants, ElementsAre("k", "c"));
}

TEST(Template, AMistakeIsNamedAtItsCharacter) {
  const std::vector<std::array<const char*, 3>> mistakes{{"F(a) + F(a, b)", "character 8", "2 arguments here"},
                                                         {"F(a) + F", "character 8", "F is a function"},
                                                         {"F(a)*sped", "character 6", "Did you mean \"speed\""},
                                                         {"a + F(z)", "character 7", "is no input"},
                                                         {"k*log2(a)", "character 3", "definitions"},
                                                         {"Exp(a)*k", "character 1", "write exp"},
                                                         {"F(a) + * b", "character 8", "*"}};
  for (const auto& mistake : mistakes) {
    EXPECT_THAT([&] { template_of(mistake[0]); },
                ThrowsMessage<InputError>(AllOf(HasSubstr(mistake[1]), HasSubstr(mistake[2]))));
  }
  EXPECT_THAT([] { template_of("a*b"); }, ThrowsMessage<InputError>(HasSubstr("nothing to find")));
}

TEST(Template, PastALimitIsRefusedWithoutBeingWrittenOut) {
  const Typed twice{{"twice(u)", "u*u"}};
  for (const std::string& text : {repeated("twice(", 60) + "F(a)" + repeated(")", 60), repeated("F(a) + ", 90) + "b",
                                  std::string("A(a)+B(a)+C(a)+D(a)+E(a)+F(a)+G(a)+H(a)+J(a)")}) {
    EXPECT_THAT([&] { template_of(text, twice); },
                ThrowsMessage<InputError>(testing::AnyOf(HasSubstr("limit"), HasSubstr("at most"))));
  }
}

TEST(Definitions, CallEachOtherInAnyOrderAndAreWrittenOut) {
  const Definitions definitions = parse_definitions(Typed{{"dip(x, w)", "1 - bump(x/w)"}, {"bump(u)", "exp(-u**2)"}});
  EXPECT_EQ(print(parse_with_definitions("dip(a, b)", name_variables(kColumns), definitions).expression, kColumns),
            "1 - exp(-(a/b)**2)");
}

TEST(Definitions, AMistakeNamesItsCause) {
  const std::vector<std::pair<Typed, const char*>> mistakes{{{{"f(u)", "u + v"}}, "character 5"},
                                                            {{{"f(u)", "g(u)"}, {"g(u)", "f(u)"}}, "itself"},
                                                            {{{"sin(u)", "u"}}, "sin"},
                                                            {{{"f(u, u)", "u"}}, "twice"},
                                                            {{{"f(u)", "u*u*u*u*u*u"}, {"g(u)", "f(f(f(u)))"}}, "64"}};
  for (const auto& mistake : mistakes)
    EXPECT_THAT([&] { parse_definitions(mistake.first); }, ThrowsMessage<InputError>(HasSubstr(mistake.second)));
}

}  // namespace
}  // namespace gpsr
