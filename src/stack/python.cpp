#include "stack/python.hpp"

#include <array>
#include <cstring>

#include "text/hash.hpp"
#include "text/strings.hpp"

namespace cuguard::stack {

// Byte offsets in the 64-bit release builds of CPython.
struct Python::Layout {
  static constexpr int kAbsent = -1;

  std::string_view version;
  int thread_frame;       // PyThreadState: frame, cframe or current_frame.
  int cframe_frame;       // _PyCFrame::current_frame.
  int frame_previous;     // f_back or previous.
  int frame_code;         // f_code or f_executable.
  int frame_position;     // f_lasti (an index), or prev_instr or instr_ptr (pointers).
  int frame_is_entry;     // is_entry.
  int frame_owner;        // owner, where an entry is marked by a frame of its own.
  int code_file;          // co_filename. co_name follows it.
  int code_first_line;    // co_firstlineno.
  int code_bytecode;      // co_code_adaptive.
  int ascii_characters;   // sizeof(PyASCIIObject).
  int wide_characters;    // sizeof(PyCompactUnicodeObject).
  int position_unit = 1;  // The bytes that f_lasti counts as one.
};

namespace {

constexpr int kAbsent = Python::Layout::kAbsent;
constexpr char kFirstMarkerOwner = 3;         // The interpreter, or the C stack.
constexpr std::uintptr_t kReferenceTags = 3;  // From 3.14 on, in the low bits of f_executable.

constexpr auto kLayouts = std::to_array<Python::Layout>({
    {"3.8.", 24, kAbsent, 24, 32, 104, kAbsent, kAbsent, 104, 40, kAbsent, 48, 72},
    {"3.9.", 24, kAbsent, 24, 32, 104, kAbsent, kAbsent, 104, 40, kAbsent, 48, 72},
    {"3.10.", 24, kAbsent, 24, 32, 96, kAbsent, kAbsent, 104, 40, kAbsent, 48, 72, 2},
    {"3.11.", 56, 8, 48, 32, 56, 68, kAbsent, 112, 72, 184, 48, 72},
    {"3.12.", 56, 0, 8, 0, 56, kAbsent, 70, 112, 68, 192, 40, 56},
    {"3.13.", 72, kAbsent, 8, 0, 56, kAbsent, 70, 112, 68, 200, 40, 56},
    {"3.14.", 72, kAbsent, 8, 0, 56, kAbsent, 74, 112, 68, 208, 40, 56},
});

template <class T = const char*>
T field(const char* object, std::ptrdiff_t offset) {
  T value;
  std::memcpy(&value, object + offset, sizeof value);
  return value;
}

struct RawFrame {
  const char* code;
  const char* file;
  const char* name;
  int position;  // In bytes of bytecode.
  bool is_entry;
};

std::string to_utf8(const char* string, const Python::Layout& layout) {
  constexpr int kLength = 16, kState = 32;
  const auto state = field<std::uint32_t>(string, kState);
  const std::size_t width = state >> 2 & 7;
  const bool compact = (state >> 5 & 1) != 0;
  const bool ascii = (state >> 6 & 1) != 0;
  if (!compact || width > sizeof(std::uint32_t)) return "?";
  const char* characters = string + (ascii ? layout.ascii_characters : layout.wide_characters);
  std::string text;
  for (std::size_t i = 0; i < field<std::size_t>(string, kLength); ++i) {
    std::uint32_t point = 0;
    std::memcpy(&point, characters + i * width, width);
    // Python keeps the bytes of a file name that is not UTF-8 as lone surrogates.
    if (point >= 0xdc80 && point <= 0xdcff) {
      text += static_cast<char>(point);
    } else {
      append_utf8(text, point);
    }
  }
  return text;
}

}  // namespace

std::optional<Python> Python::find(SymbolLookup look_up) {
  const auto get_version = reinterpret_cast<const char* (*)()>(look_up("Py_GetVersion"));
  if (get_version == nullptr) return std::nullopt;
  const std::string_view version = get_version();
  // Free-threaded builds lay their objects out differently, as did those that trace references.
  if (version.find("free-threading") != std::string_view::npos ||
      look_up("PyModule_Create2TraceRefs") != nullptr) {
    return std::nullopt;
  }

  Python python;
  for (const Layout& layout : kLayouts) {
    if (version.starts_with(layout.version)) python.layout_ = &layout;
  }
  void* is_finalizing = look_up("Py_IsFinalizing");
  if (is_finalizing == nullptr) is_finalizing = look_up("_Py_IsFinalizing");
  python.is_finalizing_ = reinterpret_cast<int (*)()>(is_finalizing);
  python.this_thread_ =
      reinterpret_cast<const char* (*)()>(look_up("PyGILState_GetThisThreadState"));
  python.line_at_ = reinterpret_cast<int (*)(const char*, int)>(look_up("PyCode_Addr2Line"));
  const bool whole = python.layout_ != nullptr && python.is_finalizing_ != nullptr &&
                     python.this_thread_ != nullptr && python.line_at_ != nullptr;
  return whole ? std::optional(python) : std::nullopt;
}

template <class Visit>
void Python::walk(Visit visit) const {
  // Finalization frees the states of daemon threads while they may still be in a native call.
  const char* thread = is_finalizing_() != 0 ? nullptr : this_thread_();
  if (thread == nullptr) return;
  const Layout& layout = *layout_;
  const char* frame = field(thread, layout.thread_frame);
  if (frame != nullptr && layout.cframe_frame != kAbsent) frame = field(frame, layout.cframe_frame);

  const auto is_marker = [&](const char* candidate) {
    return layout.frame_owner != kAbsent && candidate[layout.frame_owner] >= kFirstMarkerOwner;
  };
  for (std::size_t depth = 0; frame != nullptr && depth < kDepthLimit; ++depth) {
    const char* previous = field(frame, layout.frame_previous);
    if (!is_marker(frame)) {
      RawFrame raw{};
      raw.code = reinterpret_cast<const char*>(field<std::uintptr_t>(frame, layout.frame_code) &
                                               ~kReferenceTags);
      raw.file = field(raw.code, layout.code_file);
      raw.name = field(raw.code, layout.code_file + 8);
      if (layout.code_bytecode == kAbsent) {
        raw.position = layout.position_unit * field<int>(frame, layout.frame_position);
        raw.is_entry = true;
      } else {
        raw.position =
            static_cast<int>(field(frame, layout.frame_position) - raw.code) - layout.code_bytecode;
        raw.is_entry = layout.frame_is_entry != kAbsent
                           ? frame[layout.frame_is_entry] != 0
                           : previous == nullptr || is_marker(previous);
      }
      visit(raw);
    }
    frame = previous;
  }
}

std::uint64_t Python::hash() const {
  std::uint64_t hash = 0;
  walk([&](const RawFrame& frame) {
    // Not the code object's address: that is soon reused for other code.
    const auto first_line = field<std::uint32_t>(frame.code, layout_->code_first_line);
    const auto place = std::uint64_t{first_line} << 32 | static_cast<std::uint32_t>(frame.position);
    // Only the last step has to wait for the frame before.
    const std::uint64_t file = mix(0, reinterpret_cast<std::uintptr_t>(frame.file));
    hash = mix(hash, mix(mix(file, reinterpret_cast<std::uintptr_t>(frame.name)), place));
  });
  return hash;
}

std::vector<PythonFrame> Python::frames() const {
  std::vector<PythonFrame> frames;
  walk([&](const RawFrame& frame) {
    const int line = line_at_(frame.code, frame.position);
    frames.push_back({to_utf8(frame.name, *layout_), to_utf8(frame.file, *layout_),
                      static_cast<std::uint32_t>(std::max(line, 0)), frame.is_entry});
  });
  return frames;
}

}  // namespace cuguard::stack
