#pragma once

namespace cuguard::symbolize {

// libdw before 0.189 cannot read sections that are compressed with zstd. Takes the descriptor of an
// ELF file, and returns it, or in its place that of a copy in which those are expanded.
int with_zstd_expanded(int descriptor);

}  // namespace cuguard::symbolize
