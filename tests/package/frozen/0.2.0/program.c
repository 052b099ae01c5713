/* Written against the headers of release 0.2. It must never need a change. It
 * passes the structs that grew in that release, and uses its inline functions.
 */

#define _POSIX_C_SOURCE 200809L /* NOLINT(bugprone-reserved-identifier) */

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tickwell/stats.h>
#include <tickwell/tickwell.h>
#include <time.h>

enum { kMain = 1, kLeaf = 2, kCodeStart = 0x1000, kDepth = 500 };

static void check(tw_status status) {
  if (status == TW_OK) return;
  puts(tw_last_error());
  exit(1);
}

static void nap(void) {
  struct timespec left = {0, 5000000};
  while (nanosleep(&left, &left) != 0) continue;
}

static tw_function function_at(const char* name, uint32_t line,
                               uint32_t column) {
  const tw_function function = {.size = sizeof(function),
                                .name = name,
                                .resource = "app.script",
                                .line = line,
                                .column = column};
  return function;
}

static void list(void* user, tw_vm* vm) {
  const tw_function outer = function_at("main", 1, 2);
  const tw_function compiled = function_at("compiled", 20, 4);
  const tw_position positions[] = {{0, 11, 5}, {40, 12, 7}};
  tw_function leaf = function_at("leaf", 10, 3);
  leaf.positions = positions;
  leaf.position_count = 2;
  const tw_line lines[] = {{0, 20, 0}, {8, 21, 0}};
  const uint32_t columns[] = {4, 9};
  const tw_code code = {.size = sizeof(code),
                        .start = kCodeStart,
                        .length = 16,
                        .function = &compiled,
                        .lines = lines,
                        .line_count = 2,
                        .columns = columns};
  (void)user;
  check(tw_function_define(vm, kMain, &outer));
  check(tw_function_define(vm, kLeaf, &leaf));
  check(tw_code_add(vm, &code));
}

static tw_profile* start(tw_profile_options options) {
  tw_profile* profile = NULL;
  options.size = sizeof(options);
  check(tw_profile_start(&options, &profile));
  return profile;
}

static void finish(tw_profile* profile, const char* path) {
  check(tw_profile_stop(profile));
  check(tw_profile_save_as(profile, tw_format_tw(), path));
}

static void add_tick(tw_vm* vm, tw_tick_frame leaf, uint64_t weight_ns) {
  const tw_tick_frame frames[] = {leaf, {kMain, 2, 0}};
  const tw_tick tick = {.size = sizeof(tick),
                        .frames = frames,
                        .frame_count = 2,
                        .weight_ns = weight_ns};
  check(tw_tick_add(vm, &tick));
}

static void print_node(const tw_node* node) {
  printf("%s:%d:%d self %d\n", node->name, (int)node->line, (int)node->column,
         (int)node->self_ns);
}

static void profile_ticks(tw_vm* vm) {
  const int was_recording = tw_is_recording(vm) != 0;
  tw_profile* profile = start((tw_profile_options){.engine = TW_ENGINE_MANUAL});
  printf("recording: %d, then %d\n", was_recording, tw_is_recording(vm) != 0);
  add_tick(vm, (tw_tick_frame){kLeaf, 41, 0}, 5);
  add_tick(vm, (tw_tick_frame){kCodeStart + 9, 0, 1}, 7);
  check(tw_code_deoptimized(vm, kCodeStart, "wrong type"));
  finish(profile, "out.tw");

  const tw_thread_tree* tree = NULL;
  check(tw_profile_trees(profile, &tree));
  const tw_node* outer = tree->root->first_child;
  print_node(outer);
  for (const tw_node* node = outer->first_child; node;
       node = node->next_sibling) {
    print_node(node);
  }
  tw_profile_free(profile);
}

static void grow(tw_stack* stack) {
  for (uint64_t id = 1; id <= kDepth; ++id) {
    tw_push_at(stack, id, tw_stack_address());
  }
  printf("deepest: %d\n", (int)stack->frames[kDepth - 1].id);
  tw_pop_to(stack, 0);
}

static void profile_a_lock(void) {
  static const char lock = 0;
  tw_profile* profile = start((tw_profile_options){.mode = TW_MODE_LOCK});
  const uint64_t wait = tw_lock_wait_begin(&lock);
  nap();
  tw_lock_wait_end(&lock, wait, 1);
  tw_lock_release(&lock);
  finish(profile, "lock.tw");
  tw_profile_free(profile);
}

static void profile_a_task(tw_stack* stack) {
  static const char task = 0;
  tw_profile* profile = start(
      (tw_profile_options){.mode = TW_MODE_WALL, .flags = TW_PROFILE_TASKS});
  check(tw_task_suspend(&task, stack));
  nap();
  check(tw_task_resume(&task));
  check(tw_task_end(&task));
  finish(profile, "tasks.tw");
  tw_profile_free(profile);
}

static void profile_a_heap(void) {
  static const char blocks[64] = {0};
  const size_t bytes = (size_t)1 << 30;
  tw_heap* heap = NULL;
  tw_profile* profile = start((tw_profile_options){.mode = TW_MODE_ALLOC});
  check(tw_heap_create(&heap));
  if (!tw_skip_allocation(heap, bytes)) tw_allocated(heap, blocks, bytes);
  tw_moved(heap, blocks, blocks + 32);
  tw_freed(heap, blocks + 32);
  finish(profile, "heap.tw");
  tw_profile_free(profile);
  tw_heap_destroy(heap);
}

static void find_table(void* found, const char* text, size_t size) {
  char* copy = strndup(text, size);
  if (copy && strstr(copy, "atoms")) *(int*)found = 1;
  free(copy);
}

static void report_a_table(void) {
  int found = 0;
  tw_stats* stats = tw_stats_open("atoms", TW_STATS_CHAINED);
  tw_stats_resize(stats, 0, 8);
  tw_stats_insert(stats, 3, 0);
  tw_stats_lookup(stats, 1, 0);
  check(tw_stats_dump(TW_STATS_JSON, find_table, &found));
  tw_stats_close(stats);
  printf("table in the dump: %d\n", found);
}

int main(void) {
  const tw_vm_options options = {.size = sizeof(options), .list = list};
  tw_vm* vm = NULL;
  tw_stack* stack = NULL;
  check(tw_vm_create(&options, &vm));
  profile_ticks(vm);

  check(tw_stack_create(vm, NULL, &stack));
  check(tw_stack_enter(stack));
  grow(stack);
  tw_push(stack, kLeaf);
  profile_a_lock();
  profile_a_task(stack);
  profile_a_heap();
  tw_pop(stack);
  check(tw_stack_leave(stack));
  tw_stack_destroy(stack);
  check(tw_vm_destroy(vm));

  report_a_table();
  return 0;
}
