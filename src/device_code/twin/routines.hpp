// The PTX that every twin has besides the kernel's own.
#pragma once

#include <string>

namespace cuguard::twin {

// cuguard_record(.b64 mailbox, .b32 code, .b64 offset) makes a Record.
std::string recording_routine();

// .b32 cuguard_is_live(.b64 mailbox, .b64 address, .b64 size) looks among the mailbox's blocks.
std::string search_routine();

// The statements by which a block fills `size` bytes of a shared array with kUnwritten.
std::string filling_loop(std::string_view array, std::string_view size);

}  // namespace cuguard::twin
