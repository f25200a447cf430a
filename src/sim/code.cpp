#include "sim/code.hpp"

#include "device_code/fat_binary.hpp"
#include "text/error.hpp"
#include "text/strings.hpp"

namespace cuguard::sim {
namespace {

using device_code::Image;

// The driver's choice is the newest that the device can run. Failing that, any will do here.
const Image* best_of(const std::vector<Image>& images, bool is_ptx) {
  const auto rank = [](const Image& image) {
    const auto number = static_cast<int>(image.architecture.number);
    return std::pair(number <= kArchitecture ? number : -number, image.architecture.suffix);
  };
  const Image* best = nullptr;
  for (const Image& image : images) {
    if (image.is_ptx == is_ptx && (best == nullptr || rank(image) > rank(*best))) best = &image;
  }
  return best;
}

std::vector<std::string> ptx_of(const std::vector<std::string_view>& objects) {
  std::vector<std::string> texts;
  for (const std::string_view object : objects) {
    const std::vector<Image> images = device_code::images_in(object);
    const Image* best = best_of(images, true);
    if (best == nullptr) best = best_of(images, false);
    if (best != nullptr) std::ranges::move(best->ptx_texts(), std::back_inserter(texts));
  }
  return texts;
}

}  // namespace

class Module::Store : public emulate::VariableStore {
 public:
  Store(State& state, Module& module) : state_(state), module_(module) {}

  std::uint64_t place(const ptx::Variable& variable, std::uint64_t size) override {
    if (const auto named = module_.named_.find(variable.name); named != module_.named_.end()) {
      return named->second;
    }
    const bool is_managed = contains(variable.type, ".managed");
    const CUdeviceptr address =
        allocate(size, is_managed ? Memory::managed_variable : Memory::variable);
    if (address == 0) throw Error("a variable of {} bytes", size);
    return address;
  }

  void write(std::uint64_t address, std::string_view bytes) override {
    bytes.copy(state_.bytes_at(address), bytes.size());
  }

  CUdeviceptr allocate(std::uint64_t size, Memory memory) {
    CUdeviceptr address = 0;
    if (state_.allocate(size, memory, &address) != CUDA_SUCCESS) return 0;
    state_.fill(address, size, 0, 1);
    module_.owned_.push_back(address);
    return address;
  }

 private:
  State& state_;
  Module& module_;
};

void Module::load(const void* image, std::string_view bytes) {
  layouts = device_code::read_layouts(bytes);
  std::vector<std::string_view> objects = device_code::objects_behind(image);
  // Objects that have only PTX are linked when they are loaded.
  for (std::size_t i = 0, count = layouts.kernels.empty() ? objects.size() : 0; i < count; ++i) {
    device_code::Layouts more = device_code::read_layouts(objects[i]);
    layouts.kernels.merge(more.kernels);
    layouts.variables.merge(more.variables);
  }
  if (objects.empty()) objects.push_back(bytes);
  const std::vector<Image> images = device_code::images_in(objects.front());
  if (const Image* ptx = best_of(images, true)) {
    ptx_architecture = static_cast<int>(ptx->architecture.number);
  }
  if (!settings().emulates) return;
  try {
    ptx_ = std::make_unique<emulate::Module>(ptx_of(objects));
  } catch (const Error& error) {
    unreadable_ = error.what();
  }
}

void Module::release(State& state) {
  for (const auto& [name, handle] : functions_) state.destroy<Kernel>(handle);
  for (const CUdeviceptr address : owned_) state.free(*state.find(address));
}

CUfunction Module::function(State& state, const std::string& name) {
  const auto layout = layouts.kernels.find(name);
  if (layout == layouts.kernels.end()) return nullptr;
  CUfunction& known = functions_[name];
  if (known == nullptr) {
    auto& kernel = state.create<Kernel>(&known, nullptr);
    kernel.name = name;
    kernel.parameters = layout->second;
    kernel.module = this;
  }
  return known;
}

Module::Variable Module::variable(State& state, const std::string& name) {
  Store store(state, *this);
  const emulate::VariableDefinition found =
      ptx_ ? ptx_->variable(name) : emulate::VariableDefinition();
  if (found.item != nullptr && found.item->space != ptx::Space::shared) {
    try {
      const CUdeviceptr address = ptx_->address_of(found, store);
      return {address, state.find(address)->size};
    } catch (const Error&) {
      return {};
    }
  }
  const auto layout = layouts.variables.find(name);
  if (layout == layouts.variables.end()) return {};
  CUdeviceptr& known = named_[name];
  if (known == 0) known = store.allocate(layout->second, Memory::variable);
  return {known, layout->second};
}

void Module::adopt(const std::string& name, CUdeviceptr address) { named_[name] = address; }

std::unique_ptr<emulate::Program> Module::decode(State& state, const std::string& name) {
  if (!ptx_) throw Error("{}", unreadable_);
  const emulate::FunctionDefinition kernel = ptx_->function(name);
  if (kernel.item == nullptr || !kernel.item->is_kernel) return nullptr;
  const std::string_view target = kernel.unit->target();
  const std::size_t digits = target.find('_') + 1;
  ptx_architecture = static_cast<int>(
      parse_number(target.substr(digits, target.find_first_not_of("0123456789", digits) - digits))
          .value_or(kArchitecture));
  Store store(state, *this);
  return emulate::decode(*ptx_, kernel, store);
}

const emulate::Program* Kernel::program(State& state) {
  if (!program_) {
    program_.emplace();
    try {
      if (settings().emulates) program_ = module->decode(state, name);
    } catch (const Error& error) {
      lack = error.what();
    }
  }
  return program_->get();
}

int Kernel::most_threads(State& state) {
  const emulate::Program* decoded = program(state);
  return static_cast<int>(decoded != nullptr ? decoded->most_threads : emulate::kMostThreads);
}

int Kernel::most_dynamic_bytes(State& state) {
  const int first = std::max(kDefaultSharedBytes - static_shared_bytes(state), 0);
  return attributes.try_emplace(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, first)
      .first->second;
}

int Kernel::static_shared_bytes(State& state) {
  const emulate::Program* decoded = program(state);
  return static_cast<int>(decoded != nullptr ? decoded->static_shared_bytes : 0);
}

}  // namespace cuguard::sim
