/* cuguard's C API.
 *
 * There is nothing to link. Each function finds the library when it is first called; in a process
 * without it, the functions do nothing and return zeros. With glibc before 2.34, link with -ldl. */
#ifndef CUGUARD_CUGUARD_H
#define CUGUARD_CUGUARD_H

#include <dlfcn.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A moment in the run, from which later calls measure. Its fields are private. */
typedef struct cuguard_checkpoint_t {
  uint64_t serial;
  uint64_t allocations;
  uint64_t first_finding;
} cuguard_checkpoint_t;

typedef struct cuguard_growth_t {
  uint64_t resources;   /* Blocks and objects made since the checkpoint that are still alive. */
  uint64_t bytes;       /* Their size. */
  uint64_t allocations; /* Blocks and arrays made since the checkpoint, freed or not. */
} cuguard_growth_t;

typedef struct cuguard_finding_t {
  const char* kind; /* As in the report: "leak", "double-free", ... */
  const char* file; /* The program's own innermost frame; empty and 0 without debug information. */
  int line;
  const char* text; /* The finding as the report prints it. */
} cuguard_finding_t;

typedef void (*cuguard_finding_handler_t)(const cuguard_finding_t* finding, void* data);

/* The library's side of the functions below. Releases only ever add members at the end. */
typedef struct cuguard_api_t {
  size_t size;
  cuguard_checkpoint_t (*checkpoint)(void);
  cuguard_growth_t (*growth_since)(cuguard_checkpoint_t);
  void (*claim_leaks_since)(cuguard_checkpoint_t);
  size_t (*errors_since)(cuguard_checkpoint_t, cuguard_finding_handler_t, void*);
  size_t (*expect_since)(cuguard_checkpoint_t, const char*);
  uint64_t (*current_bytes)(void);
  uint64_t (*peak_bytes)(void);
  uint64_t (*exchange_window_peak)(uint64_t);
  void (*name)(const void*, const char*);
  void (*ignore)(int);
  void (*keep_until_exit)(int);
  void (*fail_allocation)(uint64_t);
  void (*pool_alloc)(const void*, size_t);
  void (*pool_free)(const void*);
  void (*set_exemption)(int (*)(void));
  void (*mark_shown_since)(cuguard_checkpoint_t);
  cuguard_growth_t (*tensors_since)(cuguard_checkpoint_t);
  void (*claim_tensors_since)(cuguard_checkpoint_t);
  uint64_t (*bytes_in_use)(void);
  uint64_t (*exchange_peak_in_use)(uint64_t);
} cuguard_api_t;

/* Null in a process without the library. */
static inline const cuguard_api_t* cuguard_api(void) {
  static const void* api;
  static int has_looked;
  if (__atomic_load_n(&has_looked, __ATOMIC_ACQUIRE) == 0) {
    const void* found = dlsym(NULL, "cuguard_api_table"); /* RTLD_DEFAULT */
    if (found == NULL) dlerror();
    __atomic_store_n(&api, found, __ATOMIC_RELAXED);
    __atomic_store_n(&has_looked, 1, __ATOMIC_RELEASE);
  }
  return (const cuguard_api_t*)__atomic_load_n(&api, __ATOMIC_RELAXED);
}

/* Whether the library is there, and new enough to have this member. */
#define CUGUARD_API_HAS(member) \
  (cuguard_api() != NULL && cuguard_api()->size > offsetof(cuguard_api_t, member))

/* Whether this process is being checked. */
static inline int cuguard_is_active(void) { return cuguard_api() != NULL ? 1 : 0; }

static inline cuguard_checkpoint_t cuguard_checkpoint(void) {
  const cuguard_checkpoint_t none = {0, 0, 0};
  return cuguard_api() != NULL ? cuguard_api()->checkpoint() : none;
}

/* What the program's own calls have added, in any thread. Libraries' internals do not count. */
static inline cuguard_growth_t cuguard_growth_since(cuguard_checkpoint_t checkpoint) {
  const cuguard_growth_t none = {0, 0, 0};
  return cuguard_api() != NULL ? cuguard_api()->growth_since(checkpoint) : none;
}

/* Makes a leak finding, now and not again at exit, of all that has grown since the checkpoint; with
 * --leak-check lost, of all that is lost. What is released later is taken out of the finding. */
static inline __attribute__((always_inline)) void cuguard_claim_leaks_since(
    cuguard_checkpoint_t checkpoint) {
  if (cuguard_api() != NULL) cuguard_api()->claim_leaks_since(checkpoint);
}

/* Counts the findings since the checkpoint that fail the run, less the suppressed ones, and gives
 * each to `handler` unless that is null. */
static inline size_t cuguard_errors_since(cuguard_checkpoint_t checkpoint,
                                          cuguard_finding_handler_t handler, void* data) {
  return cuguard_api() != NULL ? cuguard_api()->errors_since(checkpoint, handler, data) : 0;
}

/* Takes the findings of one kind since the checkpoint out of the report, and counts them. */
static inline size_t cuguard_expect_since(cuguard_checkpoint_t checkpoint, const char* kind) {
  return cuguard_api() != NULL ? cuguard_api()->expect_since(checkpoint, kind) : 0;
}

/* Says that the findings since the checkpoint have been printed. The text at exit then only counts
 * them. */
static inline void cuguard_mark_shown_since(cuguard_checkpoint_t checkpoint) {
  if (CUGUARD_API_HAS(mark_shown_since)) cuguard_api()->mark_shown_since(checkpoint);
}

/* The same as cuguard_growth_since and cuguard_claim_leaks_since, for a framework's tensors. */
static inline cuguard_growth_t cuguard_tensors_since(cuguard_checkpoint_t checkpoint) {
  const cuguard_growth_t none = {0, 0, 0};
  return CUGUARD_API_HAS(tensors_since) ? cuguard_api()->tensors_since(checkpoint) : none;
}

static inline void cuguard_claim_tensors_since(cuguard_checkpoint_t checkpoint) {
  if (CUGUARD_API_HAS(claim_tensors_since)) cuguard_api()->claim_tensors_since(checkpoint);
}

/* Device memory that this process holds, as it asked for it, on all devices. */
static inline uint64_t cuguard_current_bytes(void) {
  return cuguard_api() != NULL ? cuguard_api()->current_bytes() : 0;
}

static inline uint64_t cuguard_peak_bytes(void) {
  return cuguard_api() != NULL ? cuguard_api()->peak_bytes() : 0;
}

/* A second peak, for measuring a stretch of code. Returns it, and restarts it at the greater of
 * `bytes` and the current bytes. */
static inline uint64_t cuguard_exchange_window_peak(uint64_t bytes) {
  return cuguard_api() != NULL ? cuguard_api()->exchange_window_peak(bytes) : 0;
}

/* The same as cuguard_current_bytes and cuguard_exchange_window_peak, with a framework's tensors in
 * place of what its pool has reserved. */
static inline uint64_t cuguard_bytes_in_use(void) {
  return CUGUARD_API_HAS(bytes_in_use) ? cuguard_api()->bytes_in_use() : 0;
}

static inline uint64_t cuguard_exchange_peak_in_use(uint64_t bytes) {
  return CUGUARD_API_HAS(exchange_peak_in_use) ? cuguard_api()->exchange_peak_in_use(bytes) : 0;
}

/* Gives the block that holds `address` a name for the report. The name is copied. */
static inline void cuguard_name(const void* address, const char* name) {
  if (cuguard_api() != NULL) cuguard_api()->name(address, name);
}

/* In between, this thread's calls are not judged, and what they create is never a leak. Nests. */
static inline void cuguard_ignore_begin(void) {
  if (cuguard_api() != NULL) cuguard_api()->ignore(1);
}

static inline void cuguard_ignore_end(void) {
  if (cuguard_api() != NULL) cuguard_api()->ignore(-1);
}

/* What this thread creates in between is no growth, and a leak only if it is alive at exit. */
static inline void cuguard_keep_until_exit_begin(void) {
  if (cuguard_api() != NULL) cuguard_api()->keep_until_exit(1);
}

static inline void cuguard_keep_until_exit_end(void) {
  if (cuguard_api() != NULL) cuguard_api()->keep_until_exit(-1);
}

/* Makes the program's Nth allocation from now fail as if memory had run out. Zero cancels. */
static inline void cuguard_fail_allocation(uint64_t n) {
  if (cuguard_api() != NULL) cuguard_api()->fail_allocation(n);
}

static inline void cuguard_fail_next_allocation(void) { cuguard_fail_allocation(1); }

/* A pool calls these for the pieces that it hands out of a CUDA block and takes back. */
static inline __attribute__((always_inline)) void cuguard_pool_alloc(const void* address,
                                                                     size_t size) {
  if (cuguard_api() != NULL) cuguard_api()->pool_alloc(address, size);
}

static inline __attribute__((always_inline)) void cuguard_pool_free(const void* address) {
  if (cuguard_api() != NULL) cuguard_api()->pool_free(address);
}

/* For test frameworks. A process in which `is_exempt` returns non-zero, such as the child of a
 * death test, gets no report and keeps its exit status. */
static inline void cuguard_set_exemption(int (*is_exempt)(void)) {
  if (cuguard_api() != NULL) cuguard_api()->set_exemption(is_exempt);
}

#ifdef __cplusplus
}
#endif

#endif
