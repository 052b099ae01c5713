#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/example/vm.h"

static const struct {
  const char* name;
  int takes;
  int leaves;
} kOpcodes[kReturn + 1] = {
    [kPush] = {NULL, 0, 1},     [kAdd] = {"+", 2, 1},
    [kSubtract] = {"-", 2, 1},  [kMultiply] = {"*", 2, 1},
    [kAnd] = {"and", 2, 1},     [kDup] = {"dup", 1, 2},
    [kDrop] = {"drop", 1, 0},   [kSwap] = {"swap", 2, 2},
    [kLess] = {"<", 2, 1},      [kPrint] = {"print", 1, 0},
    [kCollect] = {"collect"},   [kIf] = {"if", 1, 0},
    [kTimes] = {"times", 1, 0}, [kReturn] = {";"},
};

int Takes(Opcode code) { return kOpcodes[code].takes; }
int Leaves(Opcode code) { return kOpcodes[code].leaves; }

typedef struct Parser {
  Vm* vm;
  Word* word; /* Null between definitions. */
  bool wants_name;
  uint32_t line;
  int open_blocks[kMaxOps];
  int open_count;
  bool is_in_loop;
} Parser;

void Complain(Vm* vm, uint32_t line, const char* message, const char* detail) {
  fprintf(stderr, "%s:%u: %s%s\n", vm->path, line, message, detail);
  vm->has_failed = true;
}

Word* FindWord(Vm* vm, const char* name) {
  for (int i = vm->word_count; i-- > 0;) {
    if (strcmp(vm->words[i].name, name) == 0) return &vm->words[i];
  }
  return NULL;
}

static void Reject(Parser* parser, const char* message, const char* token) {
  Complain(parser->vm, parser->line, message, token);
}

static void Emit(Parser* parser, Opcode code, int32_t operand) {
  Word* word = parser->word;
  word->ops[word->op_count++] = (Op){code, operand, parser->line};
}

static void BeginWord(Parser* parser, const char* name) {
  Vm* vm = parser->vm;
  if (vm->word_count == kMaxWords || strlen(name) >= sizeof(vm->words->name)) {
    return Reject(parser, "too many words, or too long a name: ", name);
  }
  parser->word = &vm->words[vm->word_count++];
  snprintf(parser->word->name, sizeof(parser->word->name), "%s", name);
  parser->word->line = parser->line;
  parser->wants_name = false;
  ReportWord(vm, parser->word);
}

static void EndBlock(Parser* parser) {
  if (parser->open_count == 0) return Reject(parser, "nothing to end", "");
  const int start = parser->open_blocks[--parser->open_count];
  Word* word = parser->word;
  if (word->ops[start].code == kTimes) {
    Emit(parser, kEndTimes, start + 1);
    parser->is_in_loop = false;
  }
  word->ops[start].operand = word->op_count;
}

static void ParseBuiltin(Parser* parser, Opcode code) {
  if (code == kTimes && parser->is_in_loop) {
    return Reject(parser, "put an inner loop in a word of its own", "");
  }
  if (code == kReturn && parser->open_count != 0) {
    return Reject(parser, "an `end` is missing", "");
  }
  if (code == kIf || code == kTimes) {
    parser->open_blocks[parser->open_count++] = parser->word->op_count;
  }
  parser->is_in_loop |= code == kTimes;
  Emit(parser, code, 0);
  if (code == kReturn) parser->word = NULL;
}

static void ParseToken(Parser* parser, const char* token) {
  if (parser->wants_name) return BeginWord(parser, token);
  if (parser->word == NULL) {
    parser->wants_name = true;
    if (strcmp(token, ":") != 0) Reject(parser, "expected `:`, found ", token);
    return;
  }
  if (parser->word->op_count == kMaxOps) {
    return Reject(parser, "too long a word: ", parser->word->name);
  }
  if (strcmp(token, "end") == 0) return EndBlock(parser);
  for (Opcode code = kPush; code <= kReturn; ++code) {
    if (kOpcodes[code].name != NULL &&
        strcmp(token, kOpcodes[code].name) == 0) {
      return ParseBuiltin(parser, code);
    }
  }
  const Word* callee = FindWord(parser->vm, token);
  if (callee != NULL) return Emit(parser, kCall, callee - parser->vm->words);
  char* end = NULL;
  const long number = strtol(token, &end, 10);
  if (*end != '\0' || number != (int32_t)number) {
    return Reject(parser, "neither a word nor a 32-bit number: ", token);
  }
  Emit(parser, kPush, number);
}

void Parse(Vm* vm, void* text) {
  Parser parser = {.vm = vm};
  char* rest = text;
  if (strncmp(rest, "\xEF\xBB\xBF", 3) == 0) rest += 3;
  while (rest != NULL && !vm->has_failed) {
    char* line = strsep(&rest, "\n");
    ++parser.line;
    line[strcspn(line, "\\")] = '\0';
    while (line != NULL && !vm->has_failed) {
      const char* token = strsep(&line, " \t\r");
      if (*token != '\0') ParseToken(&parser, token);
    }
  }
  if (!vm->has_failed && (parser.word != NULL || parser.wants_name)) {
    Reject(&parser, "a `;` is missing", "");
  }
}
