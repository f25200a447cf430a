// cuguard doctor: what would help or hinder checking here, and what to do about it.

#include <dlfcn.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <set>

#include "cli/commands.hpp"
#include "cli/outputs.hpp"
#include "device_code/fat_binary.hpp"
#include "elf/elf_file.hpp"
#include "model/driver_needs.hpp"
#include "options/installation.hpp"
#include "os/mapped_file.hpp"
#include "os/process.hpp"
#include "report/phrases.hpp"
#include "symbolize/binary.hpp"
#include "text/error.hpp"
#include "text/strings.hpp"
#include "toolkit/driver.hpp"

namespace cuguard::cli {
namespace {

class Checklist {
 public:
  static void ok(std::string_view subject, std::string_view state) { line("ok", subject, state); }

  static void advise(std::string_view subject, std::string_view state, std::string_view remedy) {
    line("note", subject, fmt::format("{}; {}", state, remedy));
  }

  void fail(std::string_view subject, std::string_view state, std::string_view remedy) {
    has_problem_ = true;
    line("problem", subject, fmt::format("{}; {}", state, remedy));
  }

  [[nodiscard]] bool has_problem() const { return has_problem_; }

 private:
  static void line(std::string_view verdict, std::string_view subject, std::string_view text) {
    print(fmt::format("{:<8} {:<18} {}\n", verdict, fmt::format("{}:", subject), printable(text)));
  }

  bool has_problem_ = false;
};

void examine_installation(Checklist& list) {
  const Installation installation(own_program_path());
  for (const auto& [subject, path] : {std::pair{"library", installation.library()},
                                      {"simulated device", installation.simulator()}}) {
    if (access(path.c_str(), R_OK) == 0) {
      Checklist::ok(subject, path);
    } else {
      list.fail(subject, path + " is missing", "reinstall cuguard");
    }
  }
  if (access(temporary_folder().c_str(), W_OK | X_OK) == 0) {
    Checklist::ok("temporary folder", temporary_folder());
  } else {
    list.fail("temporary folder", temporary_folder() + " cannot be written",
              "set TMPDIR, or use --save");
  }
}

template <class Type>
Type* find_in(void* library, const char* symbol) {
  return reinterpret_cast<Type*>(dlsym(library, symbol));
}

void examine_gpus() {
  constexpr std::string_view kRemedy = "--emulate checks a program without one";
  void* driver = dlopen("libcuda.so.1", RTLD_LAZY);
  int version = 0;
  if (driver == nullptr || find_in<decltype(cuDriverGetVersion)>(
                               driver, "cuDriverGetVersion")(&version) != CUDA_SUCCESS) {
    Checklist::advise("driver", "no NVIDIA driver was found, and so no GPU", kRemedy);
    return;
  }
  std::uint32_t unmet = 0;
  for (const DriverNeedRow& row : kDriverNeeds) {
    if (version < row.release) unmet |= bit_of(row.need);
  }
  if (unmet == 0) {
    Checklist::ok("driver", report::name_of_release(version));
  } else {
    Checklist::advise("driver", report::name_of_release(version), report::describe_unmet(unmet));
  }
  int count = 0;
  if (find_in<decltype(cuInit)>(driver, "cuInit")(0) == CUDA_SUCCESS) {
    find_in<decltype(cuDeviceGetCount)>(driver, "cuDeviceGetCount")(&count);
  }
  if (count == 0) Checklist::advise("GPU", "the driver finds none", kRemedy);
  for (int device = 0; device < count; ++device) {
    std::array<char, 256> model{};
    int reads_pageable = 0;
    find_in<decltype(cuDeviceGetName)>(driver, "cuDeviceGetName")(model.data(), model.size(),
                                                                  device);
    find_in<decltype(cuDeviceGetAttribute)>(driver, "cuDeviceGetAttribute")(
        &reads_pageable, CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS, device);
    Checklist::ok(fmt::format("GPU {}", device),
                  fmt::format("{}{}", model.data(),
                              reads_pageable != 0
                                  ? "; it reads pageable memory, so host pointers are only notes"
                                  : ""));
  }
}

std::string locate_program(const std::string& name) {
  const char* path = std::getenv("PATH");
  if (access(name.c_str(), F_OK) == 0) return name;
  for (const std::string_view folder :
       split(path != nullptr && !contains(name, "/") ? path : "", ":")) {
    if (access(fmt::format("{}/{}", folder, name).c_str(), X_OK) == 0) {
      return fmt::format("{}/{}", folder, name);
    }
  }
  throw Error("cannot find the program {}", name);
}

void examine_runtime(const ElfView& elf) {
  const StaticRuntime linkage = find_static_runtime(elf);
  const std::string_view needed = elf.section(".dynstr");
  if (linkage == StaticRuntime::with_symbols) {
    Checklist::ok("CUDA runtime", "static, with its symbols: every call is seen");
  } else if (linkage == StaticRuntime::stripped) {
    Checklist::advise(
        "CUDA runtime",
        "static and stripped: only driver calls are seen, and --simulate cannot run it",
        "keep the symbols, or build with -cudart shared");
  } else if (contains(needed, "libcudart.so")) {
    Checklist::ok("CUDA runtime", "shared: every call is seen");
  } else {
    Checklist::ok("CUDA runtime",
                  contains(needed, "libcuda.so")
                      ? "none; it calls the driver API"
                      : "none of its own; CUDA libraries that it loads are checked");
  }
}

void examine_kernels(const ElfView& elf) {
  std::set<unsigned> with_ptx;
  std::set<unsigned> without;
  bool has_lines = false;
  for (const char* section : {".nv_fatbin", "__nv_relfatbin"}) {
    if (!elf.has_section(section)) continue;
    for (const device_code::Image& image : device_code::images_in(elf.section(section))) {
      (image.is_ptx ? with_ptx : without).insert(image.architecture.number);
      has_lines = has_lines || (image.is_ptx && contains(image.unpack(), ".loc\t"));
    }
  }
  const auto list = [](const std::set<unsigned>& numbers) {
    std::vector<std::string> names;
    for (const unsigned number : numbers) names.push_back(fmt::format("sm_{}", number));
    return join(names, ", ");
  };
  std::erase_if(without, [&](unsigned number) { return with_ptx.contains(number); });
  if (with_ptx.empty() && without.empty()) {
    Checklist::ok("kernels", "none of its own; those that it loads are checked if they have PTX");
    return;
  }
  const bool is_extension = contains(elf.section(".dynstr"), "libc10");
  if (has_lines) {
    Checklist::ok("kernels", fmt::format("PTX for {}, with lines", list(with_ptx)));
  } else if (!with_ptx.empty()) {
    Checklist::advise("kernels", fmt::format("PTX for {}, without lines", list(with_ptx)),
                      is_extension
                          ? "add -lineinfo to extra_cuda_cflags, or to extra_compile_args['nvcc']"
                          : "give nvcc -lineinfo");
  }
  if (!without.empty()) {
    const unsigned newest = *without.rbegin();
    Checklist::advise(
        "kernels",
        fmt::format("no PTX for {}, so on such a GPU they may run without checks", list(without)),
        is_extension
            ? fmt::format("build with TORCH_CUDA_ARCH_LIST={}.{}+PTX", newest / 10, newest % 10)
            : fmt::format("build with -arch=sm_{}, which keeps it", newest));
  }
}

// What decides whether the kernels that Python's packages compile have PTX, and lines.
void examine_variables() {
  Variables variables = own_variables();
  if (const std::string list = variables["TORCH_CUDA_ARCH_LIST"];
      !list.empty() && !contains(list, "+PTX")) {
    Checklist::advise("PyTorch", "extensions are built without PTX, and so run without checks",
                      "put +PTX after your GPU's entry in TORCH_CUDA_ARCH_LIST");
  }
  if (variables["TRITON_DISABLE_LINE_INFO"] == "1") {
    Checklist::advise("Triton", "kernels are built without PTX, and so run without checks",
                      "unset TRITON_DISABLE_LINE_INFO");
  }
}

void examine_program(const std::string& path, Checklist& list) {
  const MappedFile file(path);
  const ElfView elf(file.bytes());
  if (file.bytes().starts_with("#!")) {
    Checklist::ok("program", path + " is a script; the programs that it starts are checked");
    return;
  }
  if (!elf.is_valid()) throw Error("{} is not a 64-bit program that can be read", path);
  struct stat status {};
  if (stat(path.c_str(), &status) == 0 && (status.st_mode & (S_ISUID | S_ISGID)) != 0) {
    list.fail("program", path + " is set-user-id or set-group-id, so nothing can be preloaded",
              "check a plain copy");
  } else if (!elf.has_section(".dynamic")) {
    list.fail("program", path + " is fully static, so nothing can be preloaded",
              "link it without -static");
  } else {
    Checklist::ok("program", path);
  }
  examine_runtime(elf);
  examine_kernels(elf);
  if (elf.has_section(".symtab")) {
    Checklist::ok("symbols", "present");
  } else {
    Checklist::advise("symbols", "stripped, so frames may have no names",
                      "do not strip the build that you check");
  }
  const auto binary = symbolize::Binary::open(path, symbolize::Binary::identity_of(path));
  if (binary && binary->has_debug_info()) {
    Checklist::ok("debug information", "present");
  } else {
    Checklist::advise("debug information", "none, so frames have no files and lines",
                      "build with -g");
  }
  if (contains(elf.section(".dynstr"), "__asan_init")) {
    Checklist::advise(
        "AddressSanitizer", "built with it",
        fmt::format("the launcher allows for that; with LD_PRELOAD, set ASAN_OPTIONS={}",
                    kAsanOptions));
  } else {
    Checklist::ok("AddressSanitizer", "not used");
  }
}

}  // namespace

int examine_machine(const Options& /*options*/, const Words& programs) {
  Checklist list;
  Checklist::ok("cuguard", CUGUARD_VERSION);
  examine_installation(list);
  examine_gpus();
  examine_variables();
  for (const std::string& program : programs) examine_program(locate_program(program), list);
  return list.has_problem() ? 1 : 0;
}

}  // namespace cuguard::cli
