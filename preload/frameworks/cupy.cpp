// CuPy's memory pools.
//
// They call the MemoryHooks of the current thread, which they get from two functions of
// cupy.cuda.memory_hook. When the pools' module imports those, it is given two that add a hook of
// cuguard's in every thread. The program's own view of its hooks stays as it is.

#include <dlfcn.h>

#include <array>

#include "frameworks/frameworks.hpp"
#include "intercept/imports.hpp"
#include "os/loader.hpp"

namespace cuguard::preload {
namespace cupy {
namespace {

struct Object;

// One of Python's stable functions. All of this file runs with the interpreter's lock held.
#define CUGUARD_PYTHON(Result, name, ...)                          \
  ([] {                                                            \
    static void* const function = real_dlsym(RTLD_DEFAULT, #name); \
    return reinterpret_cast<Result (*)(__VA_ARGS__)>(function);    \
  }())

Object* item(Object* dictionary, const char* key) {
  if (dictionary == nullptr) return nullptr;
  return CUGUARD_PYTHON(Object*, PyDict_GetItemString, Object*, const char*)(dictionary, key);
}

std::uint64_t number(Object* keywords, const char* name) {
  Object* value = item(keywords, name);
  return value != nullptr ? CUGUARD_PYTHON(std::size_t, PyLong_AsSize_t, Object*)(value) : 0;
}

Object* build(const char* format, auto... values) {
  return CUGUARD_PYTHON(Object*, Py_BuildValue, const char*, ...)(format, values...);
}

Object* ignore(Object* /*hook*/, Object* /*arguments*/, Object* /*keywords*/) { return build(""); }

[[gnu::noinline]] Object* made(Object* /*hook*/, Object* /*arguments*/, Object* keywords) {
  const events::TensorMade event{number(keywords, "mem_ptr"), number(keywords, "size"),
                                 number(keywords, "mem_size")};
  if (event.address != 0 && event.size != 0) kCuPy.tell(CUGUARD_RETURN_SLOT, event);
  return build("");
}

[[gnu::noinline]] Object* freed(Object* /*hook*/, Object* /*arguments*/, Object* keywords) {
  kCuPy.tell(CUGUARD_RETURN_SLOT, events::TensorFreed{number(keywords, "mem_ptr")});
  return build("");
}

// A PyMethodDef.
struct Method {
  const char* name = nullptr;
  decltype(ignore)* function = nullptr;
  int flags = 3;  // METH_VARARGS | METH_KEYWORDS
  const char* documentation = nullptr;
};

constinit std::array<Method, 7> methods{{{"alloc_preprocess", ignore},
                                         {"alloc_postprocess", ignore},
                                         {"malloc_preprocess", ignore},
                                         {"malloc_postprocess", made},
                                         {"free_preprocess", freed},
                                         {"free_postprocess", ignore}}};

using GetPointer = void*(Object*, const char*);
using HasHooks = int(int);
using GetHooks = Object*(int);

constinit GetPointer* real_get_pointer = nullptr;
constinit HasHooks* real_has_hooks = nullptr;
constinit GetHooks* real_get_hooks = nullptr;
constinit Object* own_hook = nullptr;

int has_hooks(int /*skips_dispatch*/) { return 1; }

Object* get_hooks(int skips_dispatch) {
  Object* all = build("{sO}", "cuguard", own_hook);
  if (all == nullptr || real_has_hooks(skips_dispatch) == 0) return all;
  if (Object* programs = real_get_hooks(skips_dispatch)) {
    CUGUARD_PYTHON(int, PyDict_Update, Object*, Object*)(all, programs);
    CUGUARD_PYTHON(void, Py_DecRef, Object*)(programs);
  }
  return all;
}

// Cython names each capsule after the type of its function.
void* function_in(Object* capsule, const char* type) {
  const bool fits =
      CUGUARD_PYTHON(int, PyCapsule_IsValid, Object*, const char*)(capsule, type) != 0;
  return fits ? real_get_pointer(capsule, type) : nullptr;
}

void* get_pointer(Object* capsule, const char* type) {
  Object* module = item(CUGUARD_PYTHON(Object*, PyImport_GetModuleDict)(), "cupy.cuda.memory_hook");
  Object* exports =
      module != nullptr
          ? item(CUGUARD_PYTHON(Object*, PyModule_GetDict, Object*)(module), "__pyx_capi__")
          : nullptr;
  Object* const has = item(exports, "_has_memory_hooks");
  Object* const get = item(exports, "get_memory_hooks");
  if (capsule != has && capsule != get) return real_get_pointer(capsule, type);

  real_has_hooks = reinterpret_cast<HasHooks*>(function_in(has, "int (int __pyx_skip_dispatch)"));
  real_get_hooks =
      reinterpret_cast<GetHooks*>(function_in(get, "PyObject *(int __pyx_skip_dispatch)"));
  if (real_has_hooks == nullptr || real_get_hooks == nullptr) {
    return real_get_pointer(capsule, type);
  }
  if (own_hook == nullptr) {
    own_hook = CUGUARD_PYTHON(Object*, PyModule_New, const char*)("cuguard");
    CUGUARD_PYTHON(int, PyModule_AddFunctions, Object*, Method*)(own_hook, methods.data());
    kCuPy.note(PoolView::tensors);
  }
  return capsule == has ? reinterpret_cast<void*>(has_hooks) : reinterpret_cast<void*>(get_hooks);
}

bool attach(const elf::Module& module) {
  real_get_pointer = reinterpret_cast<GetPointer*>(
      divert_import(module, "PyCapsule_GetPointer", reinterpret_cast<void*>(get_pointer)));
  return true;
}

}  // namespace
}  // namespace cupy

constinit const Framework kCuPy{"CuPy", "*/cupy/cuda/memory.*so", cupy::attach};

}  // namespace cuguard::preload
