#include "device_code/layouts.hpp"

#include "device_code/fat_binary.hpp"
#include "device_code/ptx/unit.hpp"
#include "elf/elf_file.hpp"
#include "text/bytes.hpp"
#include "text/error.hpp"

namespace cuguard::device_code {
namespace {

constexpr std::size_t kMostParameters = 4096;

// A .nv.info section is a list of these. With format 4, `value` bytes of data follow.
struct Attribute {
  std::uint8_t format;
  std::uint8_t name;
  std::uint16_t value;
};

struct ParameterInfo {
  std::uint32_t index;
  std::uint16_t ordinal;
  std::uint16_t offset;
  std::uint32_t packed;
};

std::vector<Parameter> read_attributes(std::string_view section) {
  constexpr std::uint8_t kHasData = 4, kParameter = 0x17, kLargeParameter = 0x45;
  std::vector<Parameter> parameters;
  for (std::size_t at = 0; const auto attribute = read_at<Attribute>(section, at);) {
    at += sizeof(Attribute);
    if (attribute->format != kHasData) continue;
    const auto info = read_at<ParameterInfo>(section, at);
    at += attribute->value;
    const bool is_parameter = attribute->name == kParameter || attribute->name == kLargeParameter;
    if (!is_parameter || !info || info->ordinal >= kMostParameters) continue;
    parameters.resize(std::max<std::size_t>(parameters.size(), info->ordinal + 1));
    parameters[info->ordinal] = {
        info->offset, attribute->name == kParameter ? info->packed >> 18 : info->packed & 0xffff};
  }
  return parameters;
}

void read_cubin(const ElfView& elf, Layouts& code) {
  constexpr std::string_view kPrefix = ".nv.info.";
  elf.for_each_section([&](std::string_view name, std::string_view contents) {
    if (name.starts_with(kPrefix)) {
      code.kernels.emplace(name.substr(kPrefix.size()), read_attributes(contents));
    }
  });
  elf.for_each_symbol(".symtab", [&](std::string_view name, const Elf64_Sym& symbol) {
    if (ELF64_ST_TYPE(symbol.st_info) != STT_FUNC && symbol.st_size != 0) {
      code.variables.emplace(name, symbol.st_size);
    }
  });
}

void read_ptx(std::string text, Layouts& code) {
  const ptx::Unit unit(std::move(text));
  for (const auto& [name, variable] : unit.variables()) {
    if (variable.space != ptx::Space::shared) code.variables.emplace(name, variable.size);
  }
  for (const auto& [name, entry] : unit.functions()) {
    if (!entry.is_kernel || !entry.is_defined || code.kernels.contains(name)) continue;
    std::vector<Parameter> parameters;
    std::size_t end = 0;
    for (const ptx::Variable& variable : unit.parse_head(entry).variables) {
      parameters.push_back({round_up(end, variable.alignment), variable.size});
      end = parameters.back().offset + variable.size;
    }
    code.kernels.emplace(name, std::move(parameters));
  }
}

}  // namespace

Layouts read_layouts(std::string_view image) {
  Layouts code;
  for (const Image& each : images_in(image)) {
    try {
      each.is_ptx ? read_ptx(each.unpack(), code) : read_cubin(ElfView(each.unpack()), code);
    } catch (const Error&) {
      continue;
    }
  }
  return code;
}

}  // namespace cuguard::device_code
