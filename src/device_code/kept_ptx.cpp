#include "device_code/kept_ptx.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "device_code/line_table.hpp"
#include "text/strings.hpp"

namespace cuguard::device_code {
namespace {

constexpr std::string_view kPtxSection = ".nv_debug_ptx_txt";

using SourceLines = std::map<std::size_t, std::vector<KernelFrame>>;  // By the line of the PTX.

// One table gives each machine instruction its line of the source, and another its line of PTX.
SourceLines source_lines_of(const ElfView& cubin, std::string_view section) {
  const std::vector<LineSequence> sources = line_table(cubin);
  const std::vector<LineSequence> texts = line_table(cubin, ".nv_debug_line_sass");
  SourceLines lines;
  for (std::size_t i = 0; i < texts.size() && texts.size() == sources.size(); ++i) {
    if (texts[i].end != sources[i].end) return {};
    for (const auto& [address, text, caller] : texts[i].rows) {
      if (text.file.empty() || text.file == section) {
        lines[text.line] = sources[i].frames_at(address);
      }
    }
  }
  return lines;
}

// Writes .loc directives, and then the files and names that those refer to.
class Directives {
 public:
  std::string locate(const std::vector<KernelFrame>& frames) {
    std::string text;
    std::string caller;
    for (auto frame = frames.rbegin(); frame != frames.rend(); ++frame) {
      const std::string place = fmt::format("{} {} 0", number_in(files_, frame->file), frame->line);
      text += ".loc " + place;
      if (!caller.empty()) {
        text += fmt::format(", function_name $name{}, inlined_at {}",
                            number_in(names_, frame->function), caller);
      }
      text += " ";
      caller = place;
    }
    return text;
  }

  [[nodiscard]] std::string tables() const {
    std::string text;
    for (const auto& [file, number] : files_) {
      std::string path = file;
      std::ranges::replace_if(
          path, [](char c) { return c == '"' || c == '\\' || c == '\n'; }, '?');
      text += fmt::format(".file {} \"{}\"\n", number, path);
    }
    text += ".section .debug_str {\n";
    for (const auto& [name, number] : names_) {
      text += fmt::format("$name{}: .b8 ", number);
      for (const unsigned char letter : name) text += fmt::format("{},", unsigned{letter});
      text += "0\n";
    }
    return text + "}\n";
  }

 private:
  using Numbers = std::map<std::string, std::size_t>;

  static std::size_t number_in(Numbers& numbers, const std::string& text) {
    return numbers.try_emplace(text, numbers.size() + 1).first->second;
  }

  Numbers files_;
  Numbers names_;
};

// A statement may take several lines.
bool starts_an_instruction(std::string_view line, std::string_view before) {
  return (line[0] == '@' || (line[0] >= 'a' && line[0] <= 'z')) &&
         (before == "{" || before.ends_with(';') || before.ends_with(':') || before.ends_with('}'));
}

// Each of its lines ends in a null, and its debug sections have lost their contents.
std::string with_source_lines(std::string_view kept, const SourceLines& sources) {
  Directives directives;
  std::string text;
  std::string_view before;
  std::size_t number = 0;
  for (const std::string_view line : split(kept.substr(0, kept.find(".section")), {"\0", 1})) {
    const auto source = sources.find(++number);
    if (const std::string_view code = trim(line); !code.empty()) {
      if (source != sources.end() && starts_an_instruction(code, before)) {
        text += directives.locate(source->second);
      }
      before = code;
    }
    text.append(line) += '\n';
  }
  return text + directives.tables();
}

}  // namespace

bool keeps_ptx(std::string_view cubin) {
  bool keeps = false;
  ElfView(cubin).for_each_section([&](std::string_view name, std::string_view /*contents*/) {
    keeps = keeps || name.starts_with(kPtxSection);
  });
  return keeps;
}

std::vector<std::string> ptx_in_cubin(std::string_view cubin) {
  std::vector<std::string> texts;
  const ElfView elf(cubin);
  elf.for_each_section([&](std::string_view name, std::string_view contents) {
    if (name.starts_with(kPtxSection)) {
      texts.push_back(with_source_lines(contents, source_lines_of(elf, name)));
    }
  });
  return texts;
}

}  // namespace cuguard::device_code
