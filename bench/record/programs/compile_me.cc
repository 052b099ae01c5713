// Keeps a compiler busy for some seconds, so that its stacks can be recorded.

#include <regex>

int main(int, char** arguments) {
  return std::regex_search(arguments[0], std::regex(arguments[1])) ? 0 : 1;
}
