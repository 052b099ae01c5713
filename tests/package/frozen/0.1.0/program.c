/* Written against the first release's headers. It must never need a change. It
 * passes every struct of options, so each must be accepted at its first size.
 */

#include <stdio.h>
#include <stdlib.h>
#include <tickwell/crash.h>
#include <tickwell/stats.h>
#include <tickwell/tickwell.h>

enum { kMain = 1, kLeaf = 2, kCodeStart = 0x1000 };

static void check(tw_status status) {
  if (status == TW_OK) return;
  puts(tw_last_error());
  exit(1);
}

static tw_function function_at(const char* name, uint32_t line) {
  const tw_function function = {.size = sizeof(function),
                                .name = name,
                                .resource = "app.script",
                                .line = line};
  return function;
}

static void define_functions(tw_vm* vm) {
  const tw_function outer = function_at("main", 1);
  const tw_function leaf = function_at("leaf", 10);
  const tw_function compiled = function_at("compiled", 20);
  const tw_line lines[] = {{0, 20, 0}, {8, 21, 0}};
  const tw_code code = {.size = sizeof(code),
                        .start = kCodeStart,
                        .length = 16,
                        .function = &compiled,
                        .tier = "baseline",
                        .lines = lines,
                        .line_count = 2};
  check(tw_function_define(vm, kMain, &outer));
  check(tw_function_define(vm, kLeaf, &leaf));
  check(tw_code_add(vm, &code));
}

static void add_tick(tw_vm* vm, tw_tick_frame leaf, uint64_t weight_ns,
                     uint32_t state) {
  const tw_tick_frame frames[] = {leaf, {kMain, 2, 0}};
  const tw_tick tick = {.size = sizeof(tick),
                        .frames = frames,
                        .frame_count = 2,
                        .weight_ns = weight_ns,
                        .vm_state = state};
  check(tw_tick_add(vm, &tick));
}

static void use_a_stack(tw_vm* vm) {
  const tw_stack_options options = {.size = sizeof(options),
                                    .shadow_capacity = 4};
  tw_stack* stack = NULL;
  check(tw_stack_create(vm, &options, &stack));
  check(tw_stack_enter(stack));
  tw_push(stack, kMain);
  tw_set_line(stack, 2);
  if (stack->capacity < 4 || stack->frames[0].line != 2) puts("a bad stack");
  tw_pop(stack);
  check(tw_stack_leave(stack));
  tw_stack_destroy(stack);
}

static void print_node(const tw_node* node) {
  printf("%s %s:%d self %d total %d\n", node->name, node->resource,
         (int)node->line, (int)node->self_ns, (int)node->total_ns);
}

static void print_tree(tw_profile* profile) {
  const tw_thread_tree* tree = NULL;
  check(tw_profile_trees(profile, &tree));
  const tw_node* outer = tree->root->first_child;
  print_node(outer);
  for (const tw_node* node = outer->first_child; node;
       node = node->next_sibling) {
    print_node(node);
  }
}

static void keep_size(void* user, const char* text, size_t size) {
  (void)text;
  *(size_t*)user = size;
}

int main(void) {
  const tw_crash_options crash = {.size = sizeof(crash)};
  const tw_vm_options vm_options = {.size = sizeof(vm_options)};
  const tw_profile_options options = {
      .size = sizeof(options), .path = "out.tw", .engine = TW_ENGINE_MANUAL};
  tw_vm* vm = NULL;
  tw_profile* profile = NULL;
  uint32_t parsing = 0;
  size_t dump_size = 0;
  printf("refused: %d\n", (int)tw_profile_start(&options, NULL));
  check(tw_crash_handler_install(&crash));
  check(tw_vm_create(&vm_options, &vm));
  check(tw_vm_state_define("parsing", &parsing));
  check(tw_profile_start(&options, &profile));
  define_functions(vm);
  use_a_stack(vm);
  add_tick(vm, (tw_tick_frame){kLeaf, 11, 0}, 5, parsing);
  add_tick(vm, (tw_tick_frame){kCodeStart + 9, 0, 1}, 7, TW_STATE_SCRIPT);
  check(tw_profile_stop(profile));
  print_tree(profile);
  tw_profile_free(profile);
  check(tw_vm_destroy(vm));
  check(tw_stats_dump(TW_STATS_JSON, keep_size, &dump_size));
  return dump_size == 0;
}
