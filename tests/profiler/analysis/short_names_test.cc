#include "profiler/analysis/short_names.h"

#include <gtest/gtest.h>

#include <random>

namespace tickwell::testing {
namespace {

TEST(ShortNamesTest, DropsTemplateArgumentsParametersAndReturnTypes) {
  const std::pair<const char*, const char*> cases[] = {
      {"work()", "work"},
      {"ns::T<int, std::less<int> >::at(int const&) const &", "ns::T::at"},
      {"std::result<void (*)()>::type std::invoke<void (*)()>(void (*&&)())",
       "std::invoke"},
      {"decltype (({parm#1}.f)()) call<A>(A)", "call"},
      {"(anonymous namespace)::Run(int)", "(anonymous namespace)::Run"},
      {"void (anonymous namespace)::f<1>()", "(anonymous namespace)::f"},
      {"f(int)::{lambda(auto:1)#2}::operator()(int) const",
       "f::{lambda#2}::operator()"},
      {"wait<idle()::<lambda()> >", "wait"},
      {"std::ostream& std::operator<< <char>(std::ostream&)",
       "std::operator<<"},
      {"A<int>::operator<(A<int> const&)", "A::operator<"},
      {"A<int>::operator->() const", "A::operator->"},
      {"bool operator><int>(B<int>)", "operator>"},
      {"operator new[](unsigned long)", "operator new[]"},
      {"A::operator char const*() const", "A::operator char const*"},
      {"name[abi:cxx11](int)", "name"},
      {"Bits<(1>2)>::get()", "Bits::get"},
      {"non-virtual thunk to A::f()", "non-virtual thunk to A::f"},
      {"<alloc::vec::Vec<T,A> as core::ops::Drop>::drop",
       "<alloc::vec::Vec as core::ops::Drop>::drop"},
      {"core::ptr::drop_in_place::<fn() -> u8>", "core::ptr::drop_in_place"},
      {"app::run<T>::{{closure}}", "app::run::{{closure}}"}};
  for (const auto& [name, expected] : cases)
    EXPECT_EQ(ShortName(name), expected);
  const char* name = "int A<int>::f<char>(long) const";
  EXPECT_EQ(ShortName(name, {.parameters = true}), "A::f(long) const");
  EXPECT_EQ(ShortName(name, {.template_arguments = true}), "A<int>::f<char>");
}

TEST(ShortNamesTest, LeavesOtherNamesAlone) {
  for (const char* name :
       {"main.(*Server).Run", "(garbage collector)", "<module>", "A.<init>",
        "thread (12)", "a<b", "f(", "core::num::<impl Display for u32>::fmt"}) {
    EXPECT_EQ(ShortName(name), name);
  }
}

TEST(ShortNamesTest, AnyTextGivesSomeOfItsLettersInOrder) {
  std::mt19937 random(1);
  const char* parts[] = {"a", "<",        ">", "(", ")",     "::",
                         " ", "operator", "-", "]", "[abi:", " const"};
  for (int round = 0; round < 5000; ++round) {
    std::string name;
    for (int i = 1 + random() % 10; i > 0; --i) name += parts[random() % 12];
    const std::string text = ShortName(name, kNameDetails[random() % 4]);
    size_t matched = 0;
    for (const char letter : name) matched += letter == text[matched];
    ASSERT_TRUE(matched > 0 && matched == text.size()) << name;
  }
}

}  // namespace
}  // namespace tickwell::testing
